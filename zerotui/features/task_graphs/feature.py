"""This module declares the task graphs feature."""

from zerotui.core.features import Action, Feature

FEATURE = Feature(
    order=30,
    actions=(Action("graphs", "Task graphs", ("O",), "ui:GraphList"),),
    notices={"graph-changed": "ui:announce_end"},
)
