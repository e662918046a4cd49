"""These verbs get work going again when a limit has stopped it."""

from operator import itemgetter
from typing import Annotated

from zerotui.agents import schema
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.handover.service import HandOver
from zerotui.agents.launch.launcher import Launcher
from zerotui.agents.limit_offers import LimitOffers
from zerotui.agents.verbs.launch import check_installed
from zerotui.agents.verbs.messages import SECTION
from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.mux.schema import PaneId, PaneRow
from zerotui.mux.service import Mux
from zerotui.mux.verbs.panes import pane_row
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Opt, Risk, Target, verb


@verb(schema.CONTINUE, Risk.RUNS, PEOPLE, section=SECTION)
async def continue_now(
    monitors: PaneMonitors, offers: LimitOffers, caller: Caller, /, target: Target
) -> PaneId:
    """Try an agent's work again now, without waiting for its limit to reset."""
    monitor = await monitors.find(target, caller)
    offers.try_now(monitor)
    return {"id": monitor.pane.id}


@verb(schema.HAND_OVER, Risk.RUNS, PEOPLE, section=SECTION, show=itemgetter("id"))
async def handover(
    mux: Mux,
    monitors: PaneMonitors,
    launcher: Launcher,
    hand_over: HandOver,
    caller: Caller,
    /,
    target: Target,
    to: Annotated[str, Opt("The CLI definition that takes over.", "KIND", complete="clis")],
) -> PaneRow:
    """Move an agent's task, conversation, diff and queue to a new agent, and print its pane's id."""
    old = await monitors.find(target, caller)
    record = old.pane.record
    if old.agent is None or not old.pane.alive:
        raise RefusedError(f"No agent is running in {old.pane.name!r}, so there is nothing to hand over.")
    if record.successor in mux.tree.panes:
        raise RefusedError(
            f"{old.pane.name!r} has handed its work to {record.successor}. Hand that over instead."
        )
    await launcher.reload()
    program = launcher.choose(caller.environment, to, [])
    if not program.agent:
        raise UsageError(f"{to!r} is no agent CLI. `zerotui clis` lists the definitions.")
    check_installed(launcher, caller, program, is_given=False)
    tab = mux.tree.tab_of(old.pane)
    folder = record.conversation.folder if record.conversation else record.folder
    pane = await mux.open(program, folder, caller.environment, place=tab.workspace.folder, size=tab.size)
    try:
        await hand_over.move_all(old, monitors.by_pane[pane.id])
    except ZerotuiError:
        if pane.alive and not pane.status.queued:
            await mux.close(pane)
        raise
    return pane_row(mux.tree.tab_of(pane), pane)
