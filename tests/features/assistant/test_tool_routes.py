"""These tests cover what a model is told of the panes, and the suite that scores it."""

from collections import Counter

from zerotui.features.assistant import pane_list, tool_families, tool_routes
from zerotui.features.assistant.evals import routing
from zerotui.features.assistant.pane_list import PaneEntry

PANES = [PaneEntry("writer", "z1", "codex", is_agent=True), PaneEntry("web", "z2", "npm", has_focus=True)]


def test_names_are_masked_for_the_choice_of_a_family_and_rule_out_small_talk():
    ask = tool_routes.for_request("Codex한테 show web.py to WEB", PANES, tool_families.kit("work"))
    assert ask.gist == "X한테 show web.py to X"
    assert ask.message.context == "Agents: writer (codex). Programs: web. In focus: web. Named: writer, web."
    assert "chat" not in [family.name for family in ask.families]


def test_a_request_that_names_no_pane_may_be_small_talk():
    ask = tool_routes.for_request("hello", [], tool_families.kit("work"))
    assert "chat" in [family.name for family in ask.families]


def test_of_very_many_panes_the_named_and_the_near_are_kept():
    many = [PaneEntry(f"p{n:03}", f"z{n}", "shell", is_near=n >= 400) for n in range(500)]
    kept = pane_list.shortlist(many, "read P007")
    assert kept == [many[7], *many[400:439]]


def test_the_routing_suite_is_varied_and_apart_from_the_prompt():
    path = routing.SHIPPED
    prompts = path.parent.with_name("prompts.toml").read_text().lower()
    cases = [(case, scene) for scene in routing.load(path).scenes for case in scene.cases]
    for case, scene in cases:
        gist = pane_list.without_names(case.ask, [PaneEntry(pane.name, "", "") for pane in scene.panes])
        assert f'"{gist.lower()}"' not in prompts
    assert len({case.ask for case, _ in cases}) == len(cases)
    counts = Counter((case.language, case.tool) for case, _ in cases)
    assert len(counts) == 2 * len(tool_routes.PANES_KIT.tools)
    assert sum(number for (language, _), number in counts.items() if language == "en") >= 40
