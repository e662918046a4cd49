"""This module declares the quota feature."""

from zerotui.runtime.features import Action, Autostart, Feature

FEATURE = Feature(
    needs=("costs",),
    order=51,
    commands={"quota": ""},
    settings=("settings:QuotaSettings",),
    autostart=(Autostart("service:Meters", with_agents=True),),
    overview=("Their work", "quota", "How near each account is to its limits"),
    # Users' key bindings know the screen by this id.
    actions=(Action("context", "Quota and context", ("u",), "ui.screen:MeterList"),),
    events={"meters-changed": "ui.warnings:MeterSign.take"},
    notices={"meter-near-end": "ui.warnings:announce"},
)
