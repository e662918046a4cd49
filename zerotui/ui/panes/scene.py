"""This module works out what the terminal area shows: panes, their title rows and dividers.

There is no Textual here, so it can be tested without an app.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from rich.cells import cell_len, split_graphemes

from zerotui.config.themes import Theme, sgr_of
from zerotui.protocol import wire
from zerotui.protocol.cell_style import BOLD, REVERSE, Style
from zerotui.protocol.text_runs import Run, blank, cut, fit, is_right_half, width_of
from zerotui.protocol.wire import DividerState, HostState, PaneFrame, PaneState, TabState, WorkspaceState
from zerotui.text.strings import exited, shorten
from zerotui.ui.panes.copy_mode import CopyMode

_STATE_SECONDS = 3.0
# A divider's glyph, by whether a rule meets it from the left and from the right.
_JOINTS = {(False, False): "│", (True, False): "┤", (False, True): "├", (True, True): "┼"}


@dataclass
class PaneView:
    """A pane view is a pane's latest frame, with all the rows that its frames have brought."""

    frame: PaneFrame
    rows: dict[int, list[Run]] = field(default_factory=dict)


def label_runs(text: str, style: str) -> list[Run]:
    spans, _ = split_graphemes(text)
    return [(text[a:b], style, cells, b - a > 1 or text[a] > "\uffff") for a, b, cells in spans if cells]


def contains(box: wire.Box, x: int, y: int) -> bool:
    return box[0] <= x < box[0] + box[2] and box[1] <= y < box[1] + box[3]


def panes_in(workspace: WorkspaceState) -> list[PaneState]:
    return [pane for tab in workspace["tabs"] for pane in tab["panes"]]


class Scene:
    """The scene holds the server's state and the panes' screens, and gives them as rows of runs."""

    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self.state = wire.EMPTY_STATE
        self.panes: dict[str, PaneState] = {}
        self.views: dict[str, PaneView] = {}
        self.copy_modes: dict[str, CopyMode] = {}
        self._state_arrived = asyncio.Event()

    @property
    def workspace(self) -> WorkspaceState | None:
        return next((w for w in self.state["workspaces"] if w["id"] == self.state["workspace"]), None)

    @property
    def host(self) -> str | None:
        """Return the host that is shown. None is this one."""
        return self.state.get("host")

    @property
    def hosts(self) -> dict[str, HostState]:
        return {host["name"]: host for host in self.state.get("hosts", ())}

    @property
    def lost_host(self) -> HostState | None:
        """Return the host that is shown, if it is not up."""
        host = self.hosts.get(self.host or "")
        return host if host and host["link"] != "up" else None

    def on_host(self, path: str) -> str:
        """Return a path on the host that is shown, as verbs take it."""
        return f"{self.host}:{path}" if self.host else path

    @property
    def tabs(self) -> list[TabState]:
        return self.workspace["tabs"] if self.workspace else []

    @property
    def tab(self) -> TabState | None:
        return next((tab for tab in self.tabs if tab["id"] == self.state["tab"]), None)

    @property
    def pane(self) -> PaneState | None:
        return self.panes.get(self.state["pane"] or "")

    @property
    def copy_mode(self) -> CopyMode | None:
        return self.copy_modes.get(self.state["pane"] or "")

    def placement(self, pane: str | None) -> wire.Placement | None:
        return next((placement for placement in self.state["placements"] if placement["pane"] == pane), None)

    def set_state(self, state: wire.State) -> None:
        self.state = state
        self.panes = {pane["id"]: pane for each in state["workspaces"] for pane in panes_in(each)}
        # A hidden pane's rows are kept, so that coming back to it shows no blank before its frame.
        self.views = {pane: view for pane, view in self.views.items() if pane in self.panes}
        self.copy_modes = {pane: mode for pane, mode in self.copy_modes.items() if pane in self.panes}
        self._state_arrived.set()

    async def wait_until(self, condition: Callable[[], bool]) -> None:
        """Wait for a state that meets the condition, but only for a few seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_STATE_SECONDS):
                while not condition():
                    self._state_arrived.clear()
                    await self._state_arrived.wait()

    def apply(self, frame: PaneFrame) -> set[int]:
        """Take in a pane's frame, and return the rows of the scene that it may change."""
        pane = frame["pane"]
        view = self.views.setdefault(pane, PaneView(frame))
        old, view.frame = view.frame, frame
        view.rows.update(frame["rows"])
        placement = self.placement(pane)
        if placement is None:
            return set()
        _, top, _, height = placement["box"]
        if old is frame or (old["size"], old["title"]) != (frame["size"], frame["title"]):
            return set(range(top - placement["header"], top + height))
        return {top + y for y, _ in frame["rows"] if y < height}

    def cursor(self) -> tuple[int, int, bool, int] | None:
        """Return the focused pane's cursor, in the scene's cells."""
        placement = self.placement(self.state["pane"])
        view = self.views.get(self.state["pane"] or "")
        if placement is None or view is None:
            return None
        x, y, visible, shape = view.frame["cursor"]
        left, top, width, height = placement["box"]
        if mode := self.copy_mode:
            x, y, visible, shape = mode.cursor.column, mode.cursor.row - mode.top, mode.keyboard, 0
            if mode.draft:
                x, y = 1 + cell_len(mode.draft.text), mode.lines - 1
        alive = bool(mode or (self.pane and self.pane["alive"] and not (self.host and self.lost_host)))
        return left + min(x, width - 1), top + min(max(y, 0), height - 1), visible and alive, shape

    def row(self, y: int, width: int) -> list[Run]:
        pieces: list[tuple[int, list[Run]]] = []
        for placement in self.state["placements"]:
            x, top, cells, height = placement["box"]
            if top <= y < top + height:
                pieces.append((x, fit(self._pane_row(placement["pane"], y - top), cells)))
            elif placement["header"] and y == top - 1:
                pieces.append((x, self._header(placement["pane"], cells)))
        pieces += [(d["box"][0], [self._joint(d, y)]) for d in self.state["dividers"] if _crosses(d, y)]
        runs = [run for _, piece in sorted(pieces, key=lambda piece: piece[0]) for run in piece]
        spare = width - width_of(runs)
        if spare > 0 and self.state["placements"]:  # another UI, a smaller one, owns the size
            runs.append(("·" * spare, self._style(self.theme.border), spare, False))
        return fit(runs, width)

    def _style(self, color: str, flags: int = 0) -> str:
        return Style(fg=sgr_of(color), flags=flags).key

    def _pane_row(self, pane: str, y: int) -> list[Run]:
        if mode := self.copy_modes.get(pane):
            return self._history_row(mode, y)
        view = self.views.get(pane)
        runs = view.rows.get(y, []) if view and y < view.frame["size"][1] else []
        if self.host and self.lost_host:
            grey = self._style(self.theme.muted)
            return [(text, grey, cells, cluster) for text, _, cells, cluster in runs]
        return runs

    def _history_row(self, mode: CopyMode, y: int) -> list[Run]:
        row, width = mode.top + y, mode.columns
        if mode.draft and y == mode.lines - 1:
            return label_runs("/?"[mode.draft.backward] + mode.draft.text, "")
        runs = fit(mode.text.runs(row), width)
        search = mode.draft or mode.search
        if search and search.text:
            cells = mode.text.cells(row)
            for start, end in mode.text.matches(search.text, range(row, row + 1)):
                stop = end.column + 1 + is_right_half(cells, end.column + 1)
                runs = _restyled(runs, start.column, stop, self._style(self.theme.warning, REVERSE))
        if (selection := mode.selection) and selection[0].row <= row <= selection[1].row:
            (first, left), (last, right) = selection
            left = left if mode.shape == "block" or row == first else 0
            right = right + 1 if mode.shape == "block" or row == last else width
            cells = mode.text.cells(row)
            left, right = left - is_right_half(cells, left), right + is_right_half(cells, right)
            runs = _restyled(runs, left, right, self._style(self.theme.primary, REVERSE))
        if y == 0 and (mode.keyboard or not mode.at_bottom):
            position = f"{mode.text.top - mode.top}/{mode.text.top - mode.text.first}"
            if mode.text.overtaken and mode.top == mode.text.first:
                position = "new output pushed out the rest"
            badge = label_runs(f" {mode.notice or position} ", self._style(self.theme.warning, REVERSE))
            runs = cut(runs, 0, width - width_of(badge)) + badge
        return runs

    def _header(self, pane_id: str, width: int) -> list[Run]:
        pane, view = self.panes[pane_id], self.views.get(pane_id)
        theme = self.theme
        focused = pane_id == self.state["pane"]
        rule = self._style(theme.primary if focused else theme.border)
        line = "━" if focused else "─"
        name_style = self._style(theme.primary, BOLD) if focused else self._style(theme.muted)
        runs = label_runs(shorten(pane["name"], width), name_style)
        if width_of(runs) + 3 <= width:
            runs = [(line + " ", rule, 2, False), *runs, blank(1)]
            detail = exit_note(pane) or (view.frame["title"].strip() if view else "")
            if detail and (room := width - width_of(runs) - 3) >= 4:
                runs += label_runs(f" {shorten(detail, room)} ", self._style(theme.muted))
        spare = width - width_of(runs)
        return fit([*runs, (line * spare, rule, spare, False)] if spare > 0 else runs, width)

    def _joint(self, divider: DividerState, y: int) -> Run:
        x, top = divider["box"][:2]
        headers = [p["box"] for p in self.state["placements"] if p["box"][1] - 1 == y]
        sides = any(box[0] + box[2] == x for box in headers), any(box[0] == x + 1 for box in headers)
        return ("┬" if y == top else _JOINTS[sides], self._style(self.theme.border), 1, False)


def exit_note(pane: PaneState) -> str:
    if pane["paused"] and pane["exit_code"] is None:
        return "did not start" if pane["state"] == "error" else "paused"
    return "" if pane["alive"] else exited(pane["exit_code"])


def _crosses(divider: DividerState, y: int) -> bool:
    return divider["vertical"] and divider["box"][1] <= y < divider["box"][1] + divider["box"][3]


def _restyled(runs: list[Run], start: int, end: int, style: str) -> list[Run]:
    middle = [(text, style, cells, cluster) for text, _, cells, cluster in cut(runs, start, end)]
    return cut(runs, 0, start) + middle + cut(runs, end, width_of(runs))
