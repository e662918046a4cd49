"""Public emulator tests, and recordings of the real agent CLIs, give their screens."""

import json
from pathlib import Path

from tests.support import needs
from zerotui.terminal.emulator import Emulator

# docs/terminal.md explains both.
KNOWN_DIFFERENCES = {"alacritty-deccolm_reset", "xtermjs-t0061-CSI_s"}


def mismatches(folder: Path, chunk: int) -> set[str]:
    wrong = set()
    for path in folder.glob("*.json"):
        case, data = json.loads(path.read_text()), path.with_suffix(".bytes").read_bytes()
        emulator = Emulator(case["cols"], case["rows"])
        for start in range(0, len(data), chunk):
            emulator.feed(data[start : start + chunk])
        if emulator.screen_lines() != [line.rstrip(" ") for line in case["screen"]]:
            wrong.add(path.stem)
    return wrong


def test_terminal_cases_give_their_screens():
    folder = needs.shared("terminal-cases")
    assert len(list(folder.glob("*.json"))) >= 73
    assert mismatches(folder, 1 << 16) == mismatches(folder, 7) == KNOWN_DIFFERENCES


def test_every_agent_recording_gives_its_screen():
    folder = needs.shared("agent-clis/recordings")
    assert len(list(folder.glob("*.json"))) >= 42
    assert mismatches(folder, 1 << 16) == mismatches(folder, 101) == set()
