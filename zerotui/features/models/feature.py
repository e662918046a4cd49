"""This module declares the models feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    order=100,
    commands={"models": ""},
    overview=("The assistant", "models", "Its models"),
    cli_section="Assistant",
    actions=(Action("models", "Models", (), "ui:ModelList"),),
)
