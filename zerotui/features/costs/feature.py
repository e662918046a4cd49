"""This module declares the costs feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    order=50,
    actions=(
        Action("cost", "Cost", ("$",), "ui.report:CostReport"),
        Action("context", "Context: how full each agent is", (), "ui.context_usage:ContextUsageList"),
    ),
    events={"budget-changed": "ui.budget_sign:BudgetSign.take"},
    setting_entries={"prices": "cost prices"},
)
