import json
from contextlib import closing
from datetime import datetime

import apsw
import pytest

from tests.support import fakes
from tests.support.endpoint import says
from tests.support.waiting import until, until_equal
from tests.support.wall_clock import DAY, WallClock
from zerotui.errors import UsageError
from zerotui.features.automations.schedule import parse, zone_named


@pytest.mark.parametrize(
    ("text", "zone", "now", "firings"),
    [
        ("every 30m", "UTC", "2026-01-01T10:07Z", ["01-01T10:37", "01-01T11:07"]),
        ("Every 1 hour 30 min", "UTC", "2026-01-01T10:00Z", ["01-01T11:30"]),
        ("hourly", "Asia/Kolkata", "2026-01-01T10:00Z", ["01-01T16:00", "01-01T17:00"]),
        ("daily 09:00", "Asia/Seoul", "2026-01-01T00:00Z", ["01-02T09:00", "01-03T09:00"]),
        ("every day at 12am", "UTC", "2026-01-01T10:00Z", ["01-02T00:00"]),
        ("weekdays 5:30pm", "UTC", "2026-01-02T18:00Z", ["01-05T17:30"]),
        ("*/20 9 * * MON", "UTC", "2026-01-05T09:30Z", ["01-05T09:40", "01-12T09:00"]),
        # The night on which there is no 02:30, and the one with two of 01:30.
        ("daily 02:30", "America/New_York", "2026-03-07T12:00Z", ["03-08T03:00", "03-09T02:30"]),
        ("daily 01:30", "America/New_York", "2026-10-31T12:00Z", ["11-01T01:30", "11-02T01:30"]),
        ("daily 01:30", "America/New_York", "2026-11-01T06:10Z", ["11-02T01:30"]),
    ],
)
def test_a_schedule_fires_at_the_times_that_it_names(text, zone, now, firings):
    schedule, start = parse(text, zone), datetime.fromisoformat(now).timestamp()
    moment = start
    assert [schedule.show(moment := schedule.after(moment, start))[5:16] for _ in firings] == firings


@pytest.mark.parametrize(
    "text", ["", "often", "every 0m", "every 5", "daily 24:00", "61 * * * *", "0 0 30 2 *", "* * * * * *"]
)
def test_a_text_that_is_no_schedule_is_refused(text):
    with pytest.raises(UsageError):
        parse(text, "UTC")


def test_a_zone_is_found_by_a_loose_name_or_suggested():
    assert zone_named("america/new york", {}) == "America/New_York"
    assert zone_named(None, {"TZ": ":Asia/Seoul"}) == "Asia/Seoul"
    with pytest.raises(UsageError, match="Asia/Seoul"):
        zone_named("Seoul", {})


def firings(home):
    return [each["firings"] for each in home.json("automation", "ls")]


@pytest.mark.long
def test_all_that_was_missed_while_down_fires_once(home, endpoint):
    agent = fakes.start(home, "coder")
    home.run("automation", "create", "every 30m", "coder", "say ping", "--tz", "Asia/Seoul")
    home.run("automation", "create", "hourly", "ai", "how are things?", "--name", "status")
    home.run("automation", "pause", home.run("automation", "create", "every 1h", "coder", "say never"))
    assert home.json("automation", "due") == []
    assert len(home.json("automation", "due", "--within", "1h")) == 2
    endpoint.will(says("All quiet."))

    def let_three_days_pass():
        with closing(apsw.Connection(str(home.state / "zerotui.db"))) as database:
            for number, body in database.execute("SELECT * FROM automations").fetchall():
                stored = json.loads(body)
                stored |= {name: stored[name] - 3 * 86_400 for name in ("created", "due")}
                database.execute(
                    "UPDATE automations SET body = ? WHERE number = ?", (json.dumps(stored), number)
                )

    home.crash(meanwhile=let_three_days_pass)
    until_equal(agent.prompts, ["say ping"])
    until(lambda: "how are things?" in json.dumps(endpoint.requests))
    home.run("server", "restart")
    assert home.run("ask", "coder", "say done") == "done"
    assert (agent.prompts(), firings(home)) == (["say ping", "say done"], [1, 1, 0])
    first = home.json("automation", "ls")[0]
    assert (first["next"][-6:], 0 < first["seconds"] <= 1800) == ("+09:00", True)


@pytest.mark.long
def test_after_sleep_the_clock_counts_and_not_the_timer(home):
    home.set_deadlines(clock_check=0.1)
    clock = WallClock(home)
    typed = home.logger("program")
    home.run("automation", "create", "daily 09:00", "program", "wake up")
    clock.set_ahead(3 * DAY)
    typed.expect(b"wake up\r")
    assert (firings(home), home.json("automation", "due")) == ([1], [])


@pytest.mark.long
@pytest.mark.parametrize(("schedule", "seconds"), [("every 2s", 2), ("hourly", 3600)])
def test_a_clock_that_is_set_ahead_and_back_does_not_stall_it(schedule, seconds, home):
    home.set_deadlines(clock_check=0.1)
    clock = WallClock(home)
    home.logger("program")
    clock.set_ahead(3 * DAY)
    home.run("automation", "create", schedule, "program", "tick")
    home.run("automation", "run", "a1")
    clock.set_ahead(0)
    until(lambda: home.json("automation", "ls")[0]["seconds"] <= seconds)
    if seconds == 2:
        (before,) = firings(home)
        until(lambda: firings(home)[0] > before)


@pytest.mark.long
def test_prompts_neither_pile_up_nor_reach_a_shell(home):
    program, agent = fakes.install_as_claude(home), fakes.Fake(home, "sh")
    home.shell("sh")
    home.run("send", "sh", f"{program} --report --log {agent.log}")
    until_equal(lambda: home.pane("sh")["agent"], "claude")
    gate = agent.stall()
    home.run("automation", "create", "every 1s", "sh", "touch oops")

    def reasons():
        return [each["reason"] for each in home.json("automation", "due")]

    until_equal(reasons, ["it is busy, and the last prompt is still queued"])
    assert len(home.json("queue", "ls")) == 1
    home.run("automation", "pause", "a1")
    gate.touch()
    home.run("send", "sh", "/quit", "--wait")
    until_equal(lambda: home.pane("sh")["agent"], None)
    home.run("automation", "resume", "a1")
    until_equal(reasons, ["its pane no longer holds an agent"])
    assert "no longer holds" in home.fails(1, "automation", "run", "a1")
    assert not (home.folder / "oops").exists()
    home.run("automation", "rm", "a1")
    assert firings(home) == []
