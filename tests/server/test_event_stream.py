"""``zerotui events`` prints what happens for as long as it runs."""

import json
import os
import signal

from tests.support.waiting import until_equal


def test_events_stream_until_interrupted_and_a_departed_caller_leaves_nothing(home):
    tasks = home.json("status")["tasks"]
    with home.start("events") as events:
        until_equal(lambda: home.json("status")["tasks"], tasks + 1)
        home.script("noisy", r"printf '\e]2;T\a\a\e]9;hi\a\e]52;c;c2VjcmV0\a'; exit 4")
        seen = {}
        while "pane-exited" not in seen:
            event = json.loads(events.stdout.readline())
            seen[event["event"]] = event
        os.kill(events.pid, signal.SIGINT)
        assert (events.wait(), events.stderr.read()) == (130, b"")
    assert set(seen) == {
        "workspace-added",
        "pane-opened",
        "title-changed",
        "bell-rang",
        "notified",
        "pane-exited",
    }
    assert (seen["notified"]["body"], seen["pane-exited"]["exit_code"]) == ("hi", 4)
    until_equal(lambda: home.json("status")["tasks"], tasks + 1)  # the link to the keeper
