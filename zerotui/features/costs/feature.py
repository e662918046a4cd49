"""This module declares the costs feature."""

from zerotui.runtime.features import Action, Autostart, Feature

FEATURE = Feature(
    order=50,
    commands={
        "cost": "Add up what the agent CLIs and the assistant have used, and set prices.",
        "context": "",
    },
    settings=("settings:BudgetSettings",),
    autostart=(Autostart("budget:Budget", settings=("monthly_cap_usd",)),),
    overview=("Their work", "cost context", "Dollars; how full each is"),
    actions=(
        Action("cost", "Cost", ("$",), "ui.report:CostScreen"),
        Action("context", "Context: how full each agent is", (), "ui.context_usage:ContextUsageList"),
    ),
    events={"budget-changed": "ui.budget_sign:BudgetSign.take"},
    setting_entries={"prices": "cost prices"},
)
