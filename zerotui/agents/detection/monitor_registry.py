"""This module keeps a monitor on every pane."""

import math
from collections.abc import Callable
from functools import partial

from zerotui.agents.detection.conversation_recorder import ConversationRecorder
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.limits.quotas import Quotas
from zerotui.agents.profile_loader import Profiles
from zerotui.agents.stopped_shells import release_stopped_shells
from zerotui.mux.pane_tree import PaneTree
from zerotui.mux.service import Mux
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import Supervisor


def workspace_names(tree: PaneTree) -> dict[str, str]:
    """Return the name of each open pane's workspace, by the pane's id."""
    return {pane: workspace.name for workspace in tree.workspaces for pane in workspace.pane_ids}


class PaneMonitors:
    """This service starts a monitor for each pane's program, and finds the monitor of a target or caller."""

    def __init__(
        self, mux: Mux, profiles: Profiles, quotas: Quotas, supervisor: Supervisor, bus: Bus
    ) -> None:
        self.by_pane: dict[str, PaneMonitor] = {}
        self.observers: list[Callable[[PaneMonitor], None]] = []  # called at each look at any pane
        self.tree = mux.tree
        self._starts: dict[str, object] = {}  # each start of a pane's program has a monitor of its own
        self._mux = mux
        self._supervisor = supervisor
        self._new_monitor = partial(
            PaneMonitor,
            profiles=profiles,
            quotas=quotas,
            bus=bus,
            status_changed=mux.changed.fire,
            observers=self.observers,
        )
        mux.changed.listeners.add(self._sync_with_panes)

    def _sync_with_panes(self) -> None:
        panes = self.tree.panes
        for name, pane in panes.items():
            start = pane.exited, pane.failure
            if self._starts.get(name) != start:
                if name in self.by_pane:
                    self.by_pane[name].changed.fire()
                elif pane.alive and pane.opened_at == -math.inf:  # it ran under an earlier server
                    release_stopped_shells(pane)
                self.by_pane[name] = monitor = self._new_monitor(pane)
                self._starts[name] = start
                self._supervisor.start(f"monitor {name}", partial(monitor.run, self._mux.pacer))
                self._supervisor.start(f"conversation {name}", ConversationRecorder(monitor, self._mux).run)
        for name in self.by_pane.keys() - panes.keys():
            self.by_pane.pop(name).changed.fire()
            del self._starts[name]

    def of(self, caller: Caller) -> PaneMonitor | None:
        return self.by_pane.get(caller.pane or "")

    async def find(self, target: str, caller: Caller) -> PaneMonitor:
        """Return the target's monitor, brought up to date."""
        monitor = self.by_pane[self.tree.find(target, caller.pane).id]
        await monitor.search()
        return monitor

    def successor_of(self, monitor: PaneMonitor) -> PaneMonitor:
        """Return the monitor of the pane that has this one's work now, after any hand-overs."""
        seen = {monitor}
        while (after := self.by_pane.get(monitor.pane.record.successor)) and after not in seen:
            seen.add(monitor := after)
        return monitor

    def look_at_all(self) -> None:
        for monitor in list(self.by_pane.values()):
            monitor.look()
