"""This module puts one message into an agent's input box, and checks that the agent takes it.

Codex and Gemini CLI take an Enter that closely follows text as part of that text. So: paste, wait for
the agent to draw it, pause, and only then press Enter.
"""

import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import trio

from zerotui.agents import processes
from zerotui.agents.delivery.guarded_input import GuardedInput, UnreadInputError, guard_input
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.evidence import ACTIVE
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.errors import UnconfirmedError, ZerotuiError
from zerotui.mux import output_waits
from zerotui.platform.deadlines import deadline
from zerotui.terminal.keyboard import encode_named, encode_paste
from zerotui.text.strings import to_bytes

_DRAW_SECONDS = 1.0
_DRAW_BYTES_PER_SECOND = 4000
_BOX_DRAW_SECONDS = 5.0
_PAUSE_AFTER_PASTE = deadline("pause_after_paste", 0.15)
_PAUSE_AFTER_TYPING = 0.3
_LONGEST_PAUSE = deadline("longest_pause", 1.0)  # for an agent that never stops drawing
_CONFIRM_SECONDS = deadline("confirmation", 8.0)
_ENTER_AGAIN_SECONDS = 2.0
_WORK_SHOWS_SECONDS = 1.5
_MOST_ROWS = 200


class Submission:
    """A submission is one attempt to paste a text into an agent's input box and enter it."""

    def __init__(self, monitor: PaneMonitor, agent: Agent, text: str) -> None:
        pad = agent.profile.pad_after
        # After some last words, Enter would add a line or pick a completion.
        self._data = to_bytes(text + " " if pad and pad.search(text[-500:], timeout=1) else text)
        self._text = text
        self._monitor = monitor
        self._pane = monitor.pane
        self._agent = agent
        self._turns = agent.progress.turns
        self._reported_turns = math.inf  # as Enter was pressed
        self._began = self._entered = trio.current_time()
        self._is_command = text.startswith("/") and "\n" not in text
        # A script's child that is younger than the agent's first rest is only a tool of that agent.
        self._reader = processes.behind_wrappers(agent.pid, age=max(self._began - agent.free_since, 0))
        self._drawn = ""  # how the box showed the text before Enter

    async def enter(self, *, submit: bool) -> None:
        """Paste the text, and press Enter if it is to be submitted. This cannot be cut short.

        UnreadInputError means that the agent has read none of it.
        """
        pane, modes = self._pane, self._pane.emulator.input_modes
        async with self._guarding() as guarded:
            pane.note_unfinished_message(True)
            if submit:
                self._presume_work(math.inf)
            try:
                await guarded.write(encode_paste(self._data, modes))
                if not submit:
                    pane.note_typed(self._data)
                    return
                await self._wait_until_drawn()
                pause = _PAUSE_AFTER_PASTE if modes.bracketed_paste else _PAUSE_AFTER_TYPING
                with trio.move_on_after(_LONGEST_PAUSE):
                    await output_waits.for_quiet(pane, pause)
                self._monitor.look()
                if not (self._is_free() or guarded.has_left()):
                    what = "changed its screen as the text went in, so Enter was not pressed"
                    raise self._unconfirmed(what)
                self._drawn = self._box_text()
                self._entered = trio.current_time()
                self._reported_turns = pane.emulator.reported.turns
                await guarded.write(encode_named("enter", pane.emulator.input_modes))
            except BaseException as error:
                self._presume_work(-math.inf)
                if isinstance(error, UnreadInputError) and not error.read_nothing:
                    raise self._unconfirmed(f"{error}, with the text part-way in") from None
                raise
            finally:
                pane.note_unfinished_message(False)

    async def finish(self) -> None:
        """Submit text that an earlier server left in the box."""
        self._drawn = self._box_text() or self._text
        self._presume_work(math.inf)
        self._pane.forget_typed()
        self._entered = trio.current_time()
        await self._press("enter")
        await self.confirm()

    async def confirm(self) -> None:
        """Raise unless there is a sign that the agent took it. The text is never sent again."""
        try:
            await self._await_acceptance(self._entered)
        except BaseException:
            self._presume_work(-math.inf)
            raise
        self._agent.submitted_at = self._entered
        if self._agent.progress.evidence.source == "message":
            self._presume_work(trio.current_time() + _WORK_SHOWS_SECONDS)

    async def _await_acceptance(self, pressed: float) -> None:
        if await self._text_stays(pressed):
            # It may have taken Enter for a line break. A command that it completed is no longer ours to run.
            if not self._is_command or self._box_text().strip() == self._text.strip():
                pressed = trio.current_time()
                await self._press("enter")
            if self._is_command and await self._text_stays(pressed) and await self.take_back():
                raise ZerotuiError("the agent did not accept the command")
        if not await self._until(self._was_taken, max(0, pressed + _CONFIRM_SECONDS - trio.current_time())):
            if self._is_box_hidden() and self._shows_work():
                return
            if self._is_command and self._is_still_in_the_box(pressed):
                await self.take_back()
            if self._has_left():
                raise self._unconfirmed("left as it went in")
            raise self._unconfirmed(f"showed no sign of it in {_CONFIRM_SECONDS:g} s")

    async def _text_stays(self, pressed: float) -> bool:
        """Return whether the text stays once the agent has reacted to Enter, which load can delay."""
        return (
            await self._until(lambda: self._was_taken() or self._pane.last_output > pressed, _CONFIRM_SECONDS)
            and not await self._until(self._was_taken, _ENTER_AGAIN_SECONDS)
            and await self._until(lambda: not self._is_box_hidden(), _CONFIRM_SECONDS)
            and self._is_still_in_the_box(pressed)
        )

    def _is_box_hidden(self) -> bool:
        """Return whether the box is gone, as in a long redraw. It may come back with the text in it."""
        reading = self._agent.reading
        is_expected = self._agent.profile.box.always_shown and bool(self._drawn) and not self._is_command
        return is_expected and self._is_free() and not (reading and reading.box)

    def _is_still_in_the_box(self, entered: float) -> bool:
        is_ours = self._agent.profile.box.always_shown and self._pane.typed.at < entered
        return is_ours and bool(self._box_text()) and self._is_free()

    async def take_back(self) -> bool:
        """Empty the box, unless somebody types. Text that the agent has refused would hold up the queue."""
        await self._press("end")
        # Ctrl+U is the one key that does no harm to an empty box. It deletes a row or a line break.
        for _ in range(_MOST_ROWS):
            if not (self._is_free() and self._pane.typed.at < self._began):
                break
            before = self._pane.last_output
            await self._press("ctrl+u")
            if not await self._until(lambda: self._pane.last_output > before, _ENTER_AGAIN_SECONDS):  # noqa: B023
                break
            if await self._until(lambda: not self._box_text(), _PAUSE_AFTER_PASTE):
                break
        return await self._until(lambda: not self._box_text(), _ENTER_AGAIN_SECONDS)

    def _unconfirmed(self, what: str) -> UnconfirmedError:
        if not self._has_left():
            self._pane.note_doubtful_draft()
        return UnconfirmedError(f"the agent {what}")

    def _presume_work(self, until: float) -> None:
        self._agent.progress.presume_work(until)
        self._monitor.look()
        self._pane.changed.fire()

    @asynccontextmanager
    async def _guarding(self) -> AsyncIterator[GuardedInput]:
        """Guard the pane's input. The person's own keys wait meanwhile."""
        with trio.CancelScope(shield=True), self._pane.holding_keys():
            async with guard_input(self._pane, self._reader, self._is_free) as guarded:
                self._monitor.look()
                yield guarded

    async def _press(self, key: str) -> None:
        with suppress(UnreadInputError):  # its effect is looked for next
            async with self._guarding() as guarded:
                await guarded.write(encode_named(key, self._pane.emulator.input_modes))

    def _has_left(self) -> bool:
        is_replaced = self._monitor.agent is not self._agent or not self._pane.alive
        return is_replaced or not processes.is_running(self._reader)

    def _box_text(self) -> str:
        reading = self._agent.reading
        return reading.box.text if reading and reading.box else ""

    def _is_free(self) -> bool:
        """Return whether Enter would still go to the input box."""
        agent = self._agent
        return self._monitor.agent is agent and self._pane.alive and agent.latest.state != "blocked"

    def _was_taken(self) -> bool:
        agent, reading = self._agent, self._agent.reading
        # A hook of the user's may have ended its turn at once, and put the text back.
        if (
            agent.hooks.first_prompt_since(self._began)
            or self._pane.emulator.reported.turns > self._reported_turns
        ):
            return True
        is_unchanged = self._box_text().strip() == self._drawn.strip()
        if (is_unchanged and self._is_still_in_the_box(self._began)) or self._is_box_hidden():
            return False  # any work that shows may be for an earlier message
        if self._shows_work():
            return True
        box_is_empty = reading is not None and reading.box is not None and not reading.box.text
        has_opened_panel = self._is_command and reading is not None and reading.box is None
        if self._has_left():
            return self._is_command or self._text.strip() in ("exit", "quit")
        return bool(self._drawn) and (box_is_empty or has_opened_panel)

    def _shows_work(self) -> bool:
        progress = self._agent.progress
        if self._agent.latest.state in ACTIVE or progress.turns != self._turns:
            return True
        return progress.state in ACTIVE and progress.evidence.source != "message"

    async def _wait_until_drawn(self) -> None:
        pane, agent = self._pane, self._agent
        has_box = agent.profile.box.always_shown and agent.has_shown_box
        patience = _BOX_DRAW_SECONDS if has_box else _DRAW_SECONDS
        patience += len(self._data) / _DRAW_BYTES_PER_SECOND

        def is_drawn() -> bool:
            shows = (self._box_text() or not self._is_free()) if has_box else pane.last_output > self._began
            return bool(shows) and not pane.unsent

        await self._until(is_drawn, patience)

    async def _until(self, condition: Callable[[], bool], seconds: float) -> bool:
        await self._monitor.until(lambda: condition() or self._has_left(), seconds)
        return condition()
