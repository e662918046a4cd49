"""These tests show that the UI takes its features from their folders, and from nowhere else."""

import sys

from tests.support import patches
from zerotui.config.keymap import ACTIONS
from zerotui.protocol.events import LiveEvent, UiEvent
from zerotui.runtime.features import installed_features, load
from zerotui.ui.events import kinds_taken_by

SHIFT_TAB = "\x1b[Z"


def test_a_feature_that_is_gone_leaves_no_key_tab_or_mode(home, attach):
    (no_features := home.root / "features").mkdir()
    home.inject(patches.hide_features, no_features, into="zerotui")
    home.logger("pane")
    outer = attach("logging", argv=[sys.executable, "-P", "-m", "zerotui"])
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


def test_every_handler_takes_only_events_that_the_server_sends_to_a_ui():
    for each in installed_features():
        for reference in (*each.events.values(), *each.notices.values()):
            for kind in kinds_taken_by(named_by(each.locate(reference))):
                assert issubclass(kind, UiEvent | LiveEvent), reference
