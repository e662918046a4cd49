"""The person is asked about each edit that loosens a setting or a profile while agents run."""

import os
from dataclasses import dataclass, field
from functools import partial

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.config.config_file import Config
from zerotui.config.held_edits import Edit
from zerotui.mux.service import Mux
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.bus import Signal
from zerotui.runtime.supervisor import Supervisor, Task
from zerotui.server.config_reloader import ConfigReloader
from zerotui.text.redaction import redact
from zerotui.text.strings import printable


@dataclass(eq=False)
class EditApprovals:
    """This service notes which agents run, and keeps one request in the inbox for each held edit."""

    _config: Config
    _reloader: ConfigReloader
    _pane_monitors: PaneMonitors
    _mux: Mux
    _approvals: Approvals
    _supervisor: Supervisor
    _asking: dict[Edit, Task] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._holds = self._config.holds
        self._changed = Signal()
        self._mux.changed.listeners.add(self._changed.fire)
        self._holds.changed.listeners.update((self._changed.fire, self._ask_about_edits))

    async def run(self) -> None:
        self._ask_about_edits()
        for monitor in list(self._pane_monitors.by_pane.values()):
            await monitor.search()  # for the agents that have outlived the last server
        while True:
            if self._holds.agents and not self._agents():
                await self._reloader.read_files()  # the last one may have written just before it left
            self._holds.note_agents(self._agents())
            await self._changed.wait()

    def _agents(self) -> list[int]:
        """List the process ids of agents. A pane that an agent opened counts as one."""
        in_panes = [
            monitor.agent.pid if monitor.agent else monitor.pane.pty.pid
            for monitor in self._pane_monitors.by_pane.values()
            if monitor.pane.alive
            and (monitor.agent or monitor.pane.record.agent or monitor.pane.record.maker)
        ]
        return [*in_panes, os.getpid()] if self._holds.commands else in_panes

    def _ask_about_edits(self) -> None:
        waiting = [edit for edit in self._holds.edits() if not self._holds.is_denied(edit)]
        for edit in self._asking.keys() - waiting:
            self._asking.pop(edit).scope.cancel()
        for edit in waiting:
            if edit not in self._asking:
                ask = partial(self._ask, edit)
                self._asking[edit] = self._supervisor.start(f"edit of {edit.name}", ask, restart=False)

    async def _ask(self, edit: Edit) -> None:
        is_setting = edit in self._holds.edits("settings")
        file = self._config.path if is_setting else "A profile"
        lines = (
            f"would change {edit.name} to {edit.after}",
            f"In force: {edit.before}",
            f"{file} was edited outside zerotui while agents ran.",
            "This could loosen what protects you or delete data, so it applies only if you approve.",
        )
        question = "\n".join(printable(redact(line)) for line in lines)
        name = self._config.path.name if is_setting else "profiles"
        is_approved = await self._approvals.confirm(None, name, question, lambda _: None)
        self._asking.pop(edit, None)
        if not is_approved:
            self._holds.deny(edit)
            return
        self._holds.approved.add(edit)
        try:
            await self._reloader.read_files()
        finally:
            self._holds.approved.discard(edit)
        self._ask_about_edits()  # again, if the file could not be read
