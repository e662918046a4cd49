"""This module declares the notes feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    order=60,
    commands={"notes": "List, show and send the workspace's Markdown and Pencil files.", "note": ""},
    overview=("Their work", "notes", "Project Markdown"),
    actions=(Action("notes", "Notes", ("N",), "ui.dock_tab:NotesView.open"),),
    events={"note-changed": "ui.dock_tab:NotesView.take"},
    dock_tabs={"notes": "ui.dock_tab:NotesView"},
)
