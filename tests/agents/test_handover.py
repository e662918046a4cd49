"""A hand-over moves an agent's work to another, and the first does no more of it."""

import json

import pytest

from tests.support import fakes, patches
from tests.support.agent_scenarios import type_by_hand
from tests.support.waiting import until, until_equal
from tests.support.wall_clock import WallClock

pytestmark = pytest.mark.long

BROKEN = '[cli.broken]\ncommand = ["sh", "-c", "sleep 0.5; echo bad settings; exit 1"]\nagent = true'
SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


@pytest.mark.parametrize("at_limit", ["fail", "count-down", "arm", "menu"])
def test_the_task_conversation_diff_and_queue_move(at_limit, home, repo):
    clock = WallClock(home)
    second = fakes.define_other(home)
    first = fakes.start(home, "first", "reporting", "--transcript", "--at-limit", at_limit)
    home.run("ask", "first", f"say we use tabs, and the key {SECRET}")
    first.sh("echo a tracked change >> src/util.py; printf 'pass%s' word > .env")
    with home.start("ask", "first", "act new.txt\nlimit 7200\nsay the task is done") as ask:
        first.becomes("limited")
        home.run("wait", "first", "--match", {"arm": "Continuing", "menu": "Upgrade"}.get(at_limit, "limit"))
        for word in ("one", "two"):
            home.run("send", "first", f"say queued {word}")
        (home.root / "other.seen").write_text("7200\n")  # the second account does not run out
        assert home.run("handover", "first", "--to", "other") == "z2"
        assert ask.communicate()[0] == b"the task is done\n"
    until_equal(lambda: second.answered()[1:], ["say queued one", "say queued two"])
    briefing = second.answered()[0]
    for part in (
        "we use tabs",
        "echo acted >> new.txt",
        "+a tracked change",
        "New file new.txt:\n> acted",
        ".env",
    ):
        assert part in briefing
    assert (SECRET in briefing, "password" in briefing) == (False, False)
    assert second.starts()[0]["folder"] == str(home.folder)

    fakes.end_limit(home)
    clock.set_ahead(7300)
    first.becomes("idle")
    assert "handed its work over to z2" in home.fails(3, "send", "first", "say more")
    assert [item["name"] for item in home.json("inbox")] == ["other"]
    assert [turn["outcome"] for turn in home.json("timeline", "first")] == ["done", "done", "handed-over"]
    home.run("release", "first")
    home.run("ask", "first", "say back")
    assert first.answered()[2:] == ["say back"]
    assert "Upgrade your plan" not in first.choices()


def test_a_working_agent_is_interrupted_and_its_automations_follow(home):
    second = fakes.define_other(home)
    first = fakes.start(home, "first")
    home.run("automation", "create", "every 1h", "first", "say tick")
    gate = first.stall(then="say finished")
    home.run("handover", "first", "--to", "other")
    assert first.state() == "idle"
    gate.touch()
    until(second.answered)
    assert "Hand that over" in home.fails(3, "handover", "first", "--to", "other")
    home.run("close", "first")
    home.run("automation", "run", "a1")
    until_equal(lambda: second.answered()[1:], ["say tick"])
    assert first.answered() == []


def test_the_briefing_is_bounded(home, repo):
    second = fakes.define_other(home)
    first = fakes.start(home, "first", "reporting", "--transcript")
    for number in range(10):
        first.sh(f"seq {number}00000 {number}05000")
    first.sh("seq 200000 >> src/util.py; echo the last word")
    home.run("handover", "first", "--to", "other")
    (briefing,) = until(second.prompts)
    assert len(briefing) < 60_000
    assert "the last word" in briefing
    assert "no task in hand" in briefing


def test_what_cannot_be_handed_over_is_refused_with_nothing_changed(home):
    home.configure(f"[cli.absent]\ncommand = {json.dumps(['no-such-program'])}\nagent = true\n" + BROKEN)
    first = fakes.start(home, "first")
    home.shell("sh")
    first.stall()
    assert "No agent" in home.fails(3, "handover", "sh", "--to", "claude")
    assert "no agent CLI" in home.fails(2, "handover", "first", "--to", "shell")
    assert "claude" in home.fails(2, "handover", "first", "--to", "clawde")
    assert "no-such-program" in home.fails(1, "handover", "first", "--to", "absent")
    assert "bad settings" in home.fails(1, "handover", "first", "--to", "broken")
    assert (home.names(), first.state()) == (["first", "sh"], "working")


def test_the_ui_shows_a_limit_and_hands_over_from_the_inbox(home, attach):
    second = fakes.define_other(home)
    first = fakes.start(home, "first")
    home.run("send", "first", "limit 7200\nsay finished", "--wait")
    first.becomes("limited")
    (home.root / "other.seen").write_text("7200\n")
    outer = attach("◷ 1 limited")
    outer.see(f"until {home.pane('first')['resets_at'][11:16]}")
    outer.command("i")
    outer.see("n give up · c try now · h hand over")
    outer.type("h")
    outer.see("Hand first's task")
    outer.type("other\r")
    outer.see("● finished")
    assert len(second.answered()) == 1


def test_a_crash_in_a_hand_over_leaves_the_task_with_one_agent(home):
    home.inject(patches.die_once_in_hand_over, home.root / "died")
    second = fakes.define_other(home)
    first = fakes.start(home, "first")
    (home.root / "other.seen").write_text("7200\n")
    home.run("send", "first", "limit 7200", "--wait")
    first.becomes("limited")
    assert home.attempt("handover", "first", "--to", "other").returncode != 0
    until(second.answered)
    until_equal(lambda: [turn["outcome"] for turn in home.json("timeline")], ["handed-over", "done"])


def test_a_turn_that_waits_for_a_subagent_is_handed_over_unfinished(home):
    fakes.define_other(home)
    fakes.start(home, "first", "reporting", "--transcript")
    with home.start("ask", "first", f"subagent {home.root / 'gate'}\nsay the final word") as ask:
        home.wait("first", "Waiting for 1 background")
        home.run("handover", "first", "--to", "other")
        (home.root / "gate").touch()
        assert ask.communicate()[0] == b"the final word\n"


def test_neither_a_turn_that_was_given_up_nor_an_earlier_agents_goes_along(home):
    second = fakes.define_other(home)
    home.shell("own")
    fakes.start_in_shell(home, "own", "earlier")
    home.run("ask", "own", "say for another client")
    type_by_hand(home, "own", "/quit")
    until_equal(lambda: home.pane("own")["agent"], None)
    agent = fakes.start_in_shell(home, "own", folder="..")
    home.run("send", "own", "limit 7200", "--wait")
    agent.becomes("limited")
    home.run("deny", "own")
    home.run("handover", "own", "--to", "other")
    (briefing,) = until(second.prompts)
    assert ("no task in hand" in briefing, "another client" in briefing) == (True, False)


def test_private_files_are_only_named_and_nothing_is_decrypted(home, repo):
    second = fakes.define_other(home)
    fakes.start(home, "first")
    names = (
        "secrets/db.txt",
        ".aws/config",
        "credentials/prod.yaml",
        "prod.tfvars",
        "deploy/id_rsa",
        ".env.local",
    )
    with (home.root / ".gitconfig").open("a") as config:
        config.write('\n[diff "crypt"]\n\ttextconv = sed s/x/CONTENT/\n')
    repo.write(
        {".gitattributes": "*.py diff=crypt\n", "src/util.py": "x\n"} | dict.fromkeys(names, "CONTENT\n")
    )
    home.run("handover", "first", "--to", "other")
    (briefing,) = until(second.prompts)
    assert ("prod.tfvars" in briefing, "+x" in briefing, "CONTENT" in briefing) == (True, True, False)


def test_a_second_hand_over_has_the_task_and_the_diff_once_and_mentions_no_file(home, repo):
    fakes.define_other(home, "second", "--transcript")
    third = fakes.define_other(home, "third")
    first, sibling = fakes.start(home, "first"), fakes.start(home, "sibling")
    repo.write({"src/util.py": "the key is in @server.pem\n"})
    home.run("send", "first", "limit 7200\nsay see @notes.md", "--wait")
    first.becomes("limited")
    home.run("send", "sibling", "say held")
    home.run("handover", "first", "--to", "second")
    home.run("wait", "second", "--until", "limited")
    home.run("handover", "second", "--to", "third")
    (briefing,) = until(third.prompts)
    assert [briefing.count(part) for part in ("+the key is in \\@server.pem", " @server", "Finish its")] == [
        1,
        0,
        1,
    ]
    assert briefing.rstrip().endswith("again:\nlimit 7200\nsay see @notes.md")
    assert "over to z4" in home.fails(3, "send", "first", "say more")
    assert ("sibling", "limited") in [(item["name"], item["kind"]) for item in home.json("inbox")]
    assert sibling.prompts() == []
