"""These tests cover the scene, without an app."""

from rich.cells import cell_len

from zerotui.config.themes import Theme
from zerotui.protocol.text_runs import text_of, width_of
from zerotui.protocol.wire import EMPTY_STATE, PaneState, Placement
from zerotui.ui.panes.scene import Scene


def test_a_wide_name_is_whole_when_it_fits_and_else_cut_by_cells():
    name = "빌드 확인 작업"
    pane = PaneState(id="z1", name=name, running="", alive=True, paused=False, exit_code=None, bell=False)
    tab = {"id": "t1", "panes": [pane], "active": "z1", "zoomed": False}
    workspace = {"id": "w1", "name": "w", "folder": "/", "tabs": [tab]}
    for width in range(30, 4, -1):
        scene, placement = Scene(Theme("plain")), Placement(pane="z1", box=(0, 1, width, 3), header=True)
        scene.set_state({**EMPTY_STATE, "workspaces": [workspace], "placements": [placement]})
        header = scene.row(0, width)
        assert width_of(header) == cell_len(text_of(header)) == width
        shown = text_of(header).strip("─ ")
        if width >= cell_len(name):
            assert shown == name
        else:
            assert shown.endswith("…")
            assert name.startswith(shown[:-1])
            assert cell_len(shown) >= width - 2
