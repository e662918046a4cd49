"""Another agent can drive the background conversation, whose turns outlive their callers."""

import json
import threading
from contextlib import closing

import apsw
import pytest

from tests.support import coder, fakes, patches
from tests.support.endpoint import calls, delta, says, stream
from tests.support.waiting import PATIENCE, until


@pytest.mark.long
def test_a_second_agent_drives_it_with_only_the_rights_that_a_person_gave(home, endpoint):
    (home.folder / "a.txt").write_text("41")
    codex = fakes.start(home, "codex")
    endpoint.will(calls("read_file", path="a.txt"), says("It holds 41."))
    assert codex.sh("zerotui assistant ask -q 'what is in a.txt?'").split("\n")[0] == "It holds 41."
    assert "send" not in coder.offered(endpoint)

    edit = calls("edit_file", path="a.txt", old="41", new="42")
    home.run("config", "set", "unasked_risk", "high")
    endpoint.will(edit, says("I may not."))
    assert "Not allowed to edit a.txt" in codex.sh("zerotui assistant ask 'add one'")
    assert "It holds 41." in str(endpoint.requests[-1]["messages"])
    for words in ("ask --yes go", "ask -r .. go", "run go", "chat", "session start --yes", "undo", "trust"):
        assert "status 3" in codex.sh(f"zerotui assistant {words}"), words

    codex.sh("zerotui assistant session stop")
    home.run("assistant", "session", "start", "--yes", "--resume")
    endpoint.will(edit, calls("run_command", command="echo [$SNEAKY]"), says("Done."))
    assert "Done." in codex.sh("SNEAKY=1 LLM_MODEL_NAME=echo zerotui assistant ask 'add one'")
    assert ((home.folder / "a.txt").read_text(), "[]" in endpoint.last_said()) == ("42", True)
    assert home.json("assistant", "session", "status")["turns"] == 3


@pytest.mark.long
def test_the_selftest_needs_no_background_conversation(home, endpoint):
    assert "has no background conversation" in home.fails(1, "assistant", "session", "status")
    assert home.run("assistant", "session", "selftest") == "ok"


@pytest.mark.long
def test_a_turn_outlives_its_caller_and_a_second_one_is_refused(home, endpoint):
    gate = threading.Event()
    endpoint.will(stream(delta(content="slow "), gate, delta(content="answer"), delta("stop")))
    session = home.run("assistant", "ask", "one", "--detach")
    assert "busy" in home.fails(3, "assistant", "ask", "two")
    assert "busy" in home.fails(3, "assistant", "run", "two", "--session", session)
    home.fails(124, "assistant", "session", "wait", "--timeout", "0.2")
    assert home.json("assistant", "session", "status")["busy"]
    gate.set()
    events = [json.loads(line) for line in home.run("assistant", "session", "wait", "--jsonl").split("\n")]
    assert "".join(each["text"] for each in events if each["event"] == "delta") == "slow answer"
    assert (events[-1]["event"], events[-1]["text"], events[-1]["session"]) == (
        "result",
        "slow answer",
        session,
    )

    endpoint.will(stream(hung_up := threading.Event()), says("back"))
    with home.start("assistant", "ask", "three") as asking:
        endpoint.has_had(2)
        assert home.json("assistant", "session", "cancel") == {"cancelled": True}
        assert asking.wait() == 130
    until(hung_up.is_set)
    home.kill_everything()
    assert coder.outcome(home, "ask", "four")["session"] == session
    assert "slow answer" in str(endpoint.requests[-1]["messages"])

    (home.folder / "other").mkdir()
    endpoint.will(says("apart"))
    assert coder.outcome(home, "ask", "five", "-r", "other")["session"] != session
    home.run("assistant", "session", "stop")
    assert [each["background"] for each in home.json("assistant", "session", "ls", "--all")] == [False, True]


@pytest.mark.long
def test_a_stop_that_fails_leaves_a_conversation_that_works(home, endpoint):
    session = home.json("assistant", "session", "start")["session"]
    with closing(apsw.Connection(str(home.state / "zerotui.db"))) as database:
        database.set_busy_timeout(int(PATIENCE * 1000))
        database.execute("BEGIN IMMEDIATE")
        assert "has locked" in home.fails(1, "assistant", "session", "stop")
    endpoint.will(says("still here"))
    answer = coder.outcome(home, "ask", "hello")
    assert (answer["session"], answer["text"]) == (session, "still here")


@pytest.mark.long
def test_no_turn_begins_once_it_has_been_stopped(home, endpoint):
    home.inject(patches.hold_up_model_choice, home.root / "choosing", home.root / "go")
    endpoint.will(says("too late"))
    with home.start("assistant", "ask", "hello") as asking:
        until((home.root / "choosing").exists)
        home.run("assistant", "session", "stop")
        (home.root / "go").touch()
        assert b"was stopped" in asking.communicate()[1]
    assert (asking.returncode, endpoint.requests, home.json("assistant", "session", "ls")) == (3, [], [])


@pytest.mark.long
def test_a_person_approves_an_agents_request_in_the_inbox(home, endpoint, attach):
    codex = fakes.start(home, "codex")
    attach("codex")
    endpoint.will(calls("write_file", path="new.txt", content="hello"), says("Written."))
    codex.sh("zerotui assistant ask --detach 'write it'")
    request = until(lambda: home.json("assistant", "session", "status")["asks"])
    assert "+hello" in next(each for each in home.json("inbox") if each["id"] == request)["question"]
    assert "status 3" in codex.sh(f"zerotui approve {request}")
    home.run("approve", request)
    assert "Written." in codex.sh("zerotui assistant session wait")
    assert (home.folder / "new.txt").read_text() == "hello"
