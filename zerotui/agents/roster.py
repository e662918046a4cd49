"""A watch on every pane."""

import math
from collections.abc import Callable
from functools import partial

from zerotui.agents.catalog import Profiles
from zerotui.agents.conversations import Recorder
from zerotui.agents.guarded_input import release_stopped_shells
from zerotui.agents.watch import Watch
from zerotui.core.bus import Bus
from zerotui.core.callers import Caller
from zerotui.core.supervisor import Supervisor
from zerotui.mux.pane import Pane
from zerotui.mux.service import Mux


class Roster:
    def __init__(self, mux: Mux, profiles: Profiles, supervisor: Supervisor, bus: Bus) -> None:
        self.watches: dict[str, Watch] = {}
        self._runs: dict[str, object] = {}  # each start of a pane's program has a watch of its own
        self._mux = mux
        self._supervisor = supervisor
        self._new_watch: Callable[..., Watch] = partial(
            Watch, profiles=profiles, bus=bus, status_changed=mux.changed
        )
        mux.observers.add(self._follow_tree)

    def _follow_tree(self) -> None:
        panes = self._mux.tree.panes
        for name, pane in panes.items():
            if self._runs.get(name) != (run := (pane.exited, pane.failure)):
                if name in self.watches:
                    self.watches[name].changed.fire()
                elif pane.alive and pane.opened_at == -math.inf:  # it ran under an earlier server
                    release_stopped_shells(pane)
                self.watches[name] = watch = self._new_watch(pane)
                self._runs[name] = run
                self._supervisor.start(f"watch {name}", partial(watch.run, self._mux.pacer))
                self._supervisor.start(f"conversation {name}", Recorder(watch, self._mux).run)
        for name in self.watches.keys() - panes.keys():
            self.watches.pop(name).changed.fire()
            del self._runs[name]

    def workspace_name(self, pane: Pane) -> str:
        """Empty for a pane that has closed."""
        tree = self._mux.tree
        return tree.tab_of(pane).workspace.name if pane.id in tree.panes else ""

    def of(self, caller: Caller) -> Watch | None:
        return self.watches.get(caller.pane or "")

    async def find(self, target: str, caller: Caller) -> Watch:
        """The target's watch, brought up to date."""
        watch = self.watches[self._mux.tree.find(target, caller.pane).id]
        await watch.search()
        return watch

    def look_at_all(self) -> None:
        for watch in list(self.watches.values()):
            watch.look()
