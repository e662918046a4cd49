"""This module declares the memory feature."""

from zerotui.core.features import Action, Feature

FEATURE = Feature(
    actions=(Action("memory", "Memory", "Agents", ("k",), "ui:MemoryList"),),
    inbox_keys={"memory": "ui:inbox_keys"},
)
