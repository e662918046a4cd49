"""Text for another host reaches only the program that it was written to, and is never lost or repeated."""

import shlex
import socket
import sys
import time

import pytest

from tests.support import fakes
from tests.support.home import PROGRAMS
from tests.support.waiting import until, until_equal
from tests.support.wall_clock import DAY, WallClock

pytestmark = pytest.mark.long

HARMFUL = "Review this:\n> notes.txt"


def undelivered(home):
    return [item for item in home.json("inbox") if item["id"].startswith("m")]


def reconnect(home, box):
    box.cable.mend()
    home.run("host", "connect", "box")


def empty_outbox(home):
    until_equal(lambda: [each for each in home.json("queue", "ls") if each["id"].startswith("o")], [])


def type_line(box, pane, line):
    box.run("send", pane, f"{line}\r", "--raw")


def start_by_hand(box, name):
    """In the shell of the pane `far`."""
    agent = fakes.Fake(box, name)
    command = sys.executable, PROGRAMS / "fake_agent.py", "--log", agent.log, "--report"
    type_line(box, "far", shlex.join(map(str, command)))
    until(lambda: (pane := box.pane("far"))["agent"] and pane["state"] == "idle")
    return agent


def quit_agent(box):
    box.attempt("send", "far", "/quit")
    until(lambda: box.pane("far")["agent"] is None)


@pytest.fixture(autouse=True)
def alert(home):
    """Silence is noticed in 2 s, even just after an answer."""
    home.set_deadlines(link_fresh=0)


@pytest.fixture
def notes(box):
    (file := box.folder / "notes.txt").write_text("precious\n")
    return file


@pytest.mark.parametrize(
    ("trouble", "is_replaced"), [("cut", False), ("cut", True), ("stall", True), ("restart", True)]
)
def test_a_message_that_waited_goes_to_no_successor_of_its_agent(home, box, notes, trouble, is_replaced):
    box.shell("far")
    first = start_by_hand(box, "first")
    box.add()
    (box.cable.stall if trouble == "stall" else box.cut)()
    if trouble == "restart":
        home.run("server", "restart")  # which forgets what the host has open
    assert home.run("send", "box:far", HARMFUL).startswith("queued")
    quit_agent(box)
    second = start_by_hand(box, "second") if is_replaced else fakes.Fake(box, "second")
    reconnect(home, box)
    empty_outbox(home)
    assert (notes.read_text(), first.prompts(), second.prompts()) == ("precious\n", ["/quit"], [])
    (item,) = until(lambda: undelivered(home))
    assert HARMFUL in item["question"]


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_message_for_an_unseen_pane_grows_no_younger_on_its_way(home, box, is_replaced):
    box.shell("far")
    first = start_by_hand(box, "first")
    box.add()
    box.cut()
    home.run("server", "restart")  # which forgets what the host has open
    text = "say " + "long " * 4000 + "hello"
    written = time.monotonic()
    home.run("send", "box:far", text)
    box.cable.mend(stalls_above=8000)  # bytes at once, which only that message has
    home.attempt("host", "connect", "box")
    until(lambda: not box.cable.outward.is_set())
    age_as_sent = time.monotonic() - written
    if is_replaced:
        quit_agent(box)
        second = start_by_hand(box, "second")
        started = time.monotonic()
        until(lambda: time.monotonic() - started > age_as_sent)
    box.cable.mend()
    empty_outbox(home)
    if is_replaced:
        box.run("ask", "far", "say new")
        assert (first.prompts(), second.prompts()) == (["/quit"], ["say new"])
        assert "say long" in until(lambda: undelivered(home))[0]["question"]
    else:
        until_equal(first.prompts, [text])


def test_a_message_that_waited_goes_to_no_fresh_run_of_its_pane(home, box):
    agent = fakes.start(box, "far")
    box.add()
    box.cut()
    home.run("send", "box:far", "say go on with it")
    box.attempt("send", "far", "/quit")
    box.run("wait", "far", "--exit")
    box.run("rerun", "far", "--fresh")
    box.run("wait", "far", "--until", "idle")
    reconnect(home, box)
    empty_outbox(home)
    box.run("ask", "far", "say new")
    assert agent.prompts() == ["/quit", "say new"]
    assert "say go on with it" in until(lambda: undelivered(home))[0]["question"]


def test_a_message_that_waited_reaches_its_agents_session_after_a_reboot(home, box):
    agent = fakes.start(box, "far", "hooked", "--transcript")
    box.add()
    home.run("ask", "box:far", "say before")
    box.cut()
    home.run("send", "box:far", "say after")
    box.run("server", "stop")
    box.run("wait", "far", "--until", "idle")
    reconnect(home, box)
    until_equal(agent.prompts, ["say before", "say after"])


@pytest.mark.parametrize("verb", ["send", "ask"])
def test_a_line_for_a_repl_that_has_ended_never_reaches_its_shell(home, box, notes, verb):
    box.shell("far")
    type_line(box, "far", f"{sys.executable} -q")
    box.wait("far", "^>>> $")
    until(lambda: box.pane("far")["state"] == "working")
    box.add()
    box.cable.outward.clear()
    line = "3 > notes.txt".ljust(2000)  # more than all else that the cable may hold
    with home.start(verb, "box:far", line, "--timeout", 60, *["--wait"] * (verb == "send")) as sender:
        until(lambda: box.cable.held > len(line))
        box.cut()
        type_line(box, "far", "exit()")
        box.wait("far", r"^\$ $")
        reconnect(home, box)
        complaint = sender.communicate()[1]
    assert (sender.returncode, notes.read_text()) == (3, "precious\n")
    assert b"nothing was typed" in complaint


def test_lines_that_waited_together_follow_each_other_into_a_program(home, box):
    box.shell("far")
    box.add()
    box.cut()
    for line in ("head -n 3 > lines.txt", "one", "two", "three"):
        home.run("send", "box:far", line)
    reconnect(home, box)
    file = box.folder / "lines.txt"
    until_equal(lambda: file.exists() and file.read_text(), "one\ntwo\nthree\n")


def test_a_script_is_not_refused_because_the_last_survey_is_old(home, box):
    box.set_deadlines(survey_pause=600)
    box.shell("far")
    box.add()
    type_line(box, "far", "echo ready; cat")
    box.wait("far", "^ready")
    until(lambda: box.pane("far")["state"] == "working")
    assert home.run("send", "box:far", "for cat") == "delivered"
    box.wait("far", "^for cat")


def test_a_message_goes_to_no_other_machine_that_takes_its_hosts_name(home, box, machine):
    other = machine("box")
    logs = box.logger("log"), other.logger("log")
    box.add()
    box.cut()
    home.run("server", "restart")  # which forgets which machine that is
    home.run("send", "box:log", "confidential")
    other.add()
    empty_outbox(home)
    assert [log.received() for log in logs] == [b"", b""]
    assert "confidential" in until(lambda: undelivered(home))[0]["question"]


def test_removing_a_host_says_which_message_may_have_arrived(home, box):
    agent = fakes.start(box, "far")
    box.add()
    box.cable.homeward.clear()
    home.run("send", "box:far", "say first")
    until(agent.prompts)
    box.cut()
    home.run("send", "box:far", "say second")
    home.run("host", "rm", "box")
    assert [item["summary"] for item in undelivered(home)] == ["unconfirmed: say first", "failed: say second"]


def test_a_message_that_expires_under_a_waiting_sender_is_in_the_inbox(home, box):
    box.logger("log")
    box.add()
    box.cut()
    home.fails(1, "send", "box:log", "precious words", "--wait", "--expire", 0.2)
    assert [item["summary"] for item in undelivered(home)] == ["expired: precious words"]


def test_a_clock_that_jumps_ahead_there_brings_no_second_copy(home, box):
    clock = WallClock(box)
    log, other = box.logger("log"), box.logger("other")
    box.add()
    box.cable.homeward.clear()
    home.run("send", "box:log", "once")
    log.expect(b"once\r")
    clock.set_ahead(3 * DAY)
    box.cut()
    home.run("server", "stop")
    # Another host's message has the old receipts cleared away.
    visitor = box.root / "visitor"
    options = {"env": home.env | {"ZEROTUI_HOME": str(visitor)}}
    home.run("host", "add", "box", "there", "--", *box.options, "-p", box.sshd.port, **options)
    home.run("send", "box:other", "hello", **options)
    home.run("server", "stop", **options)
    other.expect(b"hello\r")
    reconnect(home, box)
    home.run("send", "box:log", "last", "--wait")
    log.expect(b"last\r")


def test_a_clock_that_is_set_back_here_keeps_no_command_waiting(home, box):
    clock = WallClock(home)
    log = box.logger("log")
    box.add()
    box.cut()
    clock.set_ahead(3 * DAY)
    home.run("send", "box:log", "first", "--expire", 600)
    home.run("send", "box:log", "make clean", "--expire", 0.1)
    written = time.monotonic()
    clock.set_ahead(0)
    until(lambda: time.monotonic() > written + 0.1)
    reconnect(home, box)
    home.run("send", "box:log", "last", "--wait")
    log.expect(b"first\rlast\r")
    assert [item["summary"] for item in undelivered(home)] == ["expired: make clean"]


def test_a_pane_that_another_host_opens_gets_none_of_this_logins_secrets(home, box):
    home.env["API_TOKEN"] = "hunter2"
    box.add()
    home.run("host", "allow", "box")
    until(lambda: box.attempt("ls", "--host", "laptop").returncode == 0)
    opening = "new", "--host", "laptop", "--name", "theirs", "--", "sh", "-c", "echo [$API_TOKEN] in $HOME"
    box.fails(3, *opening)
    home.run("approve", home.json("inbox")[0]["id"])
    box.run(*opening)
    assert home.wait("theirs", r"^\[.*") == f"[] in {home.root}"


@pytest.fixture
def silent_port():
    """It accepts connections, and says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def add_silent_host(home, box, port):
    options = shlex.join(box.sshd.options(port))
    home.configure(f'[hosts.box]\ndestination = "there"\nssh = "{options}"\n')


def test_a_timeout_covers_connecting(home, box, silent_port):
    add_silent_host(home, box, silent_port)
    assert "waiting for box" in home.fails(124, "ask", "box:far", "hello", "--timeout", 0)


def test_installing_on_a_host_that_says_nothing_ends(home, box, silent_port):
    home.set_deadlines(ssh_connect=1)
    add_silent_host(home, box, silent_port)
    assert "timed out" in home.fails(1, "host", "install", "box", patience=20)


@pytest.mark.parametrize("sender", ["dock", "outbox"])
def test_unattended_text_answers_no_question_on_another_host(home, box, sender):
    box.script("far", 'read -rp "Delete everything? [y/N] " answer; echo "answered $answer."; cat')
    box.wait("far", "Delete everything")
    box.add()
    if sender == "dock":
        with home.connect() as raw:
            assert raw.call("chat", targets=["box:far"], text="y")["value"] == []
    else:
        box.cut()
        home.run("send", "box:far", "y")
        reconnect(home, box)
    empty_outbox(home)
    assert [each["text"] for each in box.json("queue", "ls")] == ["y"]
    assert home.run("send", "box:far", "n") == "delivered"
    assert box.wait("far", "answered .*") == "answered n."
