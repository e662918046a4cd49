"""This module declares the task graphs feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    order=30,
    actions=(Action("graphs", "Task graphs", ("O",), "ui:GraphList"),),
    notices={"graph-changed": "ui:announce_end"},
)
