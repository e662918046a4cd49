"""This module declares the music feature."""

from zerotui.runtime.features import Action, EngineChoice, Feature

_EVENTS = ("music-changed", "music-spectrum", "music-heard")
FEATURE = Feature(
    order=120,
    commands={"music": "Name what is playing, or what is in a file."},
    settings=("settings:MusicSettings",),
    engines=(EngineChoice("sounds", "music_classifier", "music_model", ("ast", "yamnet")),),
    overview=("Beyond the terminal", "music", "What is playing"),
    actions=(Action("music", "Music and spectrum", ("M",), "ui.dock_tab:MusicView.open", "Voice"),),
    events=dict.fromkeys(_EVENTS, "ui.dock_tab:MusicView.take"),
    dock_tabs={"music": "ui.dock_tab:MusicView"},
)
