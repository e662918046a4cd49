"""These tests show that the UI takes its features from their folders, and from nowhere else."""

import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.outer_terminal import Outer
from zerotui.config.keymap import ACTIONS
from zerotui.runtime.features import installed_features, load
from zerotui.ui.events import kinds_taken_by

DECLARATION = """
from zerotui.runtime.features import Action, Feature

FEATURE = Feature(actions=(Action("census", "Count the panes", ("y",), "ui:Census", hint="census"),))
"""
SCREEN = """
from zerotui.mux.schema import LIST_PANES
from zerotui.ui.screens.table_screen import Row, TableScreen

class Census(TableScreen):
    heading = "Census"

    async def load(self):
        return [Row(pane["id"], [f"counted {pane['name']}"], pane) for pane in await self.call(LIST_PANES)]
"""
SHIFT_TAB = "\x1b[Z"


@pytest.fixture
def outer(home):
    """Attach a UI whose only feature is a new one."""
    folder = home.root / "features" / "census"
    folder.mkdir(parents=True)
    (folder / "feature.py").write_text(DECLARATION)
    (folder / "ui.py").write_text(SCREEN)
    start = f"import zerotui.features as f; f.__path__[:] = [{str(folder.parent)!r}]; import zerotui.__main__"
    home.logger("pane")
    with closing(Outer(home, argv=[sys.executable, "-P", "-c", start])) as attached:
        attached.see("logging")
        yield attached


def test_a_folder_adds_a_key_and_a_screen(outer):
    outer.command("")
    outer.see("y census")
    outer.type("y")
    outer.see("counted pane")


def test_a_feature_that_is_gone_leaves_no_key_tab_or_mode(outer):
    outer.command("M")  # which would open the Music tab
    outer.command("a")
    outer.see("─ Bot ─ Output ─ Log ──")
    outer.type(SHIFT_TAB)
    outer.see("moves on to CHT")
    outer.type(SHIFT_TAB)
    outer.see("CHT  → pane")


def named_by(reference):
    module, _, name = reference.partition(":")
    owner, _, method = name.partition(".")
    found = load(f"{module}:{owner}")
    return getattr(found, method) if method else found


def test_every_declared_reference_names_something():
    references = [action.handler for action in ACTIONS]
    for each in installed_features():
        for table in (each.events, each.notices, each.dock_tabs, each.dock_modes, each.inbox_keys):
            references += map(each.locate, table.values())
        if each.dock_escape:
            references.append(each.locate(each.dock_escape))
    for reference in references:
        assert callable(named_by(reference)), reference


def test_every_handler_takes_the_event_that_it_is_declared_for():
    for each in installed_features():
        for name, reference in (*each.events.items(), *each.notices.items()):
            kinds = kinds_taken_by(named_by(each.locate(reference)))
            assert name in [kind.name_on_wire() for kind in kinds], reference


def test_the_app_loads_only_the_features_declarations():
    code = "import sys, zerotui.ui.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()
    within = [name for name in loaded if name.startswith("zerotui.features.") and name.count(".") > 2]
    assert {name.rpartition(".")[2] for name in within} == {"feature"}
