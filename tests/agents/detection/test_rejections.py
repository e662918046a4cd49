"""A screen tells that a hook of the user's has blocked the latest prompt, and not an earlier one."""

from pathlib import Path

import pytest

from zerotui.agents.detection.screen_rules import ScreenReading, ScreenText
from zerotui.agents.profile_loader import load_profiles
from zerotui.terminal.emulator import Emulator

PROFILES, _ = load_profiles(Path("no-such-folder"))
REASON = "Agent execution blocked: Not that word"
HINT = " " * 40 + "? for shortcuts"
HINT_OVER_A_HOOK = "? for shortcutsks: a-hook-with-a-very-long-command-line"


def gemini(*entries: str, hint: str = HINT) -> ScreenReading:
    emulator = Emulator(60, 24)
    rows = [*entries, hint, "─" * 60, " Shift+Tab to accept edits", " >   Type your message"]
    emulator.feed("\r\n".join(rows).encode())
    return ScreenReading(ScreenText(emulator), PROFILES["gemini"])


def blocked(prompt: str) -> list[str]:
    return [f" > {prompt}", "", f"⚠  {REASON}", ""]


@pytest.mark.parametrize("hint", [HINT, HINT_OVER_A_HOOK])
def test_a_rejection_and_an_error_are_read_whatever_the_status_row_holds(hint):
    assert gemini(*blocked("one"), hint=hint).rejection_since(gemini()) == REASON
    assert gemini("✕ It broke", "", hint=hint).state == "error"


def test_only_a_new_rejection_counts():
    before = gemini("older", *blocked("one"), hint=HINT_OVER_A_HOOK)
    assert gemini("older", *blocked("one")).rejection_since(before) == ""
    assert gemini(*blocked("one")).rejection_since(before) == ""  # it has scrolled
    assert gemini("older", *blocked("one"), *blocked("one")).rejection_since(before) == REASON
