"""This module declares the plans feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    order=70,
    actions=(
        Action("plans", "Plans and undo", ("P",), "ui:PlanList"),
        Action("photos", "Organise photos", (), "ui:organise_photos"),
    ),
    notices={"plan-changed": "ui:announce_end"},
)
