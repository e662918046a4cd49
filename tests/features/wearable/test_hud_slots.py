"""Agents and their costs take turns in the HUD's slots."""

import json

from zerotui.features.costs.report import CostLine
from zerotui.features.wearable.hud_slots import SLOTS, HudAgent, HudSlots


def content(line):
    return json.loads(line[2:])


def member(name, state="idle", folder="/work", kind="claude"):
    return HudAgent(name, name, kind, folder, state)


def test_the_most_urgent_agents_get_the_slots_and_the_rest_keep_theirs():
    crew, members = HudSlots(), [member(f"a{n}") for n in range(SLOTS + 1)]
    assert len(crew.changes(members, [])) == 2 * SLOTS
    assert crew.changes(members, []) == []
    members[-1] = member("late", "blocked")
    status, event = map(content, crew.changes(members, []))
    assert (status["session"], status["label"], event["msg"]) == (f"zerotui-{SLOTS - 1}", "late", "needs you")
    assert [content(line).get("msg") for line in crew.changes(members[-1:], [])].count("closed") == SLOTS - 1
    assert [content(line)["label"] for line in crew.reminders()] == ["late"]


def test_each_cost_is_counted_once_and_shared_by_the_agents_in_its_folder():
    def spent(agent, folder, usd):
        tokens = dict.fromkeys(("input", "cached", "cache_write", "output"), 1)
        return CostLine(agent, "opus", folder, "", 1, tokens, usd)

    members = [member("a"), member("b"), member("deep", folder="/work/lib"), member("new", kind="codex")]
    costs = [
        spent("claude", "/work/src", 3),
        spent("claude", "/work/lib", 5),
        spent("claude", "/workshop", 9),
    ]
    lines = list(map(content, HudSlots().changes(members, [*costs, spent("codex", "/work", None)])))
    assert [each["cost_usd"] for each in lines[::2]] == [1.5, 1.5, 5, 0]
    assert [each["msg"] for each in lines[1::2]] == [*["idle $3.00 for 2"] * 2, "idle $5.00", "idle unpriced"]
