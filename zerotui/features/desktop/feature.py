"""This module declares the desktop feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    needs=("plans",),
    order=80,
    verbs=("verbs", "scrap_verbs"),
    commands={
        "os": "Look at desktop windows and, if you allow it, click and type in them.",
        "scrap": "Capture all the text of a pane or a desktop window.",
    },
    overview=("Beyond the terminal", "os scrap", "Desktop windows, text capture"),
    actions=(Action("scrap", "Scrap: capture all text", ("E",), "ui:ScrapScreen"),),
)
