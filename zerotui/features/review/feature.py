"""This module declares the review feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    order=20,
    actions=(Action("review", "Review the diff", ("D",), "ui.screen:ReviewScreen", hint="review"),),
)
