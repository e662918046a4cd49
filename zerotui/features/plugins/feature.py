"""This module declares the plugins feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(order=90, actions=(Action("plugins", "Plugins", ("U",), "ui:PluginList"),))
