"""This module declares the plugins feature."""

from zerotui.core.features import Action, Feature

FEATURE = Feature(order=90, actions=(Action("plugins", "Plugins", ("U",), "ui:PluginList"),))
