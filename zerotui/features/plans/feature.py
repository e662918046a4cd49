"""This module declares the plans feature."""

from zerotui.runtime.features import Action, Autostart, Feature

FEATURE = Feature(
    order=70,
    commands={"plan": "Change files exactly as you have approved, and take it back."},
    settings=("settings:PlanSettings",),
    autostart=(Autostart("service:PlanService", files=("plans.db",)),),
    overview=("The assistant", "plan", "File changes that you can undo"),
    actions=(
        Action("plans", "Plans and undo", ("P",), "ui:PlanList"),
        Action("photos", "Organise photos", (), "ui:organise_photos"),
    ),
    notices={"plan-changed": "ui:announce_end"},
)
