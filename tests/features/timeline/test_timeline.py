"""The timeline has each turn once, and keeps no more than the settings allow."""

import json
import time
from datetime import datetime

import pytest

from tests.support import agent_scenarios, fakes
from tests.support.waiting import until, until_equal
from tests.support.wall_clock import DAY, WallClock

SECRET = "sk-ant-api03-" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7" * 2


def turns(home, *options):
    return [(turn["prompt"], turn["outcome"], turn["reply"]) for turn in home.json("timeline", *options)]


def in_database(home, text):
    return any(text.encode() in file.read_bytes() for file in home.state.glob("zerotui.db*"))


def test_a_turn_has_its_prompt_reply_times_files_and_cost(home, repo):
    (home.folder / "dirty-before").touch()
    time.sleep(0.05)  # file times are coarse
    fakes.start(home, "agent", "reporting", "--transcript", "--model", "claude-sonnet-4-5")
    home.run("ask", "agent", "sh touch 새.txt; git rm -q src/util.py")
    home.run("ask", "agent", "say nothing changed")
    home.fails(1, "ask", "agent", "fail")
    first, second, third = home.json("timeline")
    assert (first["id"], first["pane"], first["workspace"], first["sender"]) == (
        "turn1",
        "z1",
        "project",
        "cli",
    )
    assert (first["files"], second["files"]) == (["src/util.py", "새.txt"], [])
    assert (second["reply"], second["tokens"], second["usd"]) == ("nothing changed", 1050, 0.00375)
    assert (third["outcome"], third["reply"], third["reason"]) == ("error", None, "overloaded")
    started, ended = (datetime.fromisoformat(first[key]).timestamp() for key in ("started", "ended"))
    assert time.time() - 60 < started <= ended <= time.time()
    assert "nothing changed" in home.run("timeline")


@pytest.mark.long
@pytest.mark.parametrize("kind", fakes.KINDS)
def test_prompts_typed_by_hand_are_turns_too(kind, home):
    agent = fakes.start(home, "agent", kind)
    prompts = [f"stall {home.root / name}" for name in "ab"]
    for name, prompt in zip("ab", prompts, strict=True):
        agent_scenarios.type_by_hand(home, "agent", prompt)
        agent.becomes("working")
        (home.root / name).touch()
        home.run("wait", "agent", "--until", "idle")
    assert [(each[0], each[1], each[2].split("\n")[-1]) for each in turns(home)] == [
        (p, "done", "ok") for p in prompts
    ]
    assert {turn["sender"] for turn in home.json("timeline")} == {"you"}


def test_a_prompt_typed_during_a_turn_does_not_take_its_reply(home):
    agent = fakes.start(home, "agent", "reporting")
    gate = home.root / "gate"
    with home.start("ask", "agent", f"stall {gate}\nsay mine") as ask:
        until(agent.prompts)
        home.run("send", "agent", "--raw", "say typed")
        home.wait("agent", "say typed")
        gate.touch()
        assert ask.communicate()[0] == b"mine\n"
    home.run("wait", "agent", "--idle-ms", 300)
    home.run("key", "agent", "enter")
    until_equal(lambda: [reply for _, _, reply in turns(home)], ["mine", "typed"])


def test_a_turn_outlasts_a_crash_and_a_pane(home):
    agent = fakes.start(home, "agent", "recorded")
    gate = agent.stall(then="say while it was down")
    until(lambda: agent_scenarios.stored(home, "open_turns"))
    assert turns(home)[0][1:] == ("running", None)
    home.crash(meanwhile=gate.touch)
    until_equal(lambda: turns(home)[0][1:], ("done", "while it was down"))
    agent.stall()
    home.run("close", "agent")
    until_equal(lambda: [outcome for _, outcome, _ in turns(home, "z1")], ["done", "exited"])
    assert turns(home, "--last", 1) == turns(home)[1:]
    assert "nobody" in home.fails(1, "timeline", "nobody")
    assert "--since" in home.fails(2, "timeline", "--since", "lately")


@pytest.mark.parametrize("kind", ["hooked", "recorded"])
def test_a_crash_just_after_a_turn_loses_neither_its_files_nor_its_cost(kind, home, repo):
    (home.folder / "dirty-before").touch()
    time.sleep(0.05)  # file times are coarse
    fakes.start(home, "agent", kind, "--transcript", "--model", "claude-sonnet-4-5")
    home.run("ask", "agent", "sh touch made")
    until(lambda: agent_scenarios.stored(home, "timeline"))
    home.crash(meanwhile=(home.folder / "dirty-after").touch)
    assert [(turn["files"], turn["tokens"]) for turn in home.json("timeline")] == [(["made"], 1050)]


def test_a_turn_keeps_the_files_that_it_committed_before_a_crash(home, repo):
    agent = fakes.start(home, "agent", "recorded")
    commit = "touch made; git add made; git -c user.name=a -c user.email=a@example.com commit -qm made"
    gate = home.root / "gate"
    home.run("send", "agent", f"stall {gate}\nsh {commit}\nstall {gate}2")
    until(lambda: any(json.loads(turn)["commit"] for turn in agent_scenarios.stored(home, "open_turns")))
    gate.touch()
    until(lambda: "made" in (home.folder / ".git" / "logs" / "HEAD").read_text())
    home.crash()
    (home.root / "gate2").touch()
    until_equal(lambda: [turn["files"] for turn in home.json("timeline")], [["made"]])
    assert len(agent.prompts()) == 1


@pytest.mark.long
def test_the_inbox_has_a_reply_from_the_transcript_also_after_a_restart(home):
    agent = fakes.start(home, "agent", "recorded")
    agent.stall(then="say All 12 tests pass.").touch()
    for _ in range(2):
        until_equal(lambda: [item["summary"] for item in home.json("inbox")], ["All 12 tests pass."])
        home.run("server", "restart")


def test_secrets_are_redacted_and_agents_cannot_read_it(home):
    agent = fakes.start(home, "agent")
    assert home.run("ask", "agent", f"say use {SECRET}") == f"use {SECRET}"
    agent_scenarios.type_by_hand(home, "agent", f"stall {home.root / 'never'}\n{SECRET}")
    until(lambda: len(turns(home)) == 2 and agent_scenarios.stored(home, "open_turns"))
    assert SECRET not in home.run("timeline", "--json")
    assert not in_database(home, SECRET[-20:])
    home.run("key", "agent", "escape")
    assert "Agents may not" in agent.sh("zerotui timeline")


def test_a_secret_that_only_the_agents_own_variables_have_is_redacted(home):
    program, log = fakes.install_as_claude(home), home.root / "agent.jsonl"
    command = f"LEDGER_TOKEN=$(echo plain words of entry | tr ' ' -) exec {program} --log {log}"
    home.run("new", "--name", "agent", "--", "sh", "-c", f"{command} --no-hooks --transcript --report")
    home.run("wait", "agent", "--until", "idle")
    assert "plain-words-of-entry" in home.run("ask", "agent", "sh echo $LEDGER_TOKEN")
    assert "plain-words" not in home.run("timeline", "--json")
    assert not in_database(home, "plain-words")


@pytest.mark.long
@pytest.mark.parametrize(
    "setting", ["save_history = false", "memory = false", "memory_days = 0", "timeline_days = 0"]
)
def test_turns_stay_off_the_disk_when_a_setting_says_so(setting, home):
    home.configure(setting)
    fakes.start(home, "agent")
    home.run("ask", "agent", "say private matter")
    assert turns(home) == [("say private matter", "done", "private matter")]
    assert not in_database(home, "private matter")
    home.run("server", "restart")
    assert turns(home) == []


def test_old_turns_are_deleted_and_a_jump_of_the_clock_deletes_none(home):
    clock = WallClock(home)
    home.configure("memory = false\ntimeline_days = 7")
    fakes.start(home, "agent")
    home.run("ask", "agent", "say long ago")
    clock.set_ahead(8 * DAY)
    home.run("ask", "agent", "say lately")
    assert (len(turns(home)), len(turns(home, "--since", "8h"))) == (2, 1)
    home.run("server", "restart")
    until(lambda: not in_database(home, "long ago"))
    assert turns(home) == [("say lately", "done", "lately")]
    home.run("config", "set", "save_history", "false")
    until(lambda: not in_database(home, "lately"))
