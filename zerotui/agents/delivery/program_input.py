"""This module handles text for a program that is no agent: who it is for, when it waits, and its typing."""

import re
from typing import NamedTuple

import trio

from zerotui.agents import processes
from zerotui.agents.delivery.agent_readiness import Delay
from zerotui.agents.delivery.guarded_input import guard_input
from zerotui.agents.delivery.messages import PaneMessage
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.detection.program_screen import ProgramScreen
from zerotui.agents.stopped_shells import shells_above
from zerotui.errors import UnconfirmedError
from zerotui.mux import agent_marks
from zerotui.mux.pane import Pane
from zerotui.mux.send_text import check_line_lengths, encode_text
from zerotui.mux.typed_input import UNKNOWN_LINE
from zerotui.terminal.keyboard import encode_named
from zerotui.text.strings import letters, to_bytes

_SETTLE_SECONDS = 0.3  # for the last line typed to start its program, which may ask something
_DRAW_SECONDS = 3.0
_EXCERPT = 12
_AT_QUESTION = Delay("it waits for an answer to a question")
# Their screens show any text, also that of a menu.
_EDITORS = re.compile(r"n?vim?(\.\w+)?|view|nano|pico|emacs.*|hx|micro|kak|less|more|most|man|pager")
_has_text_after_prompt = re.compile(r"[>$#%:❯›] +\S").search
_is_short_answer = re.compile(r"(?i)\s*(\w?|\d+|yes|no)\s*").fullmatch


class InputReader(NamedTuple):
    """A reader is the process that a message is for."""

    key: str  # it changes if the process becomes another program, or if its id is used again
    pid: int


def reader_at(pid: int) -> InputReader:
    words = processes.command_line_of(pid)
    name = processes.interactive_shell(words) or f"job {processes.program_of(words)}"
    return InputReader(f"{name} {pid} at {processes.start_time(pid):.0f}", pid)


async def addressee(monitor: PaneMonitor, may_answer: bool) -> InputReader:
    """Return whoever has the keyboard, or if that is a command which reads nothing, the shell behind it."""
    pane, job = monitor.pane, monitor.program
    is_command = not (monitor.shell or monitor.job_reads_keys()) and pane.typed.at <= monitor.job_since
    shells = shells_above(pane, job) if is_command and not may_answer else []
    if shells and processes.interactive_shell(processes.command_line_of(shells[0].pid)):
        is_occupied: bool = await trio.to_thread.run_sync(processes.is_occupied, job)
        return reader_at(shells[0].pid if is_occupied else job)
    return reader_at(job)


def _is_editor(monitor: PaneMonitor) -> bool:
    return bool(_EDITORS.fullmatch(processes.program_of(processes.command_line_of(monitor.program))))


def shows_menu(monitor: PaneMonitor, view: ProgramScreen) -> bool:
    return not (monitor.shell or _is_editor(monitor)) and view.shows_menu()


def has_half_typed_line(monitor: PaneMonitor, view: ProgramScreen) -> bool:
    """Return whether a line is begun. Where single keys may be commands, they count only if they show."""
    pending = monitor.pane.typed.pending
    if monitor.shell or not view.reads_keys or not pending:
        return bool(pending)
    if pending.startswith(UNKNOWN_LINE):
        return bool(_has_text_after_prompt(view.before_cursor))
    ending = pending.strip()[-_EXCERPT:]
    return view.before_cursor.endswith(ending) if view.shows_cursor else ending in "".join(view.lines)


def takes_one_key(monitor: PaneMonitor, view: ProgramScreen) -> bool:
    """Return whether the first letter of any text would be taken for the answer to a question."""
    if not view.reads_keys or view.shows_command_prompt or has_half_typed_line(monitor, view):
        return False
    if monitor.shell:  # its own prompt takes pastes, and `read -n1` does not
        return not monitor.pane.emulator.input_modes.bracketed_paste and view.asks_outright()
    return view.asks_for_a_letter()


def asks_question(monitor: PaneMonitor, view: ProgramScreen) -> bool:
    """Return whether a line that is typed now would be taken for an answer, such as a password."""
    pane = monitor.pane
    if pane.pty.hides_typing() and not (monitor.shell and view.shows_prompt):
        return True
    if has_half_typed_line(monitor, view):
        return False
    if monitor.shell and not view.before_cursor:  # it is busy, in `read`, or about to draw its prompt
        return not view.reads_keys
    return view.asks_for_a_line()


def delay_for_program(monitor: PaneMonitor, message: PaneMessage, now: float) -> Delay | None:
    """Return why the program that has the keyboard cannot be given this text just now."""
    if message.pushed:
        return None
    typed = monitor.pane.typed
    view = ProgramScreen.of(monitor.pane)
    # One that has had to wait was not written for whatever is asked by now.
    may_answer = message.may_answer and not message.number
    is_line_prompt = view.ends_at_cursor and view.before_cursor.endswith((":", "?"))
    is_choice = may_answer and is_line_prompt and _is_short_answer(message.text)
    if shows_menu(monitor, view) and not is_choice:
        return Delay("it shows a menu, which `zerotui key` can answer")
    if message.may_answer:  # a script may build a line in several parts
        is_half_typed = bool(monitor.shell and typed.pending and typed.is_by_hand)
    else:
        is_begun = monitor.shell and (typed.ends_with_escape or view.continues_a_command)
        is_half_typed = message.submit and bool(is_begun or has_half_typed_line(monitor, view))
    if is_half_typed:
        return Delay("there is a half-typed line")
    if may_answer:
        is_misread = takes_one_key(monitor, view) and not _is_short_answer(message.text)
        return _AT_QUESTION if is_misread else None
    if asks_question(monitor, view):
        return _AT_QUESTION
    if (message.submit or not typed.pending) and now < typed.at + _SETTLE_SECONDS:
        return Delay("something has just been typed in it", typed.at + _SETTLE_SECONDS)
    return None


async def type_into(monitor: PaneMonitor, message: PaneMessage) -> None:
    """Type a message that nothing delays. Raise UnreadInputError if a shell would have got it instead."""
    pane = monitor.pane
    # Unmarked, an agent could have a person's shell approve things for it.
    agent_marks.set_driver(pane, message.author)
    async with pane.turn_to_type:
        await check_line_lengths(pane, to_bytes(message.text))
        modes = pane.emulator.input_modes
        must_show = _may_be_unknown_agent(monitor, message)
        # With no cursor there may be no input line, and a paste sets off no hotkeys.
        as_paste = message.as_paste or (must_show and not ProgramScreen.of(pane).shows_cursor)
        text = encode_text(message.text, modes, as_paste=as_paste)
        enter = encode_named("enter", modes) if message.submit else b""
        # A person's script may type ahead of a command, as their hands would.
        types_ahead = message.may_answer and not monitor.job_reads_keys()
        if not must_show and (types_ahead or monitor.shell or not shells_above(pane, message.pid)):
            pane.press(text + enter)
            return
        with trio.CancelScope(shield=True), pane.holding_keys():
            async with guard_input(pane, message.pid) as guarded:
                if must_show:
                    before = _shown(pane)
                    await guarded.write(text)
                    await _wait_until_drawn(monitor, message.text, before)
                await guarded.write(enter if must_show else text + enter)
            pane.note_typed(text + enter)
        pane.changed.fire()


def _may_be_unknown_agent(monitor: PaneMonitor, message: PaneMessage) -> bool:
    """Return whether this is a sentence for a program that draws its own screen, as agents do."""
    is_sentence = message.submit and len(message.text.split()) > 1
    if not (is_sentence and monitor.job_reads_keys()) or _is_editor(monitor):
        return False
    view = ProgramScreen.of(monitor.pane)
    return view.is_full_screen or not view.shows_cursor


def _shown(pane: Pane) -> str:
    return letters("".join(pane.emulator.screen_lines())).casefold()


async def _wait_until_drawn(monitor: PaneMonitor, text: str, before: str) -> None:
    """Wait for the text to show, and raise if it does not.

    A dialog that no rule knows still gives itself away: it does not show what is typed.
    """
    pane = monitor.pane
    typed = letters(text).casefold()
    signs = typed[:_EXCERPT], typed[-_EXCERPT:], "paste"  # a long one is shown as "[Pasted text]"

    def is_drawn() -> bool:
        shown = _shown(pane)
        return any(shown.count(sign) > before.count(sign) for sign in signs)

    with trio.move_on_after(_DRAW_SECONDS):
        await pane.changed.until(lambda: not pane.alive or is_drawn())
        await trio.sleep(_SETTLE_SECONDS / 2)  # some take a quicker Enter for part of the text
        if not shows_menu(monitor, ProgramScreen.of(pane)):
            return
    raise UnconfirmedError("the program did not show the text as it was typed, so Enter was not pressed")
