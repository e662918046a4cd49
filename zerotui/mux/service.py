"""The multiplexer's service opens, arranges and closes panes and workspaces."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import trio

from zerotui.config.config_file import Config
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.mux import events, layout, program_launch, rerun_variables
from zerotui.mux.exit_grace import ExitGrace, was_killed, was_told_to_leave
from zerotui.mux.journal import PaneJournal
from zerotui.mux.layout import Size
from zerotui.mux.pacer import Pacer
from zerotui.mux.pane import Pane
from zerotui.mux.pane_io import PaneIo
from zerotui.mux.pane_record import PaneRecord
from zerotui.mux.pane_tree import DEFAULT_SIZE, PaneTree, Tab, Workspace, checked_name, name_for
from zerotui.mux.program_launch import Program
from zerotui.mux.saved_layout import EndedShell
from zerotui.mux.ssh_agent import SshAgentLink
from zerotui.platform import process_marks
from zerotui.platform.paths import Paths
from zerotui.platform.process_traits import traits_in
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.faults import Faults
from zerotui.runtime.supervisor import Supervisor, Task
from zerotui.terminal.emulator import Emulator
from zerotui.terminal.pty import Pty, PtyBackend, PtyLaunch

MAX_PANES = 500
_START_SECONDS = 3.0


@dataclass(frozen=True)
class SplitPlace:
    """This says where a split goes: to the right of a pane, or below it."""

    pane: Pane
    side_by_side: bool

    def split(self, root: layout.Node, new: str) -> layout.Node:
        return layout.substitute(root, {self.pane.id: layout.Split(self.side_by_side, self.pane.id, new)})


@dataclass(eq=False)
class Mux:
    """The multiplexer owns the panes: their programs, their journals and their places in tabs."""

    pty_backend: PtyBackend
    config: Config
    paths: Paths
    _supervisor: Supervisor
    _bus: Bus
    _faults: Faults
    _agent_variables: program_launch.AgentSessionVariables

    def __post_init__(self) -> None:
        self.tree = PaneTree()
        self.pacer = Pacer()
        self.grace = ExitGrace()
        self.departed: dict[str, EndedShell] = {}
        self.ssh_agent = SshAgentLink(self.paths.ssh_agent)
        self.changed = Signal(self._report_listener)  # at every change but screen contents
        self._tasks: dict[str, Task] = {}
        self._colors = ("#ffffff", "#000000")

    def _report_listener(self, name: str, error: Exception) -> None:
        self._faults.begin(name, f"{name} failed: {error!r}. The server's log has details.", error)

    def set_default_colors(self, colors: tuple[str, str]) -> None:
        if colors != self._colors:
            self._colors = colors
            for pane in self.tree.panes.values():
                pane.emulator.set_default_colors(*colors)

    def workspace_for(self, folder: str, name: str | None = None) -> Workspace:
        """Return the folder's workspace, which is added if it is new."""
        workspace = self.tree.workspace_at(folder)
        if workspace is None:
            workspace = self.tree.add_workspace(folder, name)
            self._bus.publish(events.WorkspaceAdded(workspace.name, folder))
            self.changed.fire()
        return workspace

    async def remove_workspace(self, workspace: Workspace) -> None:
        panes = [self.tree.panes[pane] for pane in workspace.pane_ids]
        self.tree.workspaces.remove(workspace)
        self._bus.publish(events.WorkspaceRemoved(workspace.name))
        await self.close(*panes)

    async def open(
        self,
        program: Program,
        folder: str,
        environment: Mapping[str, str],
        *,
        place: str | SplitPlace,
        name: str | None = None,
        size: Size = DEFAULT_SIZE,
        maker: str | None = None,
    ) -> Pane:
        """Start a program beside a pane, or in a new tab of the workspace of the folder ``place``."""
        if len(self.tree.panes) >= MAX_PANES:
            raise RefusedError(f"At most {MAX_PANES} panes can be open. Close some first.")
        name = None if name is None else checked_name(name)
        pane_id = self.tree.new_id("z")
        if isinstance(place, SplitPlace):
            tab = self.tree.tab_of(place.pane)
            root = place.split(tab.root, pane_id)
            if not layout.fits(root, tab.size):
                raise RefusedError(f"There is no room to split {place.pane.name!r}. Open a tab instead.")
            placements = layout.arrange(root, tab.size).placements
            size = next(placement["box"][2:] for placement in placements if placement["pane"] == pane_id)
            home = tab.workspace.folder
        else:
            home = place
        record = PaneRecord(pane_id, "", program.argv, folder, program.is_shell, program.agent, maker)
        record.definition = program.definition
        record.search_path = environment.get("PATH", "")
        record.variables = rerun_variables.names_in(environment)
        # Once asked for, the program must get its pane, even if the caller has left.
        with trio.CancelScope(shield=True):
            pty = await self.spawn(record, program, folder, environment, size)
        workspace = self.workspace_for(home)
        siblings = (self.tree.panes[other].name for other in workspace.pane_ids)
        record.name = name or name_for(program.name, siblings)
        pane = Pane(record, pty, Emulator(*size, self.config.settings.history_lines))
        self.adopt(pane)
        if isinstance(place, SplitPlace) and place.pane.id in self.tree.panes:
            tab = self.tree.tab_of(place.pane)
            self.rearrange(tab, place.split(tab.root, pane_id))
        else:
            self.add_tab(workspace, pane, size)
        self._bus.publish(events.PaneOpened(pane.id, pane.name, workspace.name))
        return pane

    async def spawn(
        self, record: PaneRecord, program: Program, folder: str, inherited: Mapping[str, str], size: Size
    ) -> Pty:
        """Start a program with the variables and traits that a child of its caller would inherit.

        Once it has started, the traits are noted in the record.
        """
        mark = process_marks.mark_for(record.id, record.maker or (program.agent and record.id))
        traits = traits_in(inherited).copy()
        traits["limits"] = process_marks.in_limits(traits.get("limits", ()), mark)
        environment = program_launch.pane_environment(
            inherited, self._agent_variables, record.id, folder, str(self.paths.programs)
        )
        environment |= self.ssh_agent.in_place_of(inherited)
        environment |= {**program.environment, process_marks.VARIABLE: str(mark)}
        command = [program.argv[0], *program.flags, *program.argv[1:]]
        argv = program_launch.resolve(command, folder, environment)
        pty = await self.pty_backend.spawn(record.id, PtyLaunch(argv, folder, environment, size, traits))
        record.note_traits(traits_in(inherited))
        return pty

    def journal_of(self, pane_id: str) -> PaneJournal:
        return PaneJournal(self.paths.journals, pane_id, self._faults)

    def keep_journal(self, pane: Pane) -> None:
        """Start or remove the pane's journal, as the settings say."""
        if not self.config.settings.save_history:
            (pane.journal or self.journal_of(pane.id)).remove()
            pane.journal = None
        elif pane.journal is None:
            pane.journal = self.journal_of(pane.id)
            pane.journal.note_draft(bool(pane.typed.pending))
            pane.journal.checkpoint(pane.emulator)

    def adopt(self, pane: Pane) -> None:
        """Start serving a pane. The caller puts it in a tab before it next yields."""
        pane.emulator.set_default_colors(*self._colors)
        # A record from before names were stored learns them from its program.
        pane.record.variables = pane.record.variables or rerun_variables.names_in(pane.pty.environment)
        self.keep_journal(pane)
        self.tree.panes[pane.id] = pane
        if pane.alive:
            self._start_serving(pane, is_restarted=False)

    def restart(self, pane: Pane, pty: Pty) -> None:
        """Give a pane whose program has ended a new one."""
        record = pane.record
        record.exit_code = record.driver = None
        record.is_over = record.unseen = False
        record.notice = ""
        self.grace.cancel(pane.id)
        pane.begin(pty)
        pty.resize(*pane.emulator.size)  # the layout may have changed while it started
        self._start_serving(pane, is_restarted=True)
        self._bus.publish(events.PaneRestarted(pane.id, pane.name))

    def _start_serving(self, pane: Pane, *, is_restarted: bool) -> None:
        pane_io = PaneIo(pane, self._bus, self._faults, self.pacer, self.changed.fire)
        work = partial(self._serve, pane, pane_io, is_restarted)
        self._tasks[pane.id] = self._supervisor.start(f"pane {pane.id}", work)

    def add_tab(self, workspace: Workspace, pane: Pane, size: Size) -> None:
        workspace.tabs.append(Tab(self.tree.new_id("t"), workspace, pane.id, size))
        self.fit(workspace.tabs[-1])

    async def _serve(self, pane: Pane, pane_io: PaneIo, is_restarted: bool) -> None:
        await pane_io.run()
        if self._tasks.pop(pane.id, None) is None:
            return  # it is being closed
        is_certain = was_told_to_leave(pane.typed) and not was_killed(pane.exit_code)
        pane.record.exit_code = pane.exit_code
        # A shell that cannot start any more must not take the pane's history with it.
        is_new = pane.opened_at > trio.current_time() - _START_SECONDS
        failed_to_start = is_restarted and is_new and pane.typed.at < pane.opened_at
        if not pane.record.is_shell:
            self.grace.defer(pane.id, partial(self._mark_over, pane), is_certain=is_certain)
        elif failed_to_start:
            pane.is_paused = True
            pane.announce("The shell ended at once. Press Enter to try again.")
        else:
            self._close_ended_shell(pane, is_certain=is_certain)
        self.changed.fire()
        if pane.id not in self.tree.panes:
            with trio.CancelScope(shield=True):
                await pane.pty.close(end_processes=False)  # it left by itself, so nohup is honoured

    def _mark_over(self, pane: Pane) -> None:
        pane.record.is_over = True
        self.changed.fire()

    def _close_ended_shell(self, shell: Pane, *, is_certain: bool) -> None:
        def forget_for_good() -> None:
            del self.departed[shell.id]
            self.journal_of(shell.id).remove()
            self.changed.fire()

        tab = self.tree.tab_of(shell)
        index = tab.workspace.tabs.index(tab)
        self.departed[shell.id] = EndedShell(shell.record, tab.workspace.id, tab.saved(), index)
        if journal := shell.journal:
            shell.journal = None
            journal.close()
        self._forget(shell)
        self.grace.defer(shell.id, forget_for_good, is_certain=is_certain)

    async def close(self, *panes: Pane) -> None:
        """End the panes' programs and everything that they started."""
        closing = [pane for pane in panes if pane.id in self.tree.panes]
        for pane in closing:
            self.grace.cancel(pane.id)
            self._forget(pane)
        self.changed.fire()
        await self.end_programs(closing)

    async def end_programs(self, panes: Iterable[Pane]) -> None:
        # Shielded, since the caller may well be running in one of these panes.
        with trio.CancelScope(shield=True):
            async with trio.open_nursery() as nursery:
                for pane in panes:
                    nursery.start_soon(self._end, pane, self._tasks.pop(pane.id, None))

    @staticmethod
    async def _end(pane: Pane, task: Task | None) -> None:
        if task:
            await task.stop()
        pane.finish(None)
        await pane.pty.close(end_processes=True)

    def _forget(self, pane: Pane) -> None:
        self._remove_from_tab(pane)
        del self.tree.panes[pane.id]
        if pane.journal:
            pane.journal.remove()
            pane.journal = None
        self.tree.recent = [other for other in self.tree.recent if other != pane.id]
        self._bus.publish(events.PaneClosed(pane.id, pane.name))

    def _remove_from_tab(self, pane: Pane) -> None:
        for tab in [tab for tab in self.tree.tabs() if pane.id in tab.pane_ids]:
            if root := layout.remove(tab.root, pane.id):
                self.rearrange(tab, root)
            else:
                tab.workspace.tabs.remove(tab)

    def break_out(self, pane: Pane) -> None:
        tab = self.tree.tab_of(pane)
        if tab.root == pane.id:
            raise ZerotuiError(f"{pane.name!r} already has a tab to itself.")
        self._remove_from_tab(pane)
        self.add_tab(tab.workspace, pane, tab.size)

    def rename(self, pane: Pane, name: str) -> None:
        pane.record.name = checked_name(name)
        self._bus.publish(events.PaneRenamed(pane.id, pane.name))
        self.changed.fire()

    def rearrange(self, tab: Tab, root: layout.Node) -> None:
        tab.root = root
        tab.zoomed = None
        self.fit(tab)

    def fit(self, tab: Tab) -> None:
        """Give each of the tab's panes the size that the layout has for it."""
        for placement in tab.arrange().placements:
            self.tree.panes[placement["pane"]].resize(placement["box"][2:])
        self.changed.fire()

    async def pause(self) -> None:
        """Stop reading and writing for every pane, and leave the programs running."""
        for task in list(self._tasks.values()):
            await task.stop()
