"""These verbs get work going again when a limit has stopped it."""

from operator import itemgetter
from typing import Annotated

import trio

from zerotui.agents import schema
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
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
from zerotui.text.strings import exited, one_line

_START_SECONDS = 30.0
_SAID = 300


@verb(schema.CONTINUE, Risk.RUNS, PEOPLE, section=SECTION)
async def continue_now(
    monitors: PaneMonitors, offers: LimitOffers, caller: Caller, /, target: Target
) -> PaneId:
    """Try an agent's work again now, without waiting for its limit to reset."""
    monitor = await monitors.find(target, caller)
    await offers.try_now(monitor)
    return {"id": monitor.pane.id}


async def _await_start(monitor: PaneMonitor) -> None:
    """Wait until a new agent is ready or asks something. Work must not go to one that fails to start."""
    pane = monitor.pane
    await monitor.until(lambda: not pane.alive or pane.state in ("idle", "done", "blocked"), _START_SECONDS)
    if not pane.alive:
        said = one_line(" ".join(" ".join(pane.emulator.screen_lines()).split())[-_SAID:])
        raise ZerotuiError(
            f"{pane.name} {exited(pane.exit_code)} as it started, so nothing was handed over: {said}"
        )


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
        await _await_start(monitors.by_pane[pane.id])
        await hand_over.move_all(old, monitors.by_pane[pane.id])
    except BaseException:
        if not (pane.status.queued or record.successor == pane.id):
            with trio.CancelScope(shield=True):
                await mux.close(pane)
        raise
    return pane_row(mux.tree.tab_of(pane), pane)
