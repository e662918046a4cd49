"""Verbs reach other hosts by HOST:TARGET and by --host."""

import json
import subprocess

import pytest

from tests.support import fakes
from tests.support.git_repo import Repo
from tests.support.waiting import until, until_equal
from zerotui.runtime.verbs import Ref
from zerotui.server.verb_catalog import every_verb

long = pytest.mark.long


def test_every_argument_that_names_a_pane_takes_a_host():
    about_panes = [
        (verb.name, parameter)
        for verb in every_verb().values()
        for parameter in verb.parameters.values()
        if verb.section
        and (parameter.name in ("target", "pane", "of", "other") or "TARGET" in parameter.label)
    ]
    assert len(about_panes) > 25
    assert [(name, each.name) for name, each in about_panes if not isinstance(each.spec.value, Ref)] == []


@long
def test_pane_verbs_reach_the_host_that_their_target_names(home, box):
    home.shell("same")
    box.shell("same")
    box.add()
    assert home.run("ask", "box:same", "echo $HOME") == str(box.root)
    assert home.run("ask", "same", "echo $HOME") == str(home.root)
    assert str(box.root) in home.run("read", "BOX:project/same")
    second = home.run("new", "--split", "right", "--of", "box:same", "--name", "side")
    assert second == "box:z2"
    home.run("rename", second, "with:colon")
    home.run("swap", "box:same", "box:with:colon")
    assert "works on one host" in home.fails(2, "swap", "same", second)
    home.run("close", second)
    assert box.names() == ["same"]
    assert "box:z1" in home.fails(1, "read", "box:nobody")


@long
def test_workspaces_there_are_added_listed_and_used(home, box):
    home.shell("same")
    box.shell("same")
    box.add()
    (box.root / "other").mkdir()
    home.run("workspace", "add", "box:~/other")
    assert [each["name"] for each in home.json("workspace", "ls")] == ["project", "box:project", "box:other"]
    assert home.run("workspace", "ls", "--host", "box").split("\n")[-1].split()[0] == "box:other"
    home.run("--host", "box", "new", "--name", "third", "--cwd", "other")
    assert box.pane("third")["workspace"] == "other"
    assert "box:project" in home.run("ls")


@long
def test_text_from_standard_input_arrives_whole(home, box):
    far = fakes.start(box, "far")
    box.add()
    text = "say 한글 'quoted' $HOME \\\n" + "x" * 100_000
    home.run("send", "box:far", "-", "--wait", stdin=text.encode())
    assert far.prompts() == [text]


@long
def test_a_blocked_agent_there_is_in_the_inbox_and_the_events_here(home, box):
    far = fakes.start(box, "far")
    box.add()
    with home.start("events", "--json", stderr=subprocess.DEVNULL) as events:
        until(lambda: home.run("bot-chat", "hello") is not None)
        far.block("touch made")
        (item,) = until(lambda: home.json("inbox"))
        assert (item["id"], item["name"], item["kind"]) == ("box:z1", "box:far", "blocked")
        home.run("approve", item["id"])
        until((box.folder / "made").exists)
        changed = next(e for e in map(json.loads, events.stdout) if e["event"] == "state-changed")
        events.terminate()
    assert (changed["host"], changed["pane"]) == ("box", "box:z1")


@long
def test_a_review_goes_to_another_hosts_agent(home, repo, box):
    far, log = fakes.start(box, "far"), box.logger("log")
    box.add()
    (home.folder / "plan.md").write_text("say the plan\n")
    home.run("review", "comment", "plan.md:1", "Say more.")
    assert "holds no agent" in home.fails(3, "review", "send", "box:log")
    home.run("review", "send", "box:far")
    until(lambda: far.prompts() and "Say more." in far.prompts()[0])
    assert (len(far.prompts()), log.received()) == (1, b"")


@long
def test_a_note_goes_to_another_hosts_pane(home, box):
    far, log = fakes.start(box, "far"), box.logger("log")
    box.add()
    (home.folder / "plan.md").write_text("say the plan\n")
    home.run("notes", "send", "plan.md", 1, "box:far")
    until_equal(far.prompts, ["say the plan"])
    assert home.run("notes", "send", "plan.md", 1, "box:log") == "pasted"
    log.expect(b"say the plan")


@long
def test_an_automation_lives_on_its_targets_host(home, box):
    far = fakes.start(box, "far")
    box.add()
    made = home.json("automation", "create", "every 1h", "box:far", "say hi")
    assert (made["id"], home.json("automation", "ls")) == ("box:a1", [])
    home.run("automation", "run", made["id"])
    until(far.prompts)


@long
def test_a_worktree_is_made_on_its_workspaces_host(home, box):
    Repo.create(box)
    box.run("workspace", "add", ".")
    box.add()
    home.run("worktree", "add", "fix", "--in", "box:project", "--agent", "shell")
    assert [each["name"] for each in box.json("workspace", "ls")] == ["project", "fix"]
