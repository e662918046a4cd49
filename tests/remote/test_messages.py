"""Messages pass between hosts once and in order, over links that fail."""

import json
import signal
import time

import pytest

from tests.support import fakes
from tests.support.waiting import until, until_equal
from tests.support.wall_clock import WallClock

pytestmark = pytest.mark.long


def texts(agent):
    return [prompt.split("\n")[-1] for prompt in agent.prompts()]


@pytest.fixture
def far(box):
    agent = fakes.start(box, "far")
    box.add()
    return agent


def test_a_local_agent_asks_a_remote_one(home, far):
    near = fakes.start(home, "near")
    assert "forty-two" in near.sh("zerotui ask box:far 'say forty-two'")
    assert far.prompts()[0].startswith("[Message from laptop:near (laptop:z1). It is waiting")


@pytest.mark.parametrize("lost", ["outward", "homeward"])
def test_a_link_cut_mid_delivery_brings_the_message_once(home, box, far, lost):
    """Either the message is lost on the wire, or the word that it has arrived."""
    getattr(box.cable, lost).clear()
    with home.start("send", "box:far", "say first", "--wait") as sender:
        until(lambda: far.prompts() if lost == "homeward" else box.cable.held and home.json("queue", "ls"))
        box.cut()
        assert home.run("send", "box:far", "say second") == "queued as o2: box is unreachable"
        assert texts(far) == ["say first"] * (lost == "homeward")
        box.mend()
        assert sender.communicate(timeout=60)[0] == b"delivered\n"
    home.run("send", "box:far", "say third", "--wait")
    assert texts(far) == ["say first", "say second", "say third"]
    assert home.json("queue", "ls", "--all") == []


def test_a_message_arrives_once_even_if_both_servers_die_meanwhile(home, box, far):
    home.shell("near")  # for which the keeper starts the next server
    box.cable.homeward.clear()
    assert home.run("send", "box:far", "say only").startswith("queued")
    until(far.prompts)
    far.becomes("done")
    box.cut()
    box.crash()
    home.crash()
    assert [each["text"] for each in home.json("queue", "ls")] == ["say only"]
    box.mend()
    home.run("send", "box:far", "say last", "--wait")
    assert texts(far) == ["say only", "say last"]
    assert [item for item in home.json("inbox") if item["kind"] == "undelivered"] == []


def test_messages_keep_their_order_through_many_cuts(home, box):
    log = box.logger("log")
    box.add()
    for number in range(24):
        home.run("send", "box:log", f"line {number}", "--no-wait")
        until(lambda n=number: f"line {n}" in json.dumps(home.json("queue", "ls")) + log.received().decode())
        if number % 6 == 0:
            box.cable.cut()
            box.cable.mend()
    log.expect(b"".join(b"line %d\r" % number for number in range(24)))


def test_an_ask_outlasts_a_cut(home, box, far):
    gate = box.root / "gate"
    with home.start("ask", "box:far", f"stall {gate}\nsay the answer") as asker:
        until(far.prompts)
        box.cut()
        gate.touch()
        box.run("wait", "far", "--until", "idle")
        box.mend()
        assert b"the answer" in asker.communicate(timeout=60)[0]
    assert len(far.prompts()) == 1


def test_an_ask_that_is_given_up_is_withdrawn_there(home, box, far):
    gate = far.stall()
    with home.start("ask", "box:far", "say never") as asker:
        until(lambda: box.json("queue", "ls"))
        asker.send_signal(signal.SIGINT)
    until_equal(lambda: box.json("queue", "ls"), [])
    gate.touch()


def test_the_queue_spans_hosts(home, box, far):
    gate = far.stall()
    assert home.run("send", "box:far", "say there").startswith("queued")
    box.cut()
    home.run("send", "box:far", "say here")
    assert [(each["id"][:5], each["text"]) for each in home.json("queue", "ls", "box:far")] == [
        ("box:m", "say there"),
        ("o2", "say here"),
    ]
    home.run("queue", "rm", "o2")
    box.mend()
    home.run("queue", "rm", home.json("queue", "ls")[0]["id"])
    gate.touch()
    home.run("ask", "box:far", "say last")
    assert texts(far)[1:] == ["say last"]


@pytest.mark.parametrize("end", ["expiry", "closed pane", "removed host"])
def test_a_message_that_cannot_arrive_goes_to_the_inbox(home, box, far, end):
    box.cut()
    home.run("send", "box:far", "precious words", *["--expire", "1"] * (end == "expiry"))
    if end == "closed pane":
        box.run("close", "far")
        box.mend()
    elif end == "removed host":
        home.run("host", "rm", "box")
    (item,) = until(lambda: [item for item in home.json("inbox") if item["kind"] == "undelivered"])
    assert "precious words" in item["question"]
    assert far.prompts() == []


def test_a_slow_host_delays_nothing_else(home, box, machine):
    other = machine("other")
    for each in (home, box, other):
        each.shell("sh")
    box.add()
    other.add()
    box.cable.stall()
    with home.start("ask", "box:sh", "echo late") as stuck:
        box.becomes("slow")
        assert home.run("send", "box:sh", "echo queued").startswith("queued")
        assert [pane["id"] for pane in home.json("ls")] == ["z1", "box:z1", "other:z1"]
        assert home.run("ask", "other:sh", "echo far") == "far"
        assert home.run("ask", "sh", "echo near") == "near"
        assert (stuck.poll(), box.seen()["state"]) == (None, "slow")
        box.mend()
        assert stuck.communicate(timeout=60)[0] == b"late\n"


def test_attempts_back_off(home, box):
    box.add()
    box.cable.cut()
    times = []
    for attempts in range(2, 6):
        until(lambda wanted=attempts: box.cable.attempts >= wanted)
        times.append(time.monotonic())
    assert times[3] - times[2] >= 4
    assert "box is unreachable" in home.fails(3, "read", "box:anything")


def test_a_host_drives_no_pane_here_until_it_is_allowed(home, box, far, machine):
    near, shell = fakes.start(home, "near"), home.logger("raw")
    machine("other").add().shell("sh")
    for words in (("send", "laptop:near", "say no"), ("read", "laptop:near"), ("new", "--host", "laptop")):
        assert "zerotui host allow" in box.fails(3, *words)
    assert box.names() == ["far"]

    assert "Agents may not" in near.sh("zerotui host allow box 2>&1")
    home.run("host", "allow", "box")
    until_equal(box.names, ["far", "near", "raw"])
    assert "pong" in far.sh("zerotui ask laptop:near 'say pong'")
    for words in (("close", "laptop:near"), ("config", "show", "--host", "laptop")):
        assert "Another host may not use" in box.fails(3, *words)
    box.fails(3, "send", "laptop:raw", "rm -r precious")  # an agent needs a person's yes for that
    assert "No pane" in box.fails(1, "read", "laptop:other:sh")
    assert shell.received() == b""

    home.run("host", "allow", "box", "--revoke")
    until_equal(box.names, ["far"])
    box.fails(3, "send", "laptop:near", "say no")


def test_an_agent_stays_an_agent_on_the_other_host(home, box, far):
    near, shell = fakes.start(home, "near"), box.logger("raw")
    far.block()
    assert "Agents may not" in near.sh("zerotui approve box:far 2>&1")
    box.listed("raw")
    assert "person" in near.sh("zerotui send box:raw 'rm -r precious' 2>&1")
    assert (far.choices(), shell.received()) == ([], b"")


def test_a_circle_of_asks_across_hosts_is_refused(home, box, far):
    near = fakes.start(home, "near")
    home.run("host", "allow", "box")
    until(lambda: "near" in box.names())
    assert "deadlock" in near.sh("zerotui ask box:far \"sh zerotui ask laptop:near 'say hello' 2>&1\"")


def test_order_holds_for_a_pane_named_before_its_host_was_seen(home, box):
    log = box.logger("log")
    box.add()
    box.cut()
    for number in range(7):
        if number == 5:
            home.run("server", "restart")  # which forgets that `log` is z1
        home.run("send", "box:log", f"line {number}")
    assert len(home.json("queue", "ls", "box:log")) == 7
    box.cable.mend()
    home.run("host", "connect", "box")
    log.expect(b"".join(b"line %d\r" % number for number in range(7)))


@pytest.mark.parametrize("is_seen", [True, False])
def test_a_command_for_a_shell_expires_while_this_machine_sleeps(home, box, is_seen):
    """Sleep moves the wall clock, but not the one that timers follow."""
    clock = WallClock(home)
    log = box.logger("log")
    box.add()
    box.cut()
    if not is_seen:
        home.run("server", "restart")
    home.run("send", "box:log", "make clean")
    clock.set_ahead(3600)
    box.cable.mend()
    home.run("host", "connect", "box")
    until_equal(lambda: home.json("queue", "ls"), [])
    assert log.received() == b""
    until_equal(lambda: [item["summary"] for item in home.json("inbox")], ["expired: make clean"])


def test_an_ask_that_the_other_host_has_given_up_is_not_run_again(home, box):
    """It gives up first when this machine has slept."""
    box.set_deadlines(host_return=0)
    far = fakes.start(box, "far")
    box.add()
    gate = box.root / "gate"
    with home.start("ask", "box:far", f"stall {gate}\nsay the answer") as asker:
        until(far.prompts)
        box.cut()
        until(lambda: [host["state"] for host in box.json("host", "ls")] == ["down"])
        gate.touch()
        box.mend()
        complaint = asker.communicate(timeout=60)[1]
    assert (asker.returncode, len(far.prompts())) == (4, 1)
    assert b"Look before you repeat it" in complaint


def test_revoking_ends_a_call_in_progress(home, box):
    near = fakes.start(home, "near")
    box.add()
    home.run("host", "allow", "box")
    until(box.names)
    with box.start("ask", "laptop:near", f"stall {home.root / 'gate'}") as asker:
        try:
            until(near.prompts)
            home.run("host", "allow", "box", "--revoke")
            assert b"zerotui host allow box" in asker.communicate(timeout=30)[1]
        finally:
            asker.kill()
    assert asker.returncode == 3


def test_a_host_added_again_with_other_options_is_no_longer_allowed(home, box):
    box.add()
    home.run("host", "allow", "box")
    assert box.add().seen()["allowed"]
    home.run(*box.adding(), "-p", box.sshd.port)
    assert not box.seen()["allowed"]


def test_a_hosts_chat_message_says_where_it_is_from(home, box):
    box.add()
    home.run("host", "allow", "box")
    until(lambda: box.attempt("ls", "--host", "laptop").returncode == 0)
    assert box.json("bot-chat", "--host", "laptop", "hello")["from"] == "cli on box"
    assert box.json("bot-chat", "--host", "laptop", "--from", "AI", "hello")["from"] == "AI (cli on box)"
