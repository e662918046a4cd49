"""These tools work on the other panes. A docstring is what the model reads, so each is short.

A model may be misled by what it reads, so it gets an agent's rights, not the person's. It can never answer
a dialog, and a person approves each thing that it types into a program that is no agent.
"""

from typing import Annotated, Literal

import trio
from pydantic import Field

from zerotui.agents.delivery.program_input import reader_at
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.errors import RefusedError
from zerotui.features.assistant.agent_replies import delivery_note, last_output, state_of
from zerotui.features.assistant.toolbox import PaneLabel, done
from zerotui.features.assistant.tools import risky_commands
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.runtime.verbs import EVERYONE, Arg, Risk, verb
from zerotui.terminal.keyboard import encode_named
from zerotui.text.strings import one_line, quoted

SENT = "Sent. No reply yet; you will be woken for it."
_WAIT_SECONDS = 15.0  # after which the cycle ends, and the news wakes another
_MAX_COMMAND = 1000  # so that all of it shows where it is approved

KeyName = Literal[
    "enter", "escape", "ctrl+c", "ctrl+d", "tab", "space", "up", "down", "left", "right", "y", "n", "q"
]


@verb("send", Risk.RUNS, EVERYONE, section=None)
async def send(
    context: ToolContext,
    /,
    pane: PaneLabel,
    text: Annotated[str, Arg("The message or command."), Field(min_length=1)],
) -> str:
    """Give an agent a task, question or message, or run a command in a shell."""
    monitor = await context.find_pane(pane)
    monitor.pane.check_alive()
    is_repeat = context.news and context.agent_replies.last_sent(monitor) == text
    if is_repeat or monitor.pane.id in context.written_to:
        raise RefusedError(f"{pane} has had your message already. Answer the user with done.")
    if monitor.agent:
        context.written_to.add(monitor.pane.id)
        message = await context.agent_replies.send(
            context.request, monitor, monitor.agent, text, is_relayed=False
        )
        context.request.note(delivery_note(message))
        if message.status != "delivered":
            return f"The message to {pane} is {message.status}: {message.reason}."
    else:
        await _type(context, monitor, text.strip())
    if left_out := context.panes_left_out():
        return f"Sent. The user also named {left_out[0]}, who has had nothing yet."
    return SENT


async def _type(context: ToolContext, monitor: PaneMonitor, text: str) -> None:
    pane = monitor.pane
    if one_line(text, _MAX_COMMAND) != text:
        raise RefusedError(f"A command must be one plain line of at most {_MAX_COMMAND} characters.")
    if pane.record.last_agent:
        raise RefusedError(f"The agent in {pane.name} has left, so nothing was sent. Tell the user.")
    if pane.typed.pending:
        raise RefusedError(f"The user has a half-typed line in {pane.name}.")
    warning = ""
    if monitor.shell:
        warning = await trio.to_thread.run_sync(risky_commands.reason, text, pane.current_folder())
    reader = reader_at(monitor.program)
    await context.approve_input(monitor, f"type into {pane.name}: {text}", warning)
    monitor.look()
    if monitor.agent or reader != reader_at(monitor.program):
        raise RefusedError(f"Another program has the keyboard in {pane.name} by now, so nothing was typed.")
    context.written_to.add(pane.id)
    is_command = bool(monitor.shell)
    message = await context.agent_replies.type_line(context.request, monitor, text)
    context.request.note(delivery_note(message) if message else f"→ {pane.name}: {text}")
    if message and message.status != "delivered":
        raise RefusedError(f"The line for {pane.name} is {message.status}: {message.reason}. Tell the user.")
    context.agent_replies.await_rest(context.request, monitor, context.room, by_quiet=not is_command)


@verb("read", Risk.READS, EVERYONE, section=None)
async def read(context: ToolContext, /, pane: PaneLabel) -> str:
    """See what a pane shows, has printed or has answered."""
    monitor = await context.find_pane(pane)
    context.request.note(f"read {pane}")
    return f"{pane} is {state_of(monitor.pane)}.\n{quoted(pane, last_output(monitor.pane, context.room))}"


@verb("key", Risk.RUNS, EVERYONE, section=None)
async def key(context: ToolContext, /, pane: PaneLabel, key: Annotated[KeyName, Arg("The key.")]) -> str:
    """Press one key. escape stops an agent, and ctrl+c stops a program."""
    monitor = await context.find_pane(pane)
    monitor.pane.check_alive()
    if not (monitor.agent and key == "escape" and context.was_asked_to_stop(pane)):
        _spare_dialogs(context, monitor, key)
        await context.approve_input(monitor, f"press {key} in {pane}")
        _spare_dialogs(context, monitor, key)
    monitor.pane.press(encode_named(key, monitor.pane.emulator.input_modes))
    context.request.note(f"pressed {key} in {pane}")
    return "Pressed."


def _spare_dialogs(context: ToolContext, monitor: PaneMonitor, key: str) -> None:
    """Refuse a key that could answer a dialog. An agent that works may open one at any moment."""
    is_at_rest = monitor.pane.state in ("idle", "done", "error")
    if monitor.agent and key not in ("escape", "ctrl+c") and not is_at_rest:
        why = "only you can answer an agent's dialog, in the inbox"
        context.request.note(f"Did not press {key} in {monitor.pane.name}: {why}.")
        raise RefusedError("That could answer a dialog, which only the user can do, in the inbox. Tell them.")


@verb("wait", Risk.READS, EVERYONE, section=None)
async def wait(context: ToolContext, /, pane: PaneLabel) -> str:
    """Wait until a pane has finished."""
    monitor = await context.find_pane(pane)
    context.request.note(f"waiting for {pane}")
    context.agent_replies.await_rest(context.request, monitor, context.room)
    with trio.move_on_after(_WAIT_SECONDS):
        news = await context.agent_replies.take(monitor)
        return f"Failed: {news.text}" if news.kind == "failure" else quoted(pane, news.text)
    return f"{pane} is still {state_of(monitor.pane)}. You will be woken when that changes."


@verb("list", Risk.READS, EVERYONE, section=None)
async def list_panes(context: ToolContext, /) -> str:
    """List all panes, and who is busy, idle or needs the user."""
    entries = context.list_panes()
    context.request.note("listed the panes")
    return "\n".join(entry.describe() for entry in entries) or "No pane is open."


TOOLS = (send, read, key, wait, list_panes, done)
