"""This module declares the memory feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    actions=(Action("memory", "Memory", ("k",), "ui:MemoryList", "Agents"),),
    inbox_keys={"memory": "ui:inbox_keys"},
)
