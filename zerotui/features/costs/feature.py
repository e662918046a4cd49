"""This module declares the costs feature."""

from zerotui.runtime.features import Action, Autostart, Feature

# Transcripts are read again, which corrects their rows, and Codex's known folders may hold compressed ones.
_READ_AGAIN = """
    DELETE FROM usage_files WHERE place ->> 'offset' IS NOT NULL;
    UPDATE documents SET body = (
        SELECT json_group_array(
            json(iif(value ->> 0 = 'codex', json_set(value, '$[2]', '**/*.jsonl*'), value))
        ) FROM json_each(body)
    ) WHERE name = 'usage places';
"""

FEATURE = Feature(
    order=50,
    commands={
        "cost": "Add up what the agent CLIs and the assistant have used, and set prices.",
        "context": "",
    },
    settings=("settings:BudgetSettings",),
    migrations=(_READ_AGAIN,),
    autostart=(Autostart("budget:Budget", settings=("monthly_cap_usd",)),),
    overview=("Their work", "cost context", "Dollars; how full each is"),
    actions=(Action("cost", "Cost", ("$",), "ui.report:CostScreen"),),
    events={"budget-changed": "ui.budget_sign:BudgetSign.take"},
    setting_entries={"prices": "cost prices"},
)
