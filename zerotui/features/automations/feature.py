"""This module declares the automations feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    order=40,
    actions=(Action("automations", "Automations", ("@",), "ui:AutomationList"),),
    notices={"automation-tried": "ui:announce_failure"},
)
