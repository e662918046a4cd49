"""These tests drive the list of automations through the real UI."""

import pytest

from tests.support import fakes
from tests.support.waiting import until_equal

pytestmark = pytest.mark.long

CLEAR = "\x05\x15"


def test_automations_are_made_run_paused_and_removed(home, attach):
    agent, ui = fakes.start(home, "coder"), attach("Type a prompt")
    ui.command(f"@n\rsay ping\r{CLEAR}daily 25:00\r")
    ui.see("no such time")
    ui.type(f"{CLEAR}every 3d\r")
    ui.see("in 3d")
    ui.type("rp")
    ui.see("paused")
    until_equal(agent.prompts, ["say ping"])
    ui.type("xy")
    ui.see("No automation yet")
