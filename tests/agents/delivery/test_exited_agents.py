"""Text for an agent never reaches the shell that it leaves, and is never lost."""

import os
import signal

import pytest

from tests.support import fakes, frail, needs
from tests.support.waiting import until, until_equal
from tests.support.wall_clock import DAY, WallClock

pytestmark = pytest.mark.long

REVIEW = "Review this:\n> notes.txt"


@pytest.fixture
def notes(home):
    (home.folder / "notes.txt").write_text("a day's work")
    return home.folder / "notes.txt"


def undelivered(home):
    return [
        item["question"].partition("\n")[2] for item in home.json("inbox") if item["kind"] == "undelivered"
    ]


def check_shell_is_untouched(home, name, notes):
    """Check that the shell ran nothing, and holds nothing back for the next Enter."""
    until_equal(lambda: home.pane(name)["agent"], None)
    home.run("send", name, "--raw", "\recho is-$((1 + 1))\r")
    home.wait(name, "is-2")
    assert notes.read_text() == "a day's work"
    assert "not found" not in home.run("read", name)


def test_a_message_for_a_dead_agent_is_refused_and_says_how_to_go_on(home, notes):
    agent = frail.in_shell(home, "mine")
    agent.kill()
    complaint = home.fails(3, "send", "mine", REVIEW)
    check_shell_is_untouched(home, "mine", notes)
    assert "zerotui send --shell z1" in complaint
    home.fails(3, "ask", "mine", REVIEW)  # though a person has used the shell since
    home.crash()
    home.fails(3, "terminal-send", 0, 0, REVIEW)
    assert undelivered(home) == [REVIEW]

    home.run("send", "--shell", "mine", agent.command)
    assert home.run("send", "mine", "back again", "--wait") == "delivered"
    assert agent.prompts() == ["back again"]
    assert "would not get this" in home.fails(3, "send", "--shell", "mine", "ls")
    assert "Quit it first" in home.fails(3, "release", "mine")
    agent.kill()
    home.run("release", "mine")
    assert home.run("ask", "mine", "echo plain") == "plain"


def test_no_sender_reaches_the_shell_of_a_dead_agent(home, notes):
    agent, peer = frail.in_shell(home, "mine"), fakes.start(home, "peer")
    home.run("grant", "peer")
    agent.kill()
    (home.folder / "plan.md").write_text("# > notes.txt")
    assert peer.sh("zerotui send mine '> notes.txt'").endswith("status 3")
    assert peer.sh("zerotui send mine --shell '> notes.txt'").endswith("status 3")
    with home.connect() as dock:
        assert "has left" in dock.call("chat", targets=["mine"], text="> notes.txt")["message"]
        assert "has left" in dock.call("dictate", target="mine", text="> notes.txt")["message"]
    assert "has left" in home.fails(1, "bot", "@mine > notes.txt")
    home.fails(3, "notes", "send", "plan.md", 1, "mine")
    home.run("automation", "create", "hourly", "mine", "> notes.txt")
    assert "no longer holds an agent" in home.fails(1, "automation", "run", "a1")
    check_shell_is_untouched(home, "mine", notes)


@pytest.mark.parametrize("how", ["declared", "followed", "suspended", "relayed"])
def test_nothing_passes_for_the_agent_that_it_follows(how, home, notes):
    agent = frail.Frail(home, "mine")
    if how == "declared":
        home.script("mine", f"{agent.command}; stty sane; exec bash", "--agent", "generic")
        agent.await_start()
    else:
        home.shell("mine")
        if how == "relayed":  # as ssh would, it hides its programs behind a terminal of its own
            home.run("send", "mine", f"{needs.program('script')} -qc 'PS1=far$ bash --norc' /dev/null")
            home.wait("mine", r"far\$")
        agent.start(
            "{}; stty sane; sh -c 'while read -r l; do eval \"$l\"; done'" if how == "followed" else "{}"
        )
    if how == "suspended":
        os.kill(agent.pid, signal.SIGSTOP)
    else:
        agent.kill()
    until_equal(lambda: home.pane("mine")["agent"], None)
    home.fails(3, "send", "mine", REVIEW)
    check_shell_is_untouched(home, "mine", notes)


@pytest.mark.parametrize(
    ("shell", "flags", "line"),
    [
        ("bash", [], "{}"),
        ("bash", ["--no-paste"], "{}"),
        ("dash", ["--lines"], "{}"),
        ("bash", ["--no-paste"], 'bash -c "{}; stty sane; bash"'),
        # Under load bash can stop a job whose pipeline begins with a builtin, hence env.
        ("bash", ["--no-paste"], 'env echo context | sh -c "exec {} <>/dev/tty"'),
    ],
    ids=["pasted", "typed", "lines", "wrapped", "piped"],
)
def test_what_a_hung_agent_never_read_is_taken_back(shell, flags, line, home, notes):
    agent = frail.in_shell(
        home, "mine", *flags, shell=needs.program(shell) if shell != "bash" else shell, line=line
    )
    agent.hang_or_go_on()
    with home.start("send", "mine", REVIEW + "\nThanks.", "--wait") as sender:
        until(lambda: [each for each in home.json("queue", "ls") if each["status"] == "sending"])
        agent.kill()
        status = sender.wait()
    check_shell_is_untouched(home, "mine", notes)
    assert status == 1
    assert undelivered(home) == [REVIEW + "\nThanks."]


def test_the_shells_above_an_agent_do_not_notice_that_they_were_stopped(home):
    agent = frail.in_shell(home, "mine", line='sh -c "{}; true"')
    for number in range(10):
        assert home.run("send", "mine", f"message {number}", "--wait") == "delivered"
    assert len(agent.prompts()) == 10
    assert "Stopped" not in home.run("read", "mine", "--all")


def test_a_named_agent_counts_whatever_its_mode_and_a_one_shot_run_does_not(home, notes):
    (programs := home.root / "programs").mkdir()
    (programs / "claude").write_text(
        '#!/bin/sh\necho started $1\nwhile [ ! -e "$HOME/gate$1" ]; do sleep 0.05; done'
    )
    (programs / "claude").chmod(0o700)
    home.env["PATH"] = f"{programs}:{home.env['PATH']}"
    home.shell("mine")
    for flag in ("-p", ""):
        home.run("send", "mine", f"claude {flag}")
        until_equal(lambda: home.pane("mine")["agent"], "claude")
        if flag:
            home.run("send", "mine", "meanwhile")
        (home.root / f"gate{flag}").touch()
        until_equal(lambda: home.pane("mine")["agent"], None)
    home.fails(3, "send", "mine", REVIEW)
    check_shell_is_untouched(home, "mine", notes)


def test_a_message_that_follows_a_slow_quit_is_taken_back(home, notes):
    frail.in_shell(home, "mine", "--no-paste")
    home.run("send", "mine", "/quit 2.5")
    status = home.attempt("send", "mine", REVIEW, "--wait").returncode
    check_shell_is_untouched(home, "mine", notes)
    assert status in (1, 3)
    assert undelivered(home) == [REVIEW]


def test_a_hung_agent_gets_its_message_once_when_it_reads_again(home):
    agent = frail.in_shell(home, "mine")
    agent.hang_or_go_on()
    assert home.run("send", "mine", "later") == "queued as m1: it is not reading its input"
    agent.hang_or_go_on()
    until_equal(agent.prompts, ["later"])
    assert agent.drafts() == [5]


def test_the_wait_for_a_hung_agent_ends_with_it(home):
    home.set_deadlines(stall=600)
    agent = frail.in_shell(home, "mine")
    agent.hang_or_go_on()
    assert home.run("send", "mine", "lost") == "queued as m1: it is not reading its input"
    agent.kill()
    until_equal(lambda: undelivered(home), ["lost"])
    assert "queued" not in home.run("send", "--shell", "mine", agent.command)
    agent.await_start(1)
    assert home.run("send", "mine", "back again", "--wait") == "delivered"
    assert agent.prompts() == ["back again"]


def test_a_server_that_is_killed_over_unread_text_leaves_the_shell_clean_and_running(home, notes):
    agent = frail.in_shell(home, "mine", "--no-paste")
    agent.hang_or_go_on()
    with home.start("send", "mine", REVIEW + "\nThanks."):
        until(lambda: [each for each in home.json("queue", "ls") if each["status"] == "sending"])
        home.crash(meanwhile=agent.kill)
    check_shell_is_untouched(home, "mine", notes)
    assert undelivered(home) == [REVIEW + "\nThanks."]


@pytest.mark.parametrize("settings", ["", "save_history = false"])
def test_a_message_does_not_join_one_whose_enter_a_crash_cut_off(settings, home):
    home.configure(settings)
    home.set_deadlines(pause_after_paste=5, longest_pause=5)
    agent = frail.Frail(home, "mine")
    home.script("mine", f"exec {agent.command}")
    agent.await_start()
    with home.start("send", "mine", "delete branch old"):
        until(agent.drafts)
        home.crash()
    agent.open_dialog()  # which must not make it forget, and has it report again
    agent.becomes("blocked")
    home.run("key", "mine", "escape")
    until(lambda: home.pane("mine")["state"] in ("idle", "done"))
    assert "not submitted" in home.run("send", "mine", "er tests first")
    assert (agent.prompts(), undelivered(home)) == ([], ["delete branch old"])


@pytest.mark.parametrize("ending", ["close", "expiry"])
def test_every_queued_message_reaches_the_inbox(ending, home):
    home.logger("odd", "", "--agent", "generic")
    texts = [f"message {number}" for number in range(150)]
    with home.connect() as sender:
        for text in texts:
            sender.call("send", target="odd", text=text, expire=1 if ending == "expiry" else 600)
    if ending == "close":
        home.run("close", "odd")
    until_equal(lambda: undelivered(home), texts)
    home.run("server", "restart")
    assert undelivered(home) == texts


def test_a_clock_that_is_set_ahead_and_back_expires_no_message(home):
    clock = WallClock(home)
    agent = fakes.start(home, "agent")
    gate = agent.stall()
    home.run("send", "agent", "before")
    clock.set_ahead(3 * DAY)
    home.run("send", "agent", "during")
    clock.set_ahead(0)
    gate.touch()
    until_equal(lambda: agent.prompts()[1:], ["before", "during"])
