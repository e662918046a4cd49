"""This module declares the plugins feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    needs=("music", "voice"),
    order=90,
    commands={"plugin": "Install, open and remove pages that use zerotui from the browser."},
    overview=("Beyond the terminal", "plugin", "Browser pages"),
    actions=(Action("plugins", "Plugins", ("U",), "ui:PluginList"),),
)
