"""The tools for the other panes. A docstring is what the model reads, so each is short and plain.

A model may be misled by what it reads, so it gets an agent's rights, not the person's. It can never answer
a dialog, and a person approves each thing that it types into a program that is no agent.
"""

from typing import Annotated, Literal

import trio
from pydantic import Field

from zerotui.agents.programs import reader_at
from zerotui.agents.watch import Watch
from zerotui.assistant.desk import Desk
from zerotui.assistant.peers import delivery_note, last_output, state_of
from zerotui.assistant.toolbox import PaneLabel, done
from zerotui.assistant.tools import risky
from zerotui.core.errors import RefusedError
from zerotui.core.text import one_line, quoted
from zerotui.core.verbs import EVERYONE, Arg, Risk, verb
from zerotui.terminal.keyboard import encode_named

SENT = "Sent. No reply yet; you will be woken for it."
_WAIT_SECONDS = 15.0  # after which the cycle ends, and the news wakes another
_MAX_COMMAND = 1000  # so that all of it shows where it is approved

KeyName = Literal[
    "enter", "escape", "ctrl+c", "ctrl+d", "tab", "space", "up", "down", "left", "right", "y", "n", "q"
]


@verb("send", Risk.RUNS, EVERYONE, section=None)
async def send(
    desk: Desk, /, pane: PaneLabel, text: Annotated[str, Arg("The message or command."), Field(min_length=1)]
) -> str:
    """Give an agent a task, question or message, or run a command in a shell."""
    watch = await desk.find(pane)
    watch.pane.check_alive()
    if watch.pane.id in desk.written_to or (desk.is_woken and desk.peers.last_sent(watch) == text):
        raise RefusedError(f"{pane} has had your message already. Answer the user with done.")
    if watch.agent:
        desk.written_to.add(watch.pane.id)
        message = await desk.peers.send(desk.request, watch, watch.agent, text, is_relayed=False)
        desk.note(delivery_note(message))
        if message.status != "delivered":
            return f"The message to {pane} is {message.status}: {message.reason}."
    else:
        await _type(desk, watch, text.strip())
    if left_out := desk.left_out():
        return f"Sent. The user also named {left_out[0]}, who has had nothing yet."
    return SENT


async def _type(desk: Desk, watch: Watch, text: str) -> None:
    pane = watch.pane
    if one_line(text, _MAX_COMMAND) != text:
        raise RefusedError(f"A command must be one plain line of at most {_MAX_COMMAND} characters.")
    if pane.record.last_agent:
        raise RefusedError(f"The agent in {pane.name} has left, so nothing was sent. Tell the user.")
    if pane.typed.pending:
        raise RefusedError(f"The user has a half-typed line in {pane.name}.")
    warning = await trio.to_thread.run_sync(risky.reason, text, pane.current_folder()) if watch.shell else ""
    reader = reader_at(watch.program)
    await desk.get_approval(watch, f"type into {pane.name}: {text}", warning)
    watch.look()
    if watch.agent or reader != reader_at(watch.program):
        raise RefusedError(f"Another program has the keyboard in {pane.name} by now, so nothing was typed.")
    desk.written_to.add(pane.id)
    is_command = bool(watch.shell)
    message = await desk.peers.type_line(desk.request, watch, text)
    desk.note(delivery_note(message) if message else f"→ {pane.name}: {text}")
    if message and message.status != "delivered":
        raise RefusedError(f"The line for {pane.name} is {message.status}: {message.reason}. Tell the user.")
    desk.peers.await_rest(desk.request, watch, desk.room, by_quiet=not is_command)


@verb("read", Risk.READS, EVERYONE, section=None)
async def read(desk: Desk, /, pane: PaneLabel) -> str:
    """See what a pane shows, has printed or has answered."""
    watch = await desk.find(pane)
    desk.note(f"read {pane}")
    return f"{pane} is {state_of(watch)}.\n{quoted(pane, last_output(watch, desk.room))}"


@verb("key", Risk.RUNS, EVERYONE, section=None)
async def key(desk: Desk, /, pane: PaneLabel, key: Annotated[KeyName, Arg("The key.")]) -> str:
    """Press one key. escape stops an agent, and ctrl+c stops a program."""
    watch = await desk.find(pane)
    watch.pane.check_alive()
    if not (watch.agent and key == "escape" and desk.was_asked_to_stop(pane)):
        _spare_dialogs(desk, watch, key)
        await desk.get_approval(watch, f"press {key} in {pane}")
        _spare_dialogs(desk, watch, key)
    watch.pane.press(encode_named(key, watch.pane.emulator.input_modes))
    desk.note(f"pressed {key} in {pane}")
    return "Pressed."


def _spare_dialogs(desk: Desk, watch: Watch, key: str) -> None:
    """An agent that works may open one at any moment."""
    if watch.agent and key not in ("escape", "ctrl+c") and watch.pane.state not in ("idle", "done", "error"):
        desk.note(
            f"Did not press {key} in {watch.pane.name}: only you can answer an agent's dialog, in the inbox."
        )
        raise RefusedError("That could answer a dialog, which only the user can do, in the inbox. Tell them.")


@verb("wait", Risk.READS, EVERYONE, section=None)
async def wait(desk: Desk, /, pane: PaneLabel) -> str:
    """Wait until a pane has finished."""
    watch = await desk.find(pane)
    desk.note(f"waiting for {pane}")
    desk.peers.await_rest(desk.request, watch, desk.room)
    with trio.move_on_after(_WAIT_SECONDS):
        news = await desk.peers.take(watch)
        return f"Failed: {news.text}" if news.kind == "failure" else quoted(pane, news.text)
    return f"{pane} is still {state_of(watch)}. You will be woken when that changes."


@verb("list", Risk.READS, EVERYONE, section=None)
async def list_panes(desk: Desk, /) -> str:
    """List all panes, and who is busy, idle or needs the user."""
    entries = desk.look_around()
    desk.note("listed the panes")
    return "\n".join(entry.describe() for entry in entries) or "No pane is open."


TOOLS = (send, read, key, wait, list_panes, done)
