"""`ask` returns the whole reply to that very prompt."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import agent_scenarios, fakes, needs
from tests.support.waiting import until, until_equal


@pytest.mark.parametrize(
    ("kind", "source"), [("hooked", "hook"), ("recorded", "transcript"), ("inline", "screen")]
)
def test_replies_are_whole_and_each_asker_gets_its_own(kind, source, home):
    fakes.start(home, "one", kind)
    fakes.start(home, "two", kind)
    agent_scenarios.a_long_reply_comes_back_whole(home, "one", source)
    agent_scenarios.concurrent_asks_get_their_own_replies(home, "one", "two")
    assert home.json("inbox") == []


def test_two_agents_given_the_same_prompt_are_told_apart_in_the_transcripts(home):
    names = [fakes.start(home, name, "recorded").name for name in ("one", "two")]
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda name: home.json("ask", name, "sh echo $ZEROTUI_PANE"), names))
    assert [(a["source"], a["reply"]) for a in answers] == [("transcript", f"z{n}\nstatus 0") for n in (1, 2)]


def test_with_no_record_the_reply_is_what_was_printed_around_a_redrawn_box(home):
    fakes.start(home, "agent", "reporting", "--no-hooks")
    for text in ("first", "second\nline"):
        assert home.json("ask", "agent", f"say {text}")["reply"] == "● " + text.replace("\n", "\n  ")


def test_an_ask_behind_a_turn_gets_the_later_reply(home):
    agent = fakes.start(home, "agent", "hooked")
    gate = agent.stall(then="say the earlier one")
    assert "working" in home.fails(124, "ask", "agent", "say withdrawn", "--timeout", 0.2)
    with home.start("ask", "agent", "say mine") as ask:
        until_equal(lambda: [message["text"] for message in home.json("queue", "ls")], ["say mine"])
        gate.touch()
        assert ask.stdout.read() == b"mine\n"
    assert agent.prompts()[1:] == ["say mine"]


@pytest.mark.parametrize(
    ("kind", "how", "complaint"),
    [
        ("recorded", ("key", "agent", "escape"), b"interrupted"),
        ("reporting", ("key", "agent", "escape"), b"no reply"),
        ("hooked", ("close", "agent"), b"exited"),
    ],
)
def test_a_turn_that_ends_without_a_reply_is_an_error(kind, how, complaint, home):
    agent = fakes.start(home, "agent", kind)
    with home.start("ask", "agent", "stall never") as ask:
        until(lambda: agent.prompts() and not home.json("queue", "ls"))
        home.run(*how)
        said, complained = ask.communicate()
    assert (ask.returncode, said) == (1, b"")
    assert complaint in complained


@pytest.mark.long
def test_agents_ask_each_other_through_mcp(home):
    first, second = fakes.start(home, "first"), fakes.start(home, "second")
    agent_scenarios.one_asks_the_other_through_mcp(home, "first", "second", second.prompts)
    agent_scenarios.one_asks_the_other_through_mcp(home, "second", "first", first.prompts)


def test_a_circle_of_asks_is_an_error_and_no_deadlock(home):
    first, *_ = (fakes.start(home, name) for name in ("first", "second", "third"))
    assert "deadlock" in first.sh("zerotui ask first hello")
    assert "deadlock" in first.sh("zerotui ask second 'sh zerotui wait first --until idle'")
    reply = first.sh("""zerotui ask second 'sh zerotui ask third "sh zerotui ask first hello"'""")
    assert "'first' is waiting on you" in reply
    assert reply.endswith("status 3\nstatus 0\nstatus 0")


def test_runaway_ping_pong_is_stopped(home):
    home.configure("max_hops = 4\nmessages_per_minute = 6")
    ping, pong = fakes.start(home, "ping"), fakes.start(home, "pong")
    (home.folder / "bounce").write_text('zerotui send $1 "sh sh bounce $2 $1" >/dev/null 2>>refusals')
    home.run("send", "ping", "sh sh bounce pong ping")
    until(
        lambda: (home.folder / "refusals").exists() and "max_hops" in (home.folder / "refusals").read_text()
    )
    assert (len(ping.prompts()), len(pong.prompts())) == (3, 2)

    statuses = ping.sh("for n in 1 2 3 4 5; do zerotui send pong $n >/dev/null 2>&1; printf $?; done")
    assert statuses == "00003status 0"  # a person's word began a new chain, but two were sent this minute


@pytest.mark.parametrize("shell", ["bash", "dash", "zsh", "fish"])
def test_a_shell_gives_output_and_exit_status(shell, home):
    (home.root / ".zshrc").touch()
    home.run("new", "--name", "sh", "--size", "40x10", "--", needs.program(shell))
    assert home.run("ask", "sh", "seq 5000").split("\n") == [str(n) for n in range(1, 5001)]
    assert (
        home.run("ask", "sh", "printf 'it'\"'\"'s\t안녕! \\033[1m%070d' 7 # note") == f"it's\t안녕! {7:070}"
    )
    assert home.run("ask", "sh", "cd /\necho one") + home.run("ask", "sh", "pwd") == "one/"
    failed = home.attempt("ask", "sh", "sh -c 'echo oops >&2; exit 7'", "--json")
    assert (failed.returncode, failed.stderr) == (7, "zerotui: The command exited with status 7.\n")
    assert [json.loads(failed.stdout)[key] for key in ("reply", "exit_code")] == ["oops", 7]
    assert home.attempt("ask", "sh", "echo 'unclosed", "--timeout", 20).returncode not in (0, 124)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda n: home.run("ask", "sh", f"echo {n}"), "abcd")) == list("abcd")


def test_an_ask_waits_for_a_shells_job_and_ends_with_its_interruption(home):
    home.shell("sh")
    home.run("send", "sh", "cat")
    home.run("wait", "sh", "--until", "working")
    home.fails(124, "ask", "sh", "echo too soon", "--timeout", 0.3)
    with home.start("ask", "sh", "echo begun; sleep 300") as ask:
        home.run("key", "sh", "ctrl+d")
        until(lambda: "sleep has the keyboard" in home.run("explain", "sh"))
        home.run("key", "sh", "ctrl+c")
        assert ask.communicate()[0].startswith(b"begun\n")
    assert ask.returncode == 130
    assert "too soon" not in home.run("read", "sh")
    assert home.attempt("ask", "sh", "exit 5").returncode == 5


def test_a_repl_gives_what_it_printed(home):
    home.run("new", "--name", "python", "--", sys.executable, "-q")
    home.script("cat", "stty -echo; exec sed -u s/ask/answer/")
    assert home.run(
        "ask", "python", "import time; time.sleep(0.5); print(*range(99), sep='\\n')"
    ) == "\n".join(map(str, range(99)))
    home.shell("sh")
    home.run("send", "sh", f"{sys.executable} -q")
    home.wait("sh", ">>>")
    assert home.run("ask", "python", "6 * 7") == home.run("ask", "sh", "6 * 7") == "42"
    assert home.run("ask", "python", "def f():\n    return 1\n") + home.run("ask", "python", "f()") == "1"
    assert home.run("ask", "cat", "an ask") == "an answer"


def test_an_ask_waits_for_a_half_typed_line(home):
    home.shell("sh")
    home.run("send", "sh", "rm -rf build", "--no-enter")
    home.fails(124, "ask", "sh", "echo glued", "--timeout", 0.3)
    assert "not entered" in home.run("explain", "sh")
    home.run("key", "sh", "ctrl+w", "ctrl+w", "backspace", "ctrl+w")
    assert home.run("ask", "sh", "echo alone") == "alone"


def test_an_ask_waits_for_a_pager_but_not_for_the_keys_that_it_took(home):
    home.shell("sh")
    home.run("send", "sh", f"seq 1000 | {needs.program('less')}")
    home.wait("sh", "^:")
    home.run("wait", "sh", "--until", "working")
    home.fails(124, "ask", "sh", "echo not in a pager", "--timeout", 0.3)
    home.run("key", "sh", "q")
    assert home.run("ask", "sh", "echo after") == "after"


def test_keys_that_a_job_took_are_forgotten_though_it_ended_in_silence(home):
    home.shell("sh")
    gate = home.root / "gate"
    os.mkfifo(gate)
    home.run("send", "sh", f"sh -c 'stty raw -echo; echo ready; head -c1 >/dev/null'; stty sane; : <{gate}")
    home.wait("sh", "^ready")
    home.run("wait", "sh", "--until", "working")
    home.run("key", "sh", "q")
    until(lambda: "bash has the keyboard" in home.run("explain", "sh"))
    gate.write_text("")
    assert home.run("ask", "sh", "echo after", "--timeout", 10) == "after"
