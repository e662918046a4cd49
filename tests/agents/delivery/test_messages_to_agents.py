"""Messages go in once, in order, whole, and only when the agent can take them."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import agent_scenarios, fakes
from tests.support.waiting import until, until_equal


@pytest.mark.parametrize("kind", ["hooked", "inline"])
@pytest.mark.long
def test_twenty_prompts_go_in_once_each(kind, home):
    agent = fakes.start(home, "agent", kind, ready=kind == "inline")
    if kind == "inline":  # only a profile can know that a last backslash needs a space after it
        (home.state / "profiles").mkdir()
        (home.state / "profiles" / "fake.toml").write_text(r"pad_after = '\\\Z'")
        home.run("config", "reload")
    agent_scenarios.twenty_prompts_go_in_once_each(home, "agent", agent.prompts)


@pytest.mark.long
def test_enter_is_never_taken_for_part_of_the_text(home):
    """Some CLIs take an Enter that closely follows text for a line break."""
    pasted, typed = fakes.start(home, "pasted", "inline"), fakes.start(home, "typed", "inline", "--no-paste")

    def send_fifty(agent: fakes.Fake) -> None:
        for _ in range(50):
            assert home.run("send", agent.name, "alpha\nbeta", "--wait") == "delivered"

    with ThreadPoolExecutor() as pool:
        list(pool.map(send_fifty, (pasted, typed)))
    assert pasted.prompts() == typed.prompts() == ["alpha\nbeta"] * 50
    assert pasted.received() == "\x1b[200~alpha\nbeta\x1b[201~\r" * 50
    assert typed.received() == "alpha\nbeta\r" * 50


def test_a_message_sent_during_start_up_arrives_after_it(home):
    """A CLI that is starting discards what is typed."""
    text = agent_scenarios.prose(30)[:2000]
    agents = []
    for kind in ("reporting", "hooked", "recorded", "inline"):
        agents.append(fakes.start(home, kind, kind, "--start-after", 3, ready=False))
        # Nothing says that the last will be an agent, so the send waits to see.
        assert ("delivered" if kind == "inline" else "state is unknown") in home.run("send", kind, text)
    until_equal(lambda: [agent.prompts() for agent in agents], [[text]] * 4)


@pytest.mark.long
def test_a_slow_agent_gets_no_second_copy_and_doubt_is_reported(home):
    """An agent that draws nothing after Enter may still have taken the message."""
    slow, mute = (
        fakes.start(home, "slow", "hooked", "--mute", 4),
        fakes.start(home, "mute", "reporting", "--mute", 11),
    )
    with home.start("send", "mute", "count-me", "--wait") as doubtful:
        assert home.run("send", "slow", "count-me", "--wait") == "delivered"
        said, complaint = doubtful.communicate()
    assert (doubtful.returncode, said) == (4, b"unconfirmed\n")
    assert b"zerotui read" in complaint
    mute.becomes("done")
    for agent in (slow, mute):
        assert (agent.prompts(), agent.received()) == (["count-me"], "\x1b[200~count-me\x1b[201~\r")


@pytest.mark.parametrize(
    ("text", "lag"), [("once", 0), ("/compress", 0), pytest.param("once", 3, marks=pytest.mark.long)]
)
def test_an_enter_that_became_a_line_break_is_pressed_again(text, lag, home):
    agent = fakes.start(home, "agent", "reporting", "--swallow-enter", "--lag", lag)
    assert home.run("send", "agent", text, "--wait") == "delivered"
    assert agent.prompts() == [text + "\n"]


@pytest.mark.parametrize("redraw", [[], pytest.param(["--blink", "--lag", 3], marks=pytest.mark.long)])
def test_other_work_is_no_proof_of_delivery_while_the_text_stays_in_the_box(redraw, home):
    agent = fakes.start(home, "agent", "recorded", "--swallow-enter", "--late-work", *redraw)
    assert home.run("send", "agent", "once", "--wait") == "delivered"
    assert agent.prompts() == ["once\n"]


@pytest.mark.long
@pytest.mark.parametrize(("footer", "outcome"), [("  esc to interrupt", "delivered"), ("  ", "unconfirmed")])
def test_a_box_that_stays_hidden_needs_a_sign_of_work(footer, outcome, home):
    agent = fakes.start(home, "agent", "hooked", "--no-hooks", "--hide-box", footer)
    assert home.attempt("send", "agent", "stall go", "--wait").stdout == outcome + "\n"
    assert (agent.prompts(), agent.received()) == (["stall go"], "\x1b[200~stall go\x1b[201~\r")


@pytest.mark.parametrize("kind", ["reporting", "inline"])
def test_a_persons_draft_is_left_alone(kind, home, attach):
    """The first kind's empty box shows a dim placeholder, which is no draft."""
    agent = fakes.start(home, "agent", kind, pane=("--focus",))
    outer = attach("agent")
    outer.type("do not ship unt")
    outer.see("do not ship unt")
    assert home.run("send", "agent", "tests green") == "queued as m1: there is a draft in its input box"
    outer.see("○+1")
    assert agent.received() == "do not ship unt"
    outer.type("il Monday")
    outer.see("until Monday")
    home.run("wait", "agent", "--idle-ms", 200)  # or the fake takes Enter for a line break
    outer.type("\r")
    until_equal(agent.prompts, ["do not ship until Monday", "tests green"])
    assert home.run("send", "agent", "no draft", "--wait") == "delivered"


def test_keys_pressed_as_a_message_goes_in_follow_it(home):
    agent = fakes.start(home, "agent")
    with home.connect() as sender, home.connect() as typist:
        typist.call("ls")
        sender.send("call", id=1, verb="send", args={"target": "agent", "text": "say whole", "wait": True})
        until(lambda: "whole" in agent.received())
        typist.call("key", target="agent", keys=["x"])
        assert sender.receive("result")["value"]["status"] == "delivered"
    until_equal(agent.received, "\x1b[200~say whole\x1b[201~\rx")
    assert agent.prompts() == ["say whole"]


def test_nothing_goes_into_a_dialog(home):
    agent = fakes.start(home, "agent", "hooked")
    agent_scenarios.an_approval_holds_messages_until_a_person_answers(home, "agent", agent.prompts)
    assert agent.choices() == ["No", "Yes"]


def test_control_characters_in_a_message_do_nothing(home):
    agent = fakes.start(home, "agent")
    hostile = "a\x1b[201~\rb\x03\x1b]52;c;eA==\x07\x9b2J\tc".encode() + b"\xff"
    home.run("send", "agent", "-", "--wait", stdin=hostile)
    assert agent.prompts() == ["a[201~\nb]52;c;eA==2J\tc?"]


def test_an_empty_or_huge_message_is_refused(home):
    fakes.start(home, "agent")
    assert "zerotui key" in home.fails(2, "send", "agent", "\x1b \n")
    assert "1 MB" in home.fails(3, "send", "agent", "-", stdin=b"x" * (2 << 20))


def test_a_message_from_a_pane_says_who_sent_it_and_how_to_answer(home):
    peer, sender = fakes.start(home, "peer"), fakes.start(home, "sender")
    assert sender.sh("zerotui send peer --wait /clear") == "delivered\nstatus 0"
    home.shell("mine")
    for words in ("hello", "/clear", "bare --plain"):
        home.run("ask", "mine", f"zerotui send peer --wait {words}")
    assert peer.prompts() == [
        '[Message from sender (z2). To answer, use the zerotui tool send, or run: zerotui send z2 "TEXT"]'
        "\n/clear",
        "[Message from mine (z3). Just answer here]\nhello",
        "/clear",
        "bare",
    ]


@pytest.mark.long
def test_an_agent_with_no_rules_can_be_taken_for_idle_when_it_is_quiet(home):
    (profiles := home.state / "profiles").mkdir(parents=True)
    (profiles / "quiet.toml").write_text("quiet_seconds = 1")
    gate = home.root / "gate"
    script = f"""while read -p 'You: ' line; do
        until [ -e {gate} ]; do printf .; sleep 0.05; done; echo; echo "heard $line"; done"""
    home.script("plain", script, "--agent", "quiet")
    assert home.run("send", "plain", "one", "--wait") == "delivered"
    assert home.run("send", "plain", "two") == "queued as m2: it is working"
    gate.touch()
    assert home.run("ask", "plain", "three").startswith("heard three")
    assert home.run("read", "plain").count("heard") == 3

    home.run("key", "plain", "x")
    home.wait("plain", "You: x")
    assert "not submitted" in home.run("send", "plain", "four")


def test_an_unknown_agent_queues_visibly_until_the_message_expires_or_is_pushed(home):
    home.configure("unknown_expiry_seconds = 300")
    log = home.logger("odd", "", "--agent", "generic")
    assert home.run("send", "odd", "first") == "queued as m1: its state is unknown"
    assert home.run("send", "odd", "second", "--expire", 1) == "queued as m2: its state is unknown; behind m1"
    first = home.json("queue", "ls", "odd")[0]
    assert first["expires"] - first["created"] == pytest.approx(300, abs=1)
    until_equal(
        lambda: [(item["id"], item["summary"]) for item in home.json("inbox")], [("m2", "expired: second")]
    )
    assert "unknown, 1 queued" in home.run("ls")
    assert "stays queued" in home.fails(124, "send", "odd", "third", "--wait", "--timeout", 0.1)
    home.run("queue", "rm", "m2", "m3")
    assert (home.json("inbox"), log.received()) == ([], b"")
    with home.start("queue", "push", "m1") as push:
        log.expect(b"first\r")
        push.kill()
    assert "No message 'm3'" in home.fails(1, "queue", "rm", "m3")


def test_the_queue_outlives_a_restart_and_a_crash_never_sends_twice(home):
    agent, mute = fakes.start(home, "agent"), fakes.start(home, "mute", "inline", "--mute", 60)
    gate = agent.stall()
    for text in ("one", "둘"):
        assert "working" in home.run("send", "agent", text)
    home.run("server", "restart")
    assert [message["text"] for message in home.json("queue", "ls")] == ["one", "둘"]

    with home.start("send", "mute", "in flight"):
        until(mute.prompts)
        home.crash()
    listed = [(message["text"], message["status"]) for message in home.json("queue", "ls", "--all")]
    assert listed == [("in flight", "unconfirmed"), ("one", "queued"), ("둘", "queued")]
    gate.touch()
    until_equal(lambda: agent.prompts()[1:], ["one", "둘"])
    assert mute.received().count("in flight") == 1


def test_dialogs_and_drafts_are_still_known_after_a_crash(home):
    asking, drafting = fakes.start(home, "asking", "inline"), fakes.start(home, "drafting", "inline")
    asking.block()
    home.run("send", "drafting", "--raw", "half\nwritten")
    home.wait("drafting", "written")
    home.crash()
    assert "dialog" in home.run("send", "asking", "one")
    assert "typed" in home.run("send", "drafting", "two")
    home.run("deny", "asking")
    home.run("key", "drafting", "ctrl+u")
    until_equal(lambda: (asking.prompts()[1:], drafting.prompts()), (["one"], ["two"]))


def test_a_message_for_an_agent_that_has_left_never_reaches_its_shell(home):
    agent = fakes.Fake(home, "mine")
    fakes.install_as_claude(home)
    home.shell("mine")
    home.run("send", "mine", f"claude --report --log {agent.log}")
    until_equal(lambda: home.pane("mine")["agent"], "claude")
    agent.stall()
    home.run("send", "mine", "touch leaked")
    os.kill(pid := next(p.pid for p in home.processes() if "--report" in p.cmdline()), signal.SIGSTOP)
    until_equal(lambda: [message["reason"] for message in home.json("queue", "ls")], ["it is suspended"])
    home.run("send", "mine", "fg")
    until_equal(lambda: home.pane("mine")["agent"], "claude")
    os.kill(pid, signal.SIGKILL)
    until_equal(lambda: [item["summary"] for item in home.json("inbox")], ["failed: touch leaked"])
    assert home.pane("mine")["agent"] is None
    assert not (home.folder / "leaked").exists()
