"""This module declares the review feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    order=20,
    commands={"review": "List the changed files, comment on their lines, and send the comments to an agent."},
    overview=("Their work", "review", "Comment on its diff"),
    actions=(Action("review", "Review the diff", ("D",), "ui.screen:ReviewScreen", hint="review"),),
)
