"""These verbs are AgentZero's spellings, which address a pane by zero-based workspace and tab numbers."""

import time
from typing import Annotated

from pydantic import Field

from zerotui.agents import schema
from zerotui.agents.events import CalledBack
from zerotui.agents.verbs import messages
from zerotui.agents.verbs.wait_and_explain import MILLISECONDS, timed_wait
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.mux import output_waits
from zerotui.mux.dock_feed import DockFeed
from zerotui.mux.pane import Pane
from zerotui.mux.pane_tree import MAX_NAME, Tab
from zerotui.mux.relaunch import Relauncher
from zerotui.mux.schema import ClipboardSet, PaneId
from zerotui.mux.service import Mux
from zerotui.mux.verbs import read_and_key
from zerotui.mux.viewers import Viewers
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import Services
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Risk, verb
from zerotui.text.strings import count, one_line, table, without_controls

SECTION = "AgentZero's spellings"

Group = Annotated[int, Arg("The workspace's number, from 0.", "G"), Field(ge=0)]
TabNumber = Annotated[int, Arg("The tab's number, from 0.", "T"), Field(ge=0)]

_KEYS = {"backspace": "hex:08", "del": "hex:7f"}  # AgentZero means these bytes by them


def _active(mux: Mux, tab: Tab) -> Pane:
    return mux.tree.panes[tab.active(mux.tree.recent)]


def _at(mux: Mux, group: int, tab: int) -> Pane:
    try:
        return _active(mux, mux.tree.workspaces[group].tabs[tab])
    except IndexError:
        known = ", ".join(
            f"{g} {t} ({_active(mux, each).name})"
            for g, workspace in enumerate(mux.tree.workspaces)
            for t, each in enumerate(workspace.tabs)
        )
        raise ZerotuiError(f"There is no tab {group} {tab}. Tabs: {known or 'none'}.") from None


def _show_groups(listing: schema.TerminalList) -> str:
    rows = [
        (group["group_index"], tab["tab_index"], group["group_name"], tab["title"], tab["session_id"])
        for group in listing["groups"]
        for tab in group["tabs"]
    ]
    return table([("G", "T", "WORKSPACE", "NAME", "ID"), *rows])


@verb("terminal-list", Risk.READS, EVERYONE, section=SECTION, show=_show_groups)
async def terminal_list(mux: Mux, viewers: Viewers, caller: Caller, /) -> schema.TerminalList:
    """List the tabs with their numbers. A split tab stands for its active pane."""
    active = viewers.active_pane(caller)
    groups = []
    for number, each in enumerate(mux.tree.workspaces):
        panes = (_active(mux, tab) for tab in each.tabs)
        tabs = [
            schema.TabRow(tab_index=t, title=p.name, active=p is active, running=p.alive, session_id=p.id)
            for t, p in enumerate(panes)
        ]
        group = schema.GroupRow(group_index=number, group_name=each.name, directory=each.folder, tabs=tabs)
        groups.append(group)
    return {"groups": groups}


@verb("terminal-send", Risk.RUNS, EVERYONE, section=SECTION, **messages.SENDS)
async def terminal_send(
    mux: Mux,
    services: Services,
    caller: Caller,
    /,
    group: Group,
    tab: TabNumber,
    text: Annotated[list[str], Arg("What to type.", "TEXT")],
) -> schema.SendResult:
    """Type text into a tab and press Enter."""
    target = _at(mux, group, tab).id
    sent: schema.SendResult = await Services(caller, shared=services).call(
        messages.send.function, target=target, text=" ".join(text)
    )
    return sent


@verb("terminal-key", Risk.RUNS, PEOPLE, section=SECTION)
async def terminal_key(
    mux: Mux,
    relauncher: Relauncher,
    caller: Caller,
    /,
    group: Group,
    tab: TabNumber,
    key: Annotated[str, Arg("Such as cr, esc or ctrlc.")],
) -> PaneId:
    """Press a key in a tab."""
    target = _at(mux, group, tab).id
    await read_and_key.key.function(mux, relauncher, caller, target, [_KEYS.get(key.lower(), key)])
    return {"id": target}


@verb("terminal-read", Risk.READS, EVERYONE, section=SECTION, show=lambda result: result["text"])
async def terminal_read(
    mux: Mux,
    /,
    group: Group,
    tab: TabNumber,
    last: Annotated[int | None, Opt("The last N characters of history and screen.", "N"), Field(ge=1)] = None,
) -> schema.TerminalText:
    """Print a tab's screen."""
    pane = _at(mux, group, tab)
    if last is None:
        return {"id": pane.id, "text": "\n".join(pane.emulator.screen_lines()).rstrip("\n")}
    return {"id": pane.id, "text": "\n".join(read_and_key.all_lines(pane, last=last + 1))[-last:]}


@verb("terminal-wait", Risk.READS, EVERYONE, section=SECTION)
async def terminal_wait(
    mux: Mux,
    /,
    group: Group,
    tab: TabNumber,
    idle_ms: Annotated[int, Opt("How long the tab must be quiet.", "N"), MILLISECONDS] = 1500,
    timeout_ms: Annotated[int, Opt("Give up with status 124 after this long.", "N"), MILLISECONDS] = 60_000,
) -> PaneId:
    """Wait until a tab has stopped printing."""
    pane = _at(mux, group, tab)
    with timed_wait(pane, timeout_ms / 1000):
        await output_waits.for_quiet(pane, idle_ms / 1000)
    return {"id": pane.id}


@verb("bot-chat", Risk.WRITES, EVERYONE, section=SECTION, tool="tell", open_to="guests")
async def bot_chat(
    mux: Mux,
    dock: DockFeed,
    bus: Bus,
    caller: Caller,
    /,
    text: Annotated[list[str], Arg("The message.", "TEXT")],
    sender: Annotated[
        str | None,
        Opt("Who it is from. The caller's pane by default.", "NAME", flag="--from", for_tools=False),
    ] = None,
) -> schema.BotChatResult:
    """Show the person a message in the dock. From an agent that AI mode has written to, it wakes AI mode."""
    message = without_controls(" ".join(text))
    dock.check_length(message)
    pane = mux.tree.panes.get(caller.pane or "")
    if caller.origin:  # or it could pass for a program here
        sender = f"{one_line(sender, MAX_NAME)} ({caller.origin.name})" if sender else caller.origin.name
    else:
        sender = one_line(sender or (pane.name if pane else "cli"), MAX_NAME)
    await dock.say(sender, [], message)
    bus.publish(CalledBack(caller.pane if caller.agent else None, sender, message))
    return {"ok": True, "from": sender, "message_length": len(message)}


def _show_calls(calls: list[schema.CallRow]) -> str | None:
    rows = [
        (time.strftime("%X", time.localtime(call["time"])), call["caller"], call["status"], call["command"])
        for call in calls
    ]
    return table(rows) or None


@verb("log", Risk.READS, PEOPLE, section=SECTION, show=_show_calls)
async def log(
    dock: DockFeed,
    /,
    last: Annotated[int, Opt("How many calls.", "N"), Field(ge=1)] = 50,
    clear: Annotated[bool, Opt("Forget them.")] = False,
) -> list[schema.CallRow]:
    """List recent remote-control calls, with their exit statuses."""
    if clear:
        dock.calls.clear()
    return [
        schema.CallRow(time=c.time, caller=c.caller, command=c.command, status=c.status, result=c.result)
        for c in list(dock.calls)[-last:]
    ]


def _show_copied(result: schema.CopyResult) -> str:
    return f"Copied {count(result['length'], 'character')}."


@verb("copy", Risk.WRITES, PEOPLE, section=SECTION, show=_show_copied)
async def copy(
    mux: Mux,
    viewers: Viewers,
    bus: Bus,
    caller: Caller,
    /,
    target: Annotated[str | None, messages.pane_argument("The pane. The active one by default.")] = None,
    everything: Annotated[bool, Opt("Its history too.", flag="--all")] = False,
) -> schema.CopyResult:
    """Copy a pane's screen to the clipboard of the attached UI."""
    pane = mux.tree.find(target, caller.pane) if target else viewers.active_pane(caller)
    if pane is None:
        raise ZerotuiError("There is no pane to copy from. Open one first.")
    if not viewers:
        raise RefusedError(
            "The clipboard belongs to a UI, and none is attached. Run `zerotui`, or use `zerotui read`."
        )
    lines = read_and_key.all_lines(pane) if everything else pane.emulator.screen_lines()
    text = "\n".join(lines).rstrip("\n")
    bus.publish(ClipboardSet(text, by_program=False))
    return {"copied": True, "length": len(text)}
