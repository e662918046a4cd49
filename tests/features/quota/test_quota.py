"""`zerotui quota`, its screen and its warnings."""

import json
import time
from datetime import datetime

import pytest

from tests.support import fakes, usage_records
from tests.support.quota_records import codex_window, put_codex_windows, status_line
from tests.support.waiting import until_equal
from tests.support.wall_clock import WallClock

SOON = int(time.time()) + 3 * 3600
LATER = SOON + 3 * 86_400


def hand_over(home, agent, **arguments):
    """Have a fake agent send a status line's input."""
    path = home.root / "status.json"
    path.write_text(json.dumps(status_line(**arguments)))
    assert "hookSpecificOutput" not in agent.sh(f"zerotui hook < {path}")


def end_turn_with(home, agent, tokens):
    usage_records.fill_context(home.root, agent.starts()[0]["session"], tokens)
    home.run("ask", agent.name, "say ok")


def windows(home):
    def moment(text):
        return text and datetime.fromisoformat(text).timestamp()

    return [
        (row["account"], row["window_minutes"], row["used_percent"], moment(row["resets_at"]))
        for row in home.json("quota")
    ]


def next_warning(events):
    event = events.next_event("meter-near-end")
    return event["name"], event["window_minutes"], event["used_percent"]


def test_codexs_windows_are_found_with_no_codex_running(home):
    assert home.json("quota") == []
    assert "no quota is on record" in home.run("quota")
    home.reconfigure('[cli.work]\ncommand = "codex"\nenv.CODEX_HOME = "~/.codex-work"')
    put_codex_windows(home.root / ".codex", codex_window(10_080, 17, LATER), codex_window(300, 99.7, SOON))
    put_codex_windows(home.root / ".codex-work", codex_window(43_200, 5, None))
    assert windows(home) == [
        ("codex", 300, 99.7, SOON),
        ("codex", 10_080, 17, LATER),
        ("codex (~/.codex-work)", 43_200, 5, None),
    ]
    assert {row["agent"] for row in home.json("quota")} == {"codex"}
    assert home.run("quota").split("\n")[1].split()[:7] == ["codex", "5h", "▲", "99%", "resets", "in", "3h"]


def test_a_status_line_gives_windows_that_outlast_a_crash_and_end_at_their_reset(home):
    clock = WallClock(home)
    agent = fakes.start(home, "api")
    assert windows(home) == [("claude", None, None, None)]
    assert "unknown" in home.run("quota")
    usage_records.fill_context(home.root, agent.starts()[0]["session"], 50_000)
    hand_over(home, agent, five_hour=(42, SOON), seven_day=(17, LATER))
    assert "50,000 of 200,000 tokens" in home.run("quota")
    home.crash()
    assert windows(home) == [("claude", 300, 42, SOON), ("claude", 10_080, 17, LATER)]
    clock.set_ahead(4 * 3600)
    assert windows(home) == [("claude", 300, None, None), ("claude", 10_080, 17, LATER)]


@pytest.mark.parametrize(("used", "notes"), [(42, ["stopped:", "resets"]), (100, ["resets", "resets"])])
def test_a_limit_is_told_once_unless_a_full_window_explains_it(used, notes, home):
    agent = fakes.start(home, "api")
    hand_over(home, agent, five_hour=(used, SOON), seven_day=(17, LATER))
    home.run("send", "api", "limit 7200")
    agent.becomes("limited")
    assert [line.split("%")[1].split()[0] for line in home.run("quota").split("\n")[1:3]] == notes


def test_each_account_has_its_own_windows_and_agents(home):
    fakes.start(home, "first")
    fakes.start(home, "second")
    home.env["CLAUDE_CONFIG_DIR"] = str(home.root / ".claude-work")
    work = fakes.start(home, "work")
    hand_over(home, work, five_hour=(42, SOON))
    rows = [(r["account"], r["used_percent"], [p["name"] for p in r["panes"]]) for r in home.json("quota")]
    assert rows == [("claude", None, ["first", "second"]), ("claude (~/.claude-work)", 42, ["work"])]


def test_a_status_line_from_outside_any_agent_is_passed_over(home):
    home.run("hook", json.dumps(status_line(five_hour=(100, SOON))))
    assert home.json("quota") == []


@pytest.mark.long
def test_each_window_and_context_is_warned_of_once_with_nobody_asking(home):
    agent = fakes.start(home, "api", "reporting", "--window", 1000)
    with home.listen() as events:
        hand_over(home, agent, size=1000, five_hour=(80, SOON), seven_day=(79, LATER))
        assert next_warning(events) == ("claude", 300, 80)
        hand_over(home, agent, size=1000, five_hour=(90, SOON), seven_day=(79, LATER))
        end_turn_with(home, agent, 850)
        assert next_warning(events) == ("api", None, 85)
    home.run("server", "restart")
    with home.listen() as events:
        end_turn_with(home, agent, 900)
        hand_over(home, agent, size=1000, five_hour=(95, SOON), seven_day=(81, LATER))
        assert next_warning(events) == ("claude", 10_080, 81)


@pytest.mark.long
def test_a_window_is_warned_of_again_after_its_reset_and_a_context_after_a_cut(home):
    clock = WallClock(home)
    agent = fakes.start(home, "api", "reporting", "--window", 1000)
    with home.listen() as events:
        end_turn_with(home, agent, 850)
        assert next_warning(events) == ("api", None, 85)
        end_turn_with(home, agent, 100)
        until_equal(lambda: events.next_event("meters-changed")["name"], "")
        end_turn_with(home, agent, 900)
        assert next_warning(events) == ("api", None, 90)
        hand_over(home, agent, size=1000, five_hour=(85, SOON))
        assert next_warning(events) == ("claude", 300, 85)
        clock.set_ahead(4 * 3600)
        hand_over(home, agent, size=1000, five_hour=(86, SOON + 5 * 3600))
        assert next_warning(events) == ("claude", 300, 86)


@pytest.mark.long
def test_the_ui_warns_and_keeps_a_sign_that_leads_to_the_meters(home, attach):
    agent = fakes.start(home, "[b]api")
    home.shell("sh")
    home.run("focus", "sh")
    ui = attach()
    hand_over(home, agent, five_hour=(86, SOON), seven_day=(17, LATER))
    ui.see("claude has used 86% of its 5h limit")
    ui.see("▲ claude 5h 86%")
    home.run("config", "set", "quota_warning_percent", "0")
    ui.miss("▲ claude 5h 86%")
    home.run("config", "set", "quota_warning_percent", "85")
    ui.click(*ui.see("▲ claude 5h 86%"))
    ui.see("resets in 3h")
    ui.see("└ [b]api")
    ui.type("q")
    home.run("close", "[b]api")
    ui.miss("▲ claude 5h 86%")


@pytest.mark.long
@pytest.mark.parametrize("size", [(80, 24), (45, 25)])
def test_the_screen_shows_every_meter_whole_on_a_key_bound_to_context(home, attach, size):
    home.configure('[keys]\ncontext = ["y"]')
    put_codex_windows(home.root / ".codex", codex_window(300, 100, 1000), codex_window(10_080, 100, LATER))
    agent = fakes.start(home, "api")
    fakes.start(home, "docs")
    home.shell("sh")
    home.run("focus", "sh")
    usage_records.fill_context(home.root, agent.starts()[0]["session"], 82_000)
    ui = attach("$", size)
    hand_over(home, agent, five_hour=(86, SOON), seven_day=(17, LATER))
    ui.see("5h 86%")
    ui.command("y")
    for text in ("▲ 86%  ██", "17%  █", "41%  ██", "✗ 100%  ██", "unknown", "claude, 5h: resets in 3h"):
        ui.see(text)
