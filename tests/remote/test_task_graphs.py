"""Task graphs spread over hosts."""

import json
import time

import pytest

from tests.support import fakes
from tests.support.git_repo import Repo
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long


def create(home, *tasks):
    (home.folder / "tasks.json").write_text(json.dumps({"name": "job", "tasks": tasks}))
    home.run("orchestrate", "create", "tasks.json")


def tasks(home):
    return {each["key"]: each for each in home.json("orchestrate", "status", "job")["tasks"]}


def finish(home, *options, status=0):
    done = home.attempt("orchestrate", "run", "job", *options)
    assert done.returncode == status, done
    return tasks(home)


def test_a_pool_spreads_over_three_hosts_and_replies_are_passed_on(home, box, machine):
    other = machine("other")
    agents = [fakes.start(each, "bot") for each in (home, box, other)]
    box.add()
    other.add()
    gate = home.root / "gate"
    parts = [{"key": key, "prompt": f"stall {gate}\nsay reply {key}"} for key in "abc"]
    create(home, *parts, {"key": "sum", "prompt": "say all", "deps": list("abc"), "agent": "box:bot"})
    home.run(
        "orchestrate",
        "run",
        "job",
        "--detach",
        *(f"--agent={each}" for each in ("bot", "box:claude", "other:")),
    )
    until(lambda: all(agent.prompts() for agent in agents))
    gate.touch()
    done = finish(home)
    assert sorted(each["pane_name"] for each in done.values()) == ["bot", "box:bot", "box:bot", "other:bot"]
    assert all(f"reply {key}" in agents[1].prompts()[1] for key in "abc")
    assert f"done in other:{other.folder}" in agents[1].prompts()[1]
    until_equal(lambda: box.json("orchestrate", "ls"), [])


def test_a_task_runs_once_through_a_cut_and_two_crashes(home, box):
    far, gate = fakes.start(box, "far"), box.root / "gate"
    box.add()
    create(
        home,
        {"key": "a", "prompt": f"stall {gate}\nsay result", "agent": "box:far", "check": "touch checked"},
    )
    home.shell("near")  # for which the keeper starts the next server
    box.cable.homeward.clear()
    home.run("orchestrate", "run", "job", "--detach")
    until(far.prompts)
    box.cut()
    until(lambda: "box, which is unreachable" in tasks(home)["a"]["reason"])
    box.crash()
    home.crash()
    gate.touch()
    until((box.folder / "checked").exists)
    box.mend()
    assert "result" in finish(home)["a"]["reply"]
    assert len(far.prompts()) == 1


def test_an_agent_and_a_worktree_are_made_there_and_a_failure_comes_back(home, box):
    Repo.create(box)
    fakes.define(box)
    box.run("workspace", "add", ".")
    box.add()
    create(
        home,
        {"key": "plain", "prompt": "say one", "agent": "box:claude"},
        {
            "key": "apart",
            "prompt": "say two",
            "agent": "box:project/claude",
            "worktree": "fix",
            "check": "pwd; false",
        },
    )
    done = finish(home, status=1)
    assert (done["plain"]["state"], done["apart"]["state"]) == ("done", "failed")
    assert done["apart"]["reason"].endswith("/fix")
    assert sorted(pane["workspace"] for pane in box.json("ls")) == ["fix", "project"]


@pytest.mark.parametrize(
    ("agent", "said"),
    [
        ("box:nobody", "No pane on box is called"),
        ("box:elsewhere/claude", "It has: project"),
        ("box:sh", "holds no agent"),
        ("box:", "Name a CLI"),
    ],
)
def test_what_cannot_run_is_refused_at_the_start(home, box, agent, said):
    box.shell("sh")
    box.add()
    create(home, {"key": "a", "prompt": "say no", "agent": agent})
    assert said in home.fails(1, "orchestrate", "run", "job")


def test_a_task_there_is_pending_until_it_goes_in_and_is_timed_until_it_ends(home, box):
    far, gate = fakes.start(box, "far"), box.root / "gate"
    box.add()
    box.run("send", "far", "draft", "--no-enter")
    box.wait("far", "❯ draft")
    takes_enter_at = time.monotonic() + 0.15  # the fake takes a quicker one for a line break
    create(home, {"key": "a", "prompt": f"stall {gate}", "agent": "box:far"})
    home.run("orchestrate", "run", "job", "--detach")
    until(lambda: "draft" in tasks(home)["a"]["reason"])
    assert tasks(home)["a"]["state"] == "pending"
    until(lambda: time.monotonic() > takes_enter_at)
    box.run("key", "far", "enter")
    until(lambda: len(far.prompts()) == 2)
    until(lambda: tasks(home)["a"]["seconds"])
    box.run("orchestrate", "rm", "job: a")
    failed = finish(home, status=1)["a"]
    assert "removed there" in failed["reason"]
    assert tasks(home)["a"]["seconds"] == failed["seconds"]


def test_removing_a_graph_takes_its_task_back_once_the_host_can_be_reached(home, box):
    fakes.start(box, "far")
    box.add()
    create(home, {"key": "a", "prompt": f"stall {box.root / 'gate'}", "agent": "box:far"})
    home.run("orchestrate", "run", "job", "--detach")
    until(lambda: box.json("orchestrate", "ls"))
    box.cut()
    home.run("orchestrate", "rm", "job")
    box.mend()
    until_equal(lambda: box.json("orchestrate", "ls"), [])
