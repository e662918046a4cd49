"""Each recording of a real CLI is read for the state that it ends in, and for what its screen holds."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.waiting import until_equal
from zerotui.agents.detection.screen_rules import ScreenReading, ScreenText
from zerotui.agents.profile_loader import load_profiles
from zerotui.terminal.emulator import Emulator

DRAFTS = ("now fix the failing te", "a draft typed mid-turn")
PROFILES, _ = load_profiles(Path("no-such-folder"))


def recordings() -> dict[str, dict]:
    paths = sorted(needs.shared("agent-clis/recordings").glob("*.json"))
    assert len(paths) >= 42
    return {path.stem: json.loads(path.read_text()) | {"bytes": path.with_suffix(".bytes")} for path in paths}


def read(name: str) -> ScreenReading:
    case = recordings()[name]
    emulator = Emulator(case["cols"], case["rows"])
    emulator.feed(case["bytes"].read_bytes())
    return ScreenReading(ScreenText(emulator), PROFILES[case["agent"]])


def test_every_recording_replayed_in_a_pane_gets_its_state(home):
    cases = recordings()
    for name, case in cases.items():
        # The change of folder shows that all of it has been read.
        replay = f"stty raw -echo; cat {shlex.quote(str(case['bytes']))}; printf '\\e]7;file:///\\a'"
        replay += "; exec cat >/dev/null"
        home.script(name, replay, "--agent", case["agent"], "--size", f"{case['cols']}x{case['rows']}")

    def states() -> dict[str, str]:
        replayed = (pane for pane in home.json("ls") if pane["cwd"] == "/")
        return {pane["name"]: pane["state"].replace("done", "idle") for pane in replayed}

    until_equal(states, {name: case["state"] for name, case in cases.items()})


def test_title_and_screen_alone_give_every_state():
    cases = recordings()
    assert {name: read(name).state for name in cases} == {name: case["state"] for name, case in cases.items()}


def test_drafts_are_told_from_placeholders():
    for name, case in recordings().items():
        box = read(name).box
        assert (box is None) == (case["state"] == "blocked"), name
        shown = (draft for draft in DRAFTS if any(draft in line for line in case["screen"]))
        assert box is None or box.text == next(shown, ""), name


@pytest.mark.parametrize(
    ("name", "command", "selected", "approval"),
    [
        ("claude-blocked-1", "", "No, exit", "Yes, I trust this folder"),
        ("claude-blocked-2", "sleep 6 && touch claude.txt", "Yes", "Yes"),
        ("claude-blocked-5", "", "A First", None),
        ("codex-blocked-2", "sleep 6 && touch codex.txt", "Yes, proceed (y)", "Yes, proceed (y)"),
        ("codex-blocked-4", "", "Review hooks", "Trust all and continue"),
        ("gemini-blocked-1", "", "Trust folder (demo)", "Trust folder (demo)"),
        ("gemini-blocked-2", "sleep 6 && touch gemini.txt", "Allow once", "Allow once"),
        ("opencode-blocked-1", "sleep 6 && touch opencode.txt", "Allow once", "Allow once"),
    ],
)
def test_dialogs_are_read(name, command, selected, approval):
    dialog = read(name).dialog
    assert (dialog.command, dialog.options[dialog.selected]) == (command, selected)
    assert (None if dialog.approval is None else dialog.options[dialog.approval]) == approval
