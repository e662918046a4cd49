"""These tests speak the socket protocol directly."""

import pytest

from tests.support.waiting import until_equal
from zerotui.protocol.text_runs import text_of


def rows_of(frame):
    return {y: text_of(runs) for pane in frame["panes"] for y, runs in pane["rows"]}


def test_a_viewer_gets_changed_rows_and_only_the_latest_when_it_is_slow(home):
    home.script("echo", "stty -echo; echo ready; while read -r line; do printf '\\r%s' $line; done")
    home.wait("echo", "ready")
    with home.connect() as viewer:
        viewer.send("attach", size=[40, 5])
        assert viewer.receive("state")["state"]["placements"][0]["box"] == [0, 0, 40, 5]
        assert rows_of(viewer.receive("frame")) == {0: "ready", 1: "", 2: "", 3: "", 4: ""}
        for word in ("one", "two", "six"):
            home.run("send", "echo", word)
            home.wait("echo", word)
        viewer.send("call", id=1, verb="ls")
        assert viewer.receive("frame", "result")["type"] == "result"
        viewer.send("ack")
        assert rows_of(viewer.receive("frame")) == {1: "six"}
        viewer.send("redraw")
        viewer.send("ack")
        assert len(rows_of(viewer.receive("frame"))) == 5
    until_equal(lambda: home.json("status")["viewers"], 0)


def test_history_is_fetched_by_stable_numbers(home):
    home.script("count", "seq 0 99; read; seq 100 5000; read", "--size", "20x5")
    home.wait("count", "^99$")
    with home.connect() as raw:
        before = raw.call("rows", target="count", start=40, number=2)["value"]
        home.run("key", "count", "enter")
        home.wait("count", "^5000$")
        after = raw.call("rows", target="count", start=40, number=2)["value"]
    assert [text_of(runs) for runs, _ in before["rows"]] == ["40", "41"]
    assert (after["rows"], after["epoch"]) == (before["rows"], before["epoch"])


def test_wrong_calls_are_answered_and_the_connection_lives_on(home):
    with home.connect() as raw:
        assert "Did you mean 'read'?" in raw.call("raed")["message"]
        assert "needs the argument 'target'" in raw.call("read")["message"]
        assert "Did you mean 'lines'?" in raw.call("read", target="x", line=1)["message"]
        assert raw.call("read", target=["x"])["status"] == 2
        assert raw.call("ls")["value"] == []


@pytest.mark.parametrize("line", [b"nonsense\n", b"[]\n", b'{"type": "hello"}\n', b"\xff\n"])
def test_a_malformed_greeting_gets_an_error(home, line):
    with home.connect() as raw:
        raw.socket.sendall(line)
        assert raw.receive("error")["status"] == 2


def test_another_protocol_can_only_ask_for_status_and_a_restart(home):
    with home.connect() as raw:
        raw.hello["protocol"] = 999
        assert raw.call("status")["value"]["protocol"] == 1
        assert "zerotui server restart" in raw.call("ls")["message"]
