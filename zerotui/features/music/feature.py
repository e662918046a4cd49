"""This module declares the music feature."""

from zerotui.runtime.features import Action, Feature

_EVENTS = ("music-changed", "music-spectrum", "music-heard")
FEATURE = Feature(
    order=120,
    actions=(Action("music", "Music and spectrum", ("M",), "ui.dock_tab:MusicView.open", "Voice"),),
    events=dict.fromkeys(_EVENTS, "ui.dock_tab:MusicView.take"),
    dock_tabs={"music": "ui.dock_tab:MusicView"},
)
