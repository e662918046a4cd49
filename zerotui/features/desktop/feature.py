"""This module declares the desktop feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(order=80, actions=(Action("scrap", "Scrap: capture all text", ("E",), "ui:ScrapScreen"),))
