"""These tests drive the cost report and the budget sign through the real UI."""

from datetime import UTC, datetime

import pytest

from tests.support import fakes, usage_records

pytestmark = pytest.mark.long

ESC = "\x1b[27u"


def test_the_cap_turns_the_bar_amber_and_then_red(home, attach):
    def spend(name, model):
        line = usage_records.claude_reply(name, datetime.now(UTC).isoformat(), model, output_tokens=10**6)
        usage_records.put(home.root / usage_records.PLACES["claude"], line)

    def bar(text):
        x, y = ui.see(text)
        return ui.styles()[y][x - 12].bg, ui.styles()[y][x].fg

    spend(1, "claude-opus-5-6")
    spend(2, "mystery")
    agent, ui = fakes.start(home, "coder"), attach("Type a prompt", (130, 30))
    ui.command("$")
    ui.see("No price for mystery")
    ui.type("c30\r")
    calm = bar("$20.00+/$30")
    ui.type("\tj\r1 5\r")
    amber = bar("▲ $25.00/$30")
    ui.type(ESC)
    spend(3, "mystery")
    agent.sh("true")
    red = bar("✗ $30.00/$30")
    assert all(len(set(colors)) == 3 for colors in zip(calm, amber, red, strict=True))
    ui.click(*ui.see("$30.00"))
    ui.see("100% of the month")
