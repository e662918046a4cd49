"""This module declares the automations feature."""

from zerotui.runtime.features import Action, Autostart, Feature

FEATURE = Feature(
    needs=("assistant",),
    order=40,
    commands={"automation": "Prompt a pane or the assistant on a schedule."},
    autostart=(Autostart("service:AutomationScheduler", query="SELECT 1 FROM automations"),),
    overview=("Their work", "automation", "Prompt on a schedule"),
    actions=(Action("automations", "Automations", ("@",), "ui:AutomationList"),),
    notices={"automation-tried": "ui:announce_failure"},
)
