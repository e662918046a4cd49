"""This tool runs a shell command."""

import re
import shutil
import sys
from contextlib import ExitStack
from typing import Annotated

import trio
from pydantic import Field

from zerotui.agents.tool_processes import TOOLS_AGENT, ToolProcesses
from zerotui.errors import ZerotuiError
from zerotui.features.assistant.consent import Act, RiskLevel
from zerotui.features.assistant.tools import overwrite_guard, risky_commands, secret_files, secret_guard
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.tools.files import contents
from zerotui.features.assistant.tools.operations import FIND_SECRETS
from zerotui.platform import process_marks, subprocesses
from zerotui.platform.process_traits import Environment, traits_in
from zerotui.runtime.verbs import EVERYONE, Arg, Risk, verb
from zerotui.text.redaction import remember
from zerotui.text.strings import abridge, without_controls

MAX_COMMAND, MAX_OUTPUT = 10_000, 50 << 20
_SHOWN_LINES = 6
_QUIET = {"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"}
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\))")


class _Output:
    """This buffer keeps the start and the end of a command's output."""

    def __init__(self, room: int) -> None:
        self.size = 0
        self._room = room
        self._head = self._tail = b""

    def add(self, data: bytes) -> bool:
        """Take more output, and return whether to read on."""
        self.size += len(data)
        spare = self._room // 4 - len(self._head)
        self._head += data[:spare]
        self._tail = (self._tail + data[spare:])[-self._room * 3 // 4 :]
        return self.size <= MAX_OUTPUT

    def text(self) -> str:
        missing = self.size - len(self._head) - len(self._tail)
        gap = f"\n[{missing:,} bytes left out]\n" if missing else ""
        data = self._head + gap.encode() + self._tail
        return without_controls(_ESCAPES.sub("", data.decode(errors="replace"))).strip("\n")


@verb("run_command", Risk.RUNS, EVERYONE, section=None)
async def run_command(
    context: ToolContext,
    tools: ToolProcesses,
    /,
    command: Annotated[str, Arg("A shell command."), Field(min_length=1)],
) -> str:
    """Run a command in the workspace, and get its output. It gets no input, and leaves nothing running."""
    if sys.platform == "win32":  # `risky_commands` could not warn of what cmd or PowerShell would do
        raise ZerotuiError("The coding agent runs no commands on Windows. Use WSL, or type it in a pane.")
    if "\0" in command or len(command) > MAX_COMMAND:
        raise ZerotuiError(f"A command is plain text of at most {MAX_COMMAND:,} characters. Write a script.")
    secret_guard.refuse_placeholders(context, command)
    effects = await trio.to_thread.run_sync(risky_commands.effects_of, command, context.root)
    await overwrite_guard.refuse_replacing_unseen(context, effects)
    listed = await trio.to_thread.run_sync(risky_commands.reason, command, context.root)
    warning = f"{listed} {await overwrite_guard.warning(context, effects)}".strip()
    if context.doubt and not warning:
        warning = await context.doubt(command)
    level = RiskLevel.RISKY if warning else RiskLevel.HIGH
    await context.consent.require(Act(f"run: {command}", level, warning, kind=f"`{command}`"))
    await context.conversation.note_irreversible(command)
    output = _Output(context.room)
    made = await overwrite_guard.files_to_make(context, effects)
    ending = context.remark = await _run(context, tools, command, output)
    await overwrite_guard.note_made(context, made)
    if not (text := output.text()):
        return f"{ending.capitalize()}, with no output."
    known = await context.look(FIND_SECRETS, "", None)
    if listed == risky_commands.SECRET:  # the person has allowed just that
        remember(each for each in (*known, *secret_files.values_in(text)) if each in text)
        remark = secret_files.REMARK
    else:
        whole_text = context.request.redact(text)
        text = secret_guard.hide(context, text, known)
        remark = "" if text == whole_text else secret_guard.HIDDEN
    context.request.report("output", abridge("\n".join(text.split("\n")[-_SHOWN_LINES:]), 1000))
    return f"{ending.capitalize()}.\n{contents('the command', text)}\n{remark}".strip()


async def _run(context: ToolContext, tools: ToolProcesses, command: str, output: _Output) -> str:
    """Run a command, and return words for how it ended."""
    environment = {name: value for name, value in context.environment.items() if name != "LLM_API_KEY"}
    argv = [shutil.which("bash", path=environment.get("PATH")) or "/bin/sh", "-c", command]
    seconds = context.settings.command_seconds
    mark = process_marks.mark_for("", TOOLS_AGENT)
    traits = traits_in(context.environment)
    quiet = Environment(environment | _QUIET | {process_marks.VARIABLE: str(mark)}, traits)
    with ExitStack() as afterwards:  # it keeps an agent's rights until it has ended
        afterwards.enter_context(context.config.holds.assistant_at_work())
        async with subprocesses.started(argv, context.root, quiet, ends_jobs=True) as process:
            process_marks.put(process.pid, mark)
            tools.commands[process.pid] = Environment(environment, traits)
            afterwards.callback(tools.commands.pop, process.pid)
            with trio.move_on_after(seconds):
                await subprocesses.follow(process, output.add)
            status = process.returncode
    if output.size > MAX_OUTPUT:
        return f"stopped after {MAX_OUTPUT >> 20} MB of output"
    return f"stopped after {seconds:g} s (command_seconds)" if status is None else f"exit status {status}"
