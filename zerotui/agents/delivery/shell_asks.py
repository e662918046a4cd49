"""This module asks a shell or a REPL: it runs a line, and returns what that printed."""

import math
import re
import secrets
import shlex
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import trio

from zerotui.agents.delivery import program_input
from zerotui.agents.delivery.agent_asks import PaneReply
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.detection.program_screen import ProgramScreen
from zerotui.agents.turns.output_capture import capture_pane_output
from zerotui.errors import RefusedError
from zerotui.mux import output_waits
from zerotui.mux.pane import Pane
from zerotui.platform import shells
from zerotui.text.strings import without_controls

MAX_OUTPUT = 16 << 20
_INTERRUPTED = 130
_SETTLE_SECONDS = 0.1
_NO_PROMPT_SECONDS, _OTHER_PROMPT_SECONDS = 1.0, 2.0
_START_SECONDS = 3.0
_POLL_SECONDS = 0.5  # a program can change its terminal's modes without printing anything
_LIKE_A_PROMPT = re.compile(r"(?:[>$#%❯›»]|\]:|\w\))$")
_SEQUENCES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^].*?(?:\x07|\x1b\\)|[ -/]*[0-~])", re.DOTALL)

TypeLine = Callable[[str], Awaitable[None]]


@asynccontextmanager
async def ask_turn(monitor: PaneMonitor, *, may_answer: bool) -> AsyncIterator[None]:
    """Wait for this ask's turn. A shell's job is waited for, unless it shows a REPL's prompt."""
    pane = monitor.pane
    # What takes single keys may be an agent that nothing recognises, whose prompt the shell must not run.
    bound_to = program_input.reader_at(monitor.program) if monitor.job_reads_keys() else None
    async with monitor.turn_to_ask:
        while not (monitor.agent or _is_free(monitor, may_answer=may_answer)):
            if not pane.alive:
                raise output_waits.ended_error(pane, "it could be asked")
            with trio.move_on_after(_POLL_SECONDS):
                await monitor.changed.wait()
        if bound_to and bound_to != program_input.reader_at(monitor.program):
            raise RefusedError(
                f"The program in {pane.name!r} left before it could be asked. Nothing was typed."
            )
        yield


async def ask_program(monitor: PaneMonitor, text: str, type_line: TypeLine) -> PaneReply:
    if monitor.shell in ("", "cmd"):  # cmd has no command that prints a control character
        return await _ask_repl(monitor.pane, text, type_line)
    return await _ask_shell(monitor, text, type_line)


def _is_free(monitor: PaneMonitor, *, may_answer: bool) -> bool:
    pane = monitor.pane
    reads_keys = pane.alive and pane.pty.line_limit() is None  # first, or it could be the shell's, just back
    monitor.look()
    if not pane.alive or pane.typed.pending:
        return False
    view = ProgramScreen.of(pane)
    if program_input.shows_menu(monitor, view) or program_input.takes_one_key(monitor, view):
        return False
    # A shell's command is never the answer to what its `read` asks.
    is_asked = bool(view.before_cursor) or pane.pty.hides_typing()
    if (monitor.shell or not may_answer) and is_asked and program_input.asks_question(monitor, view):
        return False
    if monitor.shell:
        return pane.state == "idle"
    return pane.state != "working" or (reads_keys and bool(_LIKE_A_PROMPT.search(_prompt(pane))))


def _wrapped(shell: str, command: str, mark: str) -> str:
    """Put the command between two marks that show nothing. It runs in the shell itself, so `cd` lasts."""
    if shell in shells.POWERSHELLS:
        return _wrapped_for_powershell(command, mark)
    # A typed tab would complete, so the shell is left to make its own.
    if shell == "fish":
        quoted = re.sub(r"([\\'])", r"\\\1", command).replace("\t", r"'\t'")
        run, status = f"eval '{quoted}'", "$status"
    else:
        quoted = shlex.quote(command).replace("\t", r"""'"$(printf '\t')"'""")
        # In a plain POSIX shell, a syntax error in a bare eval would drop the rest of the line.
        run, status = f"{'' if shell in ('bash', 'zsh') else 'command '}eval {quoted}", "$?"
    return f" printf '\\033]{mark}\\a'; {run}; printf '\\033]{mark};%s\\a' {status}"


def _wrapped_for_powershell(command: str, mark: str) -> str:
    """Put the command between two marks, in PowerShell's syntax.

    A cmdlet has no status, only `$?`, which Invoke-Expression hides. Out-Default ends a table at once.
    """
    script = shells.quoted_for_powershell(command + "\n$zerotui = $?")
    run = f"try {{ Invoke-Expression {script} | Out-Default }} catch {{ $_ | Out-Default }}"
    status = "$(if ($zerotui) { 0 } elseif ($LASTEXITCODE) { $LASTEXITCODE } else { 1 })"
    begin, end = (f'[Console]::Write("$([char]27)]{mark}{rest}$([char]7)")' for rest in ("", f";{status}"))
    return f" $zerotui = $LASTEXITCODE = 0; {begin}; {run}; {end}"


async def _ask_shell(monitor: PaneMonitor, command: str, type_line: TypeLine) -> PaneReply:
    pane = monitor.pane
    mark = f"777;{secrets.token_hex(3)}"
    begin = f"\x1b]{mark}\a".encode()
    end = re.compile(rf"\x1b\]{mark};(-?\d+)\a".encode())
    shell = pane.pty.foreground_pid()
    output = bytearray()
    searched = 0
    pane.listeners.add(output.extend)
    try:
        await type_line(_wrapped(monitor.shell, without_controls(command), mark))
        interrupts = pane.typed.interrupts
        while not (ending := end.search(output, searched)):
            if len(output) > 2 * MAX_OUTPUT:
                del output[:-MAX_OUTPUT]
            searched = max(len(output) - 64, 0)
            if not pane.alive:
                return PaneReply(_printed(output, begin), "shell", pane.exit_code)
            # Ctrl+C drops the rest of the line, and the closing mark with it.
            was_interrupted = pane.typed.interrupts != interrupts and pane.pty.foreground_pid() == shell
            with trio.move_on_after(_NO_PROMPT_SECONDS if was_interrupted else math.inf) as quiet:
                await pane.changed.wait()
            if quiet.cancelled_caught:
                return PaneReply(_printed(output[: output.rfind(b"\n") + 1], begin), "shell", _INTERRUPTED)
        return PaneReply(_printed(output[: ending.start()], begin), "shell", int(ending[1]))
    finally:
        pane.listeners.discard(output.extend)


def _printed(output: bytearray, begin: bytes) -> str:
    """Return the output without styles. A line that was written over, like a progress bar, is as it ended."""
    text = _SEQUENCES.sub("", output.rpartition(begin)[2][-MAX_OUTPUT:].decode(errors="replace"))
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return without_controls("\n".join(lines)).removesuffix("\n")


async def _ask_repl(pane: Pane, text: str, type_line: TypeLine) -> PaneReply:
    """Type the text, and wait until the prompt is back, or with no prompt, until the REPL falls quiet."""
    with trio.move_on_after(_START_SECONDS if pane.typed.at == -math.inf else 0):
        await pane.changed.until(lambda: _prompt(pane))
    prompt = _prompt(pane)
    with capture_pane_output(pane) as capture:
        sent_at = trio.current_time()
        # An indented block needs an empty line to end it.
        ends_in_block = prompt and re.search(r"\n[ \t]+\S.*\Z", text)
        await type_line(text + "\n" if ends_in_block else text)
        while pane.alive:
            now_shown = _prompt(pane)
            if pane.last_output < sent_at or (prompt and not now_shown):
                await pane.changed.wait()
                continue
            patience = _SETTLE_SECONDS if now_shown == prompt else _OTHER_PROMPT_SECONDS
            if not prompt:
                patience = _NO_PROMPT_SECONDS
            with trio.move_on_at(pane.last_output + patience) as quiet:
                await pane.changed.wait()
            if quiet.cancelled_caught:
                break
        row = pane.emulator.view().cursor[1]
        return PaneReply(capture.text(text, row if prompt and _prompt(pane) == prompt else None), "screen")


def _prompt(pane: Pane) -> str:
    """Return what stands on the cursor's row, with its numbers masked, since some prompts count."""
    rows, (_, row, *_) = pane.emulator.view()
    return re.sub(r"\d+", "0", pane.emulator.lines([rows[row]])[0])
