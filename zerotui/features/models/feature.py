"""This module declares the models feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(order=100, actions=(Action("models", "Models", (), "ui:ModelList"),))
