"""This builds what a viewer is sent: the rows that have changed, and the state of the workspaces."""

from zerotui.mux.pane import Pane
from zerotui.mux.pane_tree import PaneTree, Tab
from zerotui.protocol.wire import PaneFrame, PaneState, TabState, WorkspaceState
from zerotui.terminal.emulator import Row


class PaneTracker:
    """A pane tracker remembers the rows last sent for a pane, so that a frame holds only changes."""

    def __init__(self, pane: Pane) -> None:
        self.pane = pane
        self._rows: list[Row] = []
        self._basis: object = None
        self._details: PaneFrame | None = None

    def frame(self) -> PaneFrame | None:
        emulator = self.pane.emulator
        view, modes = emulator.view(), emulator.input_modes
        basis = (emulator.size, emulator.generation)
        changed = [
            (y, emulator.runs(row))
            for y, row in enumerate(view.rows)
            if basis != self._basis or row != self._rows[y]
        ]
        details = PaneFrame(
            pane=self.pane.id,
            size=emulator.size,
            rows=[],
            cursor=view.cursor,
            title=emulator.reported.title,
            mouse=modes.mouse_tracking if self.pane.alive else 0,
            wheel_as_arrows=modes.wheel_as_arrows and self.pane.alive,
            kitty_flags=modes.kitty_flags,
        )
        if not changed and details == self._details:
            return None
        self._rows, self._basis, self._details = view.rows, basis, details
        return {**details, "rows": changed}


def workspace_states(tree: PaneTree, recent: list[str]) -> list[WorkspaceState]:
    def pane_state(pane: Pane) -> PaneState:
        return PaneState(
            id=pane.id,
            name=pane.name,
            running=pane.running,
            alive=pane.alive,
            exit_code=pane.exit_code,
            paused=pane.is_paused,
            bell=pane.bell,
            agent=pane.status.agent,
            state=pane.state,
            queued=pane.status.queued,
            auto_approve=pane.record.auto_approve,
            resets_at=pane.status.resets_at,
            background=pane.status.background,
        )

    def tab_state(tab: Tab) -> TabState:
        return TabState(
            id=tab.id,
            panes=[pane_state(tree.panes[pane]) for pane in tab.pane_ids],
            active=tab.active(recent),
            zoomed=tab.zoomed is not None,
        )

    return [
        WorkspaceState(id=w.id, name=w.name, folder=w.folder, git=w.git, tabs=list(map(tab_state, w.tabs)))
        for w in tree.workspaces
    ]
