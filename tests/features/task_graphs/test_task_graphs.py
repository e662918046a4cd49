import json

import pytest

from tests.support import fakes, patches
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long


def create(home, *tasks):
    (home.folder / "tasks.json").write_text(json.dumps({"name": "job", "tasks": list(tasks)}))
    return home.run("orchestrate", "create", "tasks.json")


def task(key, prompt=None, *deps, **more):
    return {"key": key, "prompt": prompt or f"say reply of {key}", "deps": deps, **more}


def tasks(home):
    return {each["key"]: each for each in home.json("orchestrate", "status", "job")["tasks"]}


def states(home):
    return {key: each["state"] for key, each in tasks(home).items()}


def finish(home, status=0, *options):
    done = home.attempt("orchestrate", "run", "job", "--json", *options)
    assert done.returncode == status, done
    return {each["key"]: each for each in json.loads(done.stdout)["tasks"]}


def last_lines(*agents):
    return sorted(prompt.split("\n")[-1] for agent in agents for prompt in agent.prompts())


@pytest.mark.parametrize("kind", fakes.KINDS)
def test_a_diamond_runs_across_a_kill(home, kind):
    """One branch ends while there is no server, and the other under the next one."""
    agents = [fakes.start(home, name, kind) for name in ("one", "two")]
    gates = {key: home.root / key for key in ("left", "right")}
    middle = [task(key, f"stall {gate}\nsay reply of {key}", "top") for key, gate in gates.items()]
    name = create(home, task("top"), *middle, task("bottom", None, "left", "right"))
    with home.start("orchestrate", "run", name) as first:
        until(lambda: len(last_lines(*agents)) == 3)
        assert states(home) == {"top": "done", "left": "running", "right": "running", "bottom": "pending"}
        home.crash(meanwhile=gates["left"].touch)
        assert b"top: done" in first.communicate()[1]
    until_equal(lambda: states(home)["left"], "done")
    assert states(home)["right"] == "running"
    gates["right"].touch()
    done = finish(home)
    assert last_lines(*agents) == sorted(f"say reply of {key}" for key in done)
    assert all(each["reply"].strip("● ") == f"reply of {key}" for key, each in done.items()), done
    (last,) = (prompt for agent in agents for prompt in agent.prompts() if prompt.endswith("bottom"))
    assert ("reply of left" in last, "reply of right" in last, "reply of top" in last) == (True, True, False)


@pytest.mark.parametrize("moment", ["queued", "unsent", "pasted", "entered"])
def test_a_kill_as_a_task_goes_in_never_sends_it_twice(home, moment):
    home.inject(patches.die_once_in_delivery, moment, home.root / "died")
    agent = fakes.start(home, "one")
    home.attempt("orchestrate", "run", create(home, task("only")))
    assert (home.root / "died").exists()
    if moment == "unsent":  # which nobody can know
        assert "shows no sign of it" in finish(home, 1)["only"]["reason"]
        assert agent.received() == ""
    assert "reply of only" in finish(home, 0, "--retry")["only"]["reply"]
    assert agent.prompts() == ["say reply of only"]


def test_a_failed_task_or_check_skips_what_follows_until_it_is_retried(home):
    agent = fakes.start(home, "one")
    checked = task("checked", check="echo 3 tests broke; test -e fixed")
    create(
        home,
        task("broken", "fail"),
        task("after", None, "broken"),
        checked,
        task("then", None, "checked"),
        task("free"),
    )
    done = finish(home, 1)
    assert states(home) == {
        "broken": "failed",
        "after": "skipped",
        "checked": "failed",
        "then": "skipped",
        "free": "done",
    }
    assert "overloaded" in done["broken"]["reason"]
    assert "3 tests broke" in home.run("orchestrate", "status", "job")
    finish(home, 1)
    assert len(agent.prompts()) == 3
    (home.folder / "fixed").touch()
    assert finish(home, 1, "--retry")["then"]["state"] == "done"
    assert agent.prompts().count("say reply of free") == 1


def test_time_stands_still_while_a_person_is_asked(home):
    asker, slow = fakes.start(home, "asker"), fakes.start(home, "slow")
    create(
        home,
        task("asks", "run touch made", agent="asker", timeout=6),
        task("stalls", f"stall {home.root / 'never'}", agent="slow", timeout=1),
        task("hangs", None, "asks", agent="asker", timeout=4, check="sleep 300 & sleep 300"),
    )
    home.run("orchestrate", "run", "job", "--detach")
    until(lambda: states(home) == {"asks": "blocked", "stalls": "failed", "hangs": "pending"})
    until(lambda: tasks(home)["asks"]["seconds"] > 7)
    home.crash()
    until(lambda: tasks(home)["asks"]["seconds"] > 14)
    home.run("approve", "asker")
    done = finish(home, 1)
    assert done["asks"]["state"] == "done"
    assert "longer than 4s" in done["hangs"]["reason"]
    until(lambda: not [p for p in home.processes() if p.info and "sleep" in p.name()])
    assert (slow.state(), asker.choices()) == ("working", ["Yes"])


def test_tasks_get_worktrees_and_agents_of_their_own(home, repo):
    agent = fakes.define(home)
    create(
        home,
        task("새 화면", "sh touch made", worktree=True, check="test -e made"),
        task("first", "sh touch one", worktree="shared"),
        task("second", "sh ls", "first", worktree="shared"),
        task("merge", None, "새 화면", "second", agent="claude"),
    )
    assert "one" in finish(home)["second"]["reply"]
    assert repo.branches() == ["g1-새-화면", "main", "shared"]
    folders = [each["folder"] for each in home.json("worktree", "ls")]
    assert sorted(each["folder"] for each in agent.starts()) == sorted(folders)
    assert all(f"done in {folder}" in agent.prompts()[-1] for folder in folders[1:])


def test_a_worktree_task_runs_in_the_same_subfolder_and_shares_with_no_namesake(home, repo):
    fakes.define(home)
    create(home, *(task(key, worktree=True, check="test -e util.py") for key in ("C++", "C#")))
    home.run("orchestrate", "create", "tasks.json", "--in", "src")
    finish(home)
    assert repo.branches() == ["g2-C", "g2-C-2", "main"]


def test_only_agents_here_are_used_and_a_stopped_graph_waits(home):
    (home.root / "elsewhere").mkdir()
    far = fakes.start(home, "far", pane=("--cwd", "../elsewhere"))
    home.shell("sh")
    gate = home.root / "gate"
    create(home, task("a", f"stall {gate}"), task("b", None, "a"))
    assert "No agent is open" in home.fails(1, "orchestrate", "run", "job")
    assert "holds no agent" in home.fails(1, "orchestrate", "run", "job", "--agent", "sh")
    assert "Agents may not" in far.sh("zerotui orchestrate run job")
    home.fails(124, "orchestrate", "run", "job", "--agent", "far", "--timeout", "0.5")
    until(lambda: len(far.prompts()) == 2)
    home.run("orchestrate", "stop", "job")
    home.run("server", "restart")
    gate.touch()
    until_equal(lambda: home.json("orchestrate", "ls")[0]["state"], "stopped")
    assert len(far.prompts()) == 2
    assert finish(home)["b"]["state"] == "done"
    home.run("orchestrate", "rm", "g1")
    assert "no graph 'job'" in home.fails(1, "orchestrate", "status", "job")


def test_after_a_reboot_a_task_that_was_under_way_is_not_sent_again(home):
    agent = fakes.start(home, "one")
    home.run("orchestrate", "run", create(home, task("a", f"stall {home.root / 'never'}")), "--detach")
    until(agent.prompts)
    home.kill_everything()
    assert "was ended before it answered" in finish(home, 1)["a"]["reason"]
    assert len(agent.prompts()) == 1
