"""Recordings of the real CLIs at a limit get their state and their reset, at any width."""

import json
import shlex
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from tests.support import needs
from tests.support.waiting import until_equal
from zerotui.agents.detection.screen_rules import ScreenReading, ScreenText
from zerotui.agents.limits.reset_times import reset_time_in
from zerotui.agents.limits.signs import sign_in
from zerotui.agents.profile_loader import load_profiles
from zerotui.terminal.emulator import Emulator

PROFILES, _ = load_profiles(Path("no-such-folder"))
KINDS = ["claude", "codex", "gemini", "opencode"]


def own_recordings(kind: str) -> list[dict]:
    lines = Path(__file__).with_name("recordings").joinpath(f"{kind}.jsonl").read_text().splitlines()
    return list(map(json.loads, lines))


def replay(home, name: str, case: dict, file: Path) -> None:
    # The change of folder shows that all of it has been read.
    script = f"stty raw -echo; cat {shlex.quote(str(file))}; printf '\\e]7;file:///\\a'; exec cat >/dev/null"
    home.script(name, script, "--agent", case["agent"], "--size", f"{case['cols']}x{case['rows']}")


def states(home) -> dict[str, str]:
    return {
        pane["name"]: pane["state"].replace("done", "idle") for pane in home.json("ls") if pane["cwd"] == "/"
    }


def test_the_shared_recordings_are_limited_and_in_the_inbox(home):
    paths = sorted(needs.shared("agent-clis/limited").glob("*.json"))
    for path in paths:
        replay(home, path.stem, json.loads(path.read_text()), path.with_suffix(".bytes"))
    until_equal(lambda: states(home), {path.stem: "limited" for path in paths})
    assert {(item["name"], item["kind"]) for item in home.json("inbox")} == {
        (p.stem, "limited") for p in paths
    }
    # Claude Code tells the user of an API key no time.
    assert [pane["name"] for pane in home.json("ls") if not pane["resets_at"]] == ["claude-limited-1"]


@pytest.mark.parametrize("kind", KINDS)
def test_limits_are_told_from_throttling_spent_credit_and_quotations(kind, home):
    # opencode draws an error as it does a prompt, so only its database tells of spent credit.
    cases = [case for case in own_recordings(kind) if (kind, case["state"]) != ("opencode", "credit")]
    assert {case["cols"] for case in cases if case["state"] == "limited"} >= {40, 50, 60, 80, 120, 200}
    for case in cases:
        (file := home.root / case["name"]).write_text(case["bytes"], newline="")
        replay(home, case["name"], case, file)
    until_equal(
        lambda: states(home), {case["name"]: case["state"].replace("credit", "error") for case in cases}
    )
    out_of_credit = {item["name"] for item in home.json("inbox") if "out of credit" in item["summary"]}
    assert out_of_credit == {case["name"] for case in cases if case["state"] == "credit"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_reset_that_is_read_from_a_screen_is_the_true_one(kind):
    read = {}
    for case in (each for each in own_recordings(kind) if each["state"] == "limited"):
        emulator = Emulator(case["cols"], case["rows"])
        emulator.feed(case["bytes"].encode())
        message = ScreenReading(ScreenText(emulator), PROFILES[kind]).message
        if sign_in(message, PROFILES[kind].limit) and (
            reset := reset_time_in(message, case["recorded"], UTC)
        ):
            read[case["name"]] = round(reset.at - case["resets_at"])
    assert len(read) >= 4
    assert {name: error for name, error in read.items() if abs(error) > 90} == {}


NOW = datetime(2027, 1, 2, 22, 30, 20, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("or try again at 11:05 PM.", "2027-01-02T23:05:00"),
        ("or try ag\nain at 7:22\n AM.", "2027-01-03T07:22:00"),
        ("try again at 12:10 AM", "2027-01-03T00:10:00"),
        ("try again at 10:30 PM.", "2027-01-02T22:30:00"),  # shown again after a try in that very minute
        ("try again at Jan 4th, 2027 12:55 PM.", "2027-01-04T12:55:00"),
        ("limit · resets 8am (Asia/Seoul)", "2027-01-02T23:00:00"),
        ("limit · resets Jan 4, 11:44pm (UTC)", "2027-01-04T23:44:00"),
        ("limit · resets Jan 4 at 9am (No/Where)", "2027-01-04T09:00:00"),
        ("Access resets at 7:22 AM UTC.", "2027-01-03T07:22:00"),
        ("resets at 23:15", "2027-01-02T23:15:00"),
        ("[retrying in 1h 59m attempt #1]", "2027-01-03T00:29:20"),
        ("retrying in 57s (10:31pm) · attempt 1/10", "2027-01-02T22:31:17"),
        ("It will reset in 2 days, 3 hours.", "2027-01-05T01:30:20"),
        ("Please try again later.", None),
        ("try again in 4", None),
        ("try again in 250ms", None),
        ("try again at 31:70", None),
        ("try again at Feb 30th, 2027 1:00 PM", None),
        ("retry in 9999999 days", None),
    ],
)
def test_reset_times_are_read(text, expected):
    reset = reset_time_in(text, NOW.timestamp(), UTC)
    assert (reset and datetime.fromtimestamp(reset.at, UTC).isoformat()[:19]) == expected


def test_a_time_of_day_is_in_the_clis_own_zone_across_new_year():
    now = datetime(2026, 12, 31, 14, 0, tzinfo=UTC).timestamp()
    for text in ("try again at 1:00 AM", "resets Jan 1, 1am"):
        assert reset_time_in(text, now, ZoneInfo("Asia/Seoul")).at == now + 2 * 3600


@pytest.mark.parametrize(
    "activity",
    ["Adding retrying for rate limit errors… (12s)", "Testing…\r\n  ⎿  ☐ Stop retrying at a rate limit"],
)
def test_what_claude_code_works_on_is_no_countdown(activity):
    emulator = Emulator(100, 30)
    emulator.feed(f"✻ {activity}\r\n\r\n{'─' * 100}\r\n❯ \r\n{'─' * 100}\r\n  esc to interrupt".encode())
    reading = ScreenReading(ScreenText(emulator), PROFILES["claude"])
    assert (reading.state, reading.message) == ("working", "")


def test_the_folder_in_opencodes_footer_is_no_countdown():
    (case,) = (each for each in own_recordings("opencode") if each["name"] == "opencode-quote-100")
    emulator = Emulator(case["cols"], case["rows"])
    emulator.feed(case["bytes"].encode())
    footer = ScreenText(emulator).text.count("\n") + 1
    emulator.feed(f"\x1b7\x1b[{footer};4H/tmp/retrying-rate-limits\x1b8".encode())
    assert ScreenReading(ScreenText(emulator), PROFILES["opencode"]).state == "idle"
