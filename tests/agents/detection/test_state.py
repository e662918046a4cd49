"""A pane's state follows the best evidence that there is."""

import base64
import json
import sys

import pytest

from tests.support import fakes
from tests.support.home import PROGRAMS
from tests.support.waiting import until_equal

RULE = "─" * 40


def states(home) -> dict[str, str]:
    return {pane["name"]: pane["state"] for pane in home.json("ls")}


def report(fields: str) -> str:
    return f"\x1b]7501;{fields}\x1b\\"


def test_any_program_that_reports_is_an_agent(home):
    # It prints what it is sent, and would echo an answer for ever.
    home.script("tool", "stty raw -echo; exec cat")
    assert home.pane("tool")["agent"] is None
    question = base64.b64encode(b"Deploy to [b]prod[/]?\x1b[2J").decode()
    for fields, state in [
        ("state=idle:app=deploy", "idle"),
        ("state=working:id=upload:app=deploy", "idle"),
        (f"state=blocked:kind=question:id=upload/eu:app=deploy:msg={question}", "blocked"),
        ("state=nonsense", "blocked"),
    ]:
        home.run("send", "tool", "--raw", report(fields))
        until_equal(lambda: (home.pane("tool")["agent"], home.pane("tool")["state"]), ("deploy", state))
    assert [item["question"] for item in home.json("inbox")] == ["Deploy to [b]prod[/]?[2J"]
    assert "OSC 7501" in home.run("explain", "tool")
    for fields, state in [
        ("state=clear:id=upload", "idle"),
        ("state=done", "done"),
        ("state=clear", "unknown"),
    ]:
        home.run("send", "tool", "--raw", report(fields))
        until_equal(lambda: home.pane("tool")["state"], state)
    assert home.pane("tool")["agent"] is None
    home.run("send", "tool", "--raw", "\x1b]7501;?\x07")
    home.run("wait", "tool", "--idle-ms", 300, "--timeout", 20)


@pytest.mark.parametrize(
    ("kind", "source"), [("reporting", "report"), ("hooked", "hook"), ("recorded", "screen")]
)
def test_a_turn_is_followed_on_the_best_evidence(kind, source, home):
    agent = fakes.start(home, "agent", kind)
    assert (agent.state(), home.json("inbox")) == ("idle", [])
    gate = agent.stall(then="run true")
    until_equal(
        lambda: [home.json("explain", "agent")[key] for key in ("state", "source")], ["working", source]
    )
    gate.touch()
    agent.becomes("blocked")
    home.run("approve", "agent")
    agent.becomes("done")
    assert [item["kind"] for item in home.json("inbox")] == ["done"]
    home.run("server", "restart")
    until_equal(agent.state, "done")
    home.run("focus", "agent")
    assert (agent.state(), home.json("inbox")) == ("idle", [])

    agent.stall()
    home.run("key", "agent", "escape")  # which no hook tells of
    home.run("wait", "agent", "--until", "idle", "--timeout", 20)


def test_an_error_needs_a_person_and_ends_waits(home):
    agent = fakes.start(home, "agent")
    assert "overloaded" in home.fails(1, "ask", "agent", "fail")
    home.run("send", "agent", "fail", "--wait")
    assert "overloaded" in home.fails(1, "wait", "agent", "--until", "idle")
    home.script("crashed", "exit 9", "--agent", "codex")
    until_equal(
        lambda: [(i["kind"], i["summary"]) for i in home.json("inbox")],
        [("error", "overloaded"), ("error", "exited 9")],
    )
    home.run("dismiss", "crashed")
    assert (home.run("ask", "agent", "say again"), home.json("inbox")) == ("again", [])
    assert agent.state() == "idle"


def test_a_menu_that_no_rule_knows_is_not_idle_and_gets_no_bytes(home):
    """Text that is typed at such a menu would pick one of its options."""
    menu = "> 1) Migrate settings\r\n  2) Later\r\n"
    logs = {
        kind: home.logger(kind, menu, "--agent", kind)
        for kind in ("claude", "codex", "gemini", "opencode", "generic")
    }
    for kind in logs:
        assert home.run("send", kind, "hello").startswith("queued")
    home.run("wait", "claude", "--idle-ms", 1500)
    assert set(states(home).values()) <= {"blocked", "unknown"}
    assert [log.received() for log in logs.values()] == [b""] * 5


@pytest.mark.parametrize("kind", ["recorded", "inline"])
def test_a_question_in_a_reply_is_no_dialog(kind, home):
    """Prose that looks like a dialog must not keep messages waiting."""
    agent = fakes.start(home, "agent", kind)
    prose = "Do you want to proceed? I assumed yes.\n❯ 1. Yes\n2. No"
    assert home.run("ask", "agent", f"say {prose}") == prose
    home.run("ask", "agent", "say Shall I go on? (y/n)")
    gate = agent.stall()
    assert "it is working" in home.run("send", "agent", "next")
    gate.touch()
    until_equal(lambda: agent.prompts()[-1], "next")


@pytest.mark.long
def test_a_motionless_turn_is_still_working(home):
    """A screen that stands still, with queued prompts under the spinner, is no sign of rest."""
    queued = ["first", "second", "third", "fourth", "fifth"]
    screens = {
        "claude": ["\x1b]2;✳ Demo\a✻ Thinking…", *(f"❯ {q}" for q in queued), RULE, "❯ ", RULE],
        "codex": [
            "\x1b]2;demo\a• Working (3s • esc to interrupt)",
            *(f"  ↳ {q}" for q in queued),
            "",
            "› \x1b7",
            "",
            "  demo\x1b8",
        ],
        "gemini": [
            "\x1b]2;◇  Ready\a Thinking... (esc to cancel, 3s)",
            *(f"    {q}" for q in queued),
            RULE,
            " > ",
        ],
        "generic": ["Thinking", *queued, "> "],
    }
    for kind, rows in screens.items():
        home.run(
            "new",
            "--agent",
            kind,
            "--name",
            kind,
            "--",
            "sh",
            "-c",
            'printf %s "$0"; exec sleep 600',
            "\n".join(rows),
        )
    expected = {"claude": "working", "codex": "working", "gemini": "working", "generic": "unknown"}
    until_equal(lambda: states(home), expected)
    waits = [home.start("wait", kind, "--until", "idle", "--timeout", 20) for kind in screens]
    assert [(wait.communicate(), wait.returncode)[1] for wait in waits] == [124] * 4
    assert (states(home), home.json("inbox")) == (expected, [])


def test_a_wait_ends_when_a_status_query_would_match(home, attach):
    """A turn ends as `done` out of sight and as `idle` in sight, and either ends both waits."""
    agent = fakes.start(home, "agent")
    home.shell("front", "--focus")
    outer = attach()

    def outcome_of_wait(state: str, cause) -> dict:
        with home.connect() as waiter:
            waiter.send("call", id=2, verb="wait", args={"target": "agent", "until": state})
            assert waiter.call("explain", target="agent")["value"]["state"] == "working"
            cause()
            return waiter.receive("result", "error")

    assert outcome_of_wait("idle", agent.stall().touch)["value"]["state"] == "done"
    outer.command("1")
    agent.becomes("idle")
    assert outcome_of_wait("done", agent.stall().touch)["value"]["state"] == "idle"
    agent.stall()
    assert "before becoming idle" in outcome_of_wait("idle", lambda: home.run("close", "agent"))["message"]


def test_a_shell_goes_by_its_foreground_job(home):
    home.shell("plain")
    home.run("new", "--name", "given", "--", "sh")
    home.run("new", "--name", "repl", "--", sys.executable, "-q")
    until_equal(lambda: states(home), {"plain": "idle", "given": "idle", "repl": "unknown"})
    home.run("send", "plain", "cat")
    home.run("wait", "plain", "--until", "working")
    assert "cat has the keyboard" in home.run("explain", "plain")
    home.run("key", "plain", "ctrl+d")
    home.run("wait", "plain", "--until", "idle")
    assert home.json("inbox") == []


def test_a_shell_that_marks_its_commands_goes_by_the_marks(home):
    home.shell("plain")
    home.run("ask", "plain", r"PS1='\[\e]133;A\a\]$ ' PS0='\e]133;C\a'")
    home.run("send", "plain", "read line")  # a builtin, which only the marks show
    home.run("wait", "plain", "--until", "working")
    assert "OSC 133" in home.run("explain", "plain")
    assert home.json("inbox") == []


@pytest.mark.long
@pytest.mark.parametrize(
    "how",
    ["claude", "sh -c 'claude \"$@\"; true' -", f"{sys.executable} {PROGRAMS}/fake_agent.py --inline"],
    ids=["named", "wrapped", "reporting"],
)
def test_an_agent_started_by_hand_is_recognised_and_forgotten(how, home):
    agent = fakes.Fake(home, "mine")
    fakes.install_as_claude(home)
    home.shell("mine")
    home.run("send", "mine", f"{how} --report --log {agent.log}")
    until_equal(lambda: home.pane("mine")["agent"], "fake" if "inline" in how else "claude")
    assert "Agents may not" in agent.sh("zerotui close mine")
    home.run("send", "mine", "/quit", "--wait")
    until_equal(lambda: (home.pane("mine")["agent"], home.pane("mine")["state"]), (None, "idle"))
    assert home.run("ask", "mine", "--shell", "zerotui rename mine again; echo $?") == "0"


def test_a_child_agents_hooks_do_not_end_its_parents_turn(home):
    agent = fakes.start(home, "agent", "hooked")
    event = json.dumps(
        {"hook_event_name": "Stop", "session_id": "child", "last_assistant_message": "the child's"}
    )
    (home.folder / "event").write_text(event)
    assert agent.sh("zerotui hook < event; echo the parent") == "the parent\nstatus 0"


def test_a_hook_is_silent_never_fails_and_starts_no_server(home):
    assert home.run("hook", stdin=b"{}") == ""
    assert home.processes() == []
    home.run("ls")
    assert home.run("hook", stdin=b"not JSON") == home.run("hook", stdin=b"{}") == ""


def test_events_tell_of_states_and_messages(home):
    fakes.start(home, "agent")
    with home.connect() as listener:
        listener.send("call", id=2, verb="events", args={})
        listener.call("ls")
        home.run("send", "agent", "say hello", "--wait")
        seen = []
        while "done" not in seen or "message-delivered" not in seen:
            event = listener.receive("item")["value"]
            seen.append(event.get("state", event["event"]))
    assert [state for state in seen if not state.startswith("message")] == ["working", "done"]


def test_the_inbox_shows_how_the_screen_ends_when_no_hook_gave_the_reply(home):
    agent = fakes.start(home, "agent", "reporting", "--no-hooks")
    agent.stall(then="say All 12 tests pass.").touch()
    agent.becomes("done")
    (item,) = home.json("inbox")
    assert (item["summary"], item["question"].split("\n")[-1]) == ("finished", "● All 12 tests pass.")
