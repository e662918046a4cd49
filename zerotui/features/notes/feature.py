"""This module declares the notes feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    order=60,
    actions=(Action("notes", "Notes", ("N",), "ui.dock_tab:NotesView.open"),),
    events={"note-changed": "ui.dock_tab:NotesView.take"},
    dock_tabs={"notes": "ui.dock_tab:NotesView"},
)
