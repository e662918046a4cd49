"""A graph waits out a limit, or moves its task to an agent that a person has named."""

import json

import pytest

from tests.features.task_graphs.test_task_graphs import create, finish, states, task, tasks
from tests.support import agent_scenarios, fakes
from tests.support.waiting import until, until_equal
from tests.support.wall_clock import WallClock

pytestmark = pytest.mark.long


@pytest.mark.parametrize("mishap", ["none", "crash", "reboot"])
def test_a_limit_stops_the_clock_and_fails_nothing(mishap, home):
    clock = WallClock(home)
    stranger = fakes.define_other(home)
    agent = fakes.start(home, "one", "reporting", "--transcript")
    home.run("new", "--agent", "other")
    first = task("first", "limit 7200\nsay reply of first", agent="one", timeout=5)
    create(home, first, task("free", agent="one"), task("after", None, "first", agent="one"))
    home.run("orchestrate", "run", "job", "--detach")
    until_equal(lambda: states(home), {"first": "limited", "free": "pending", "after": "pending"})
    until(lambda: tasks(home)["first"]["seconds"] > 6)
    if mishap == "crash":
        home.crash()
    if mishap == "reboot":
        home.kill_everything()
    agent.becomes("limited")
    assert "usage limit" in tasks(home)["first"]["reason"]
    fakes.end_limit(home)
    clock.set_ahead(7300)
    assert {key: each["reply"] for key, each in finish(home).items()} == {
        k: f"reply of {k}" for k in states(home)
    }
    assert (len(agent.answered()), agent.refusals(), stranger.prompts()) == (3, 1, [])


@pytest.mark.parametrize("at_limit", ["fail", "count-down"])
@pytest.mark.parametrize("named_in", ["task", "run"])
def test_five_tasks_finish_though_the_first_agent_is_limited_halfway(at_limit, named_in, home, repo):
    second = fakes.define_other(home)
    first = fakes.start(home, "claude", "reporting", "--transcript", "--at-limit", at_limit)
    (home.root / "other.seen").write_text("7200\n")
    prompts = ["say one", "say two", "act third.txt\nlimit 7200\nsay three", "say four", "say five"]
    agents = {"agent": ["claude", "other"]} if named_in == "task" else {}
    create(
        home,
        *(
            task(f"t{n}", f"{each}", *([f"t{n - 1}"] if n else []), **agents)
            for n, each in enumerate(prompts)
        ),
    )
    done = finish(home, 0, *(() if agents else ("--agent", "claude", "--agent", "other")))
    assert [(each["pane_name"], each["reply"]) for each in done.values()] == [
        *(("claude", word) for word in ("one", "two")),
        *(("other", word) for word in ("three", "four", "five")),
    ]
    assert "echo acted >> third.txt" in second.prompts()[0]
    assert (len(first.prompts()), first.refusals(), len(second.prompts())) == (3, 1, 3)


def test_a_task_moves_once_and_then_waits(home):
    clock = WallClock(home)
    second, third = fakes.define_other(home), fakes.define_other(home, "third")
    first = fakes.start(home, "claude")
    create(home, task("only", "limit 7200\nsay at last", agent=["claude", "other", "third"]))
    home.run("orchestrate", "run", "job", "--detach")
    until(second.refusals)
    until(
        lambda: "usage limit" in tasks(home)["only"]["reason"] and tasks(home)["only"]["pane_name"] == "other"
    )
    until(lambda: "goes_on" in str(agent_scenarios.stored(home, "open_turns")))
    home.crash()
    assert home.attempt("orchestrate", "run", "job", "--timeout", 3).returncode == 124
    for quota in ("quota", "other.quota"):
        fakes.end_limit(home, quota)
    clock.set_ahead(7300)
    assert finish(home)["only"]["reply"] == "at last"
    assert (first.answered(), len(second.answered()), third.starts()) == ([], 1, [])


def test_a_hand_over_takes_the_task_and_those_that_name_its_pane(home):
    second = fakes.define_other(home)
    first = fakes.start(home, "one")
    gate = home.root / "gate"
    create(home, task("a", f"stall {gate}\nsay moved", agent="one"), task("b", None, "a", agent="one"))
    home.run("orchestrate", "run", "job", "--detach")
    until_equal(lambda: (states(home)["a"], first.state()), ("running", "working"))
    home.run("handover", "one", "--to", "other")
    until(second.prompts)
    home.run("server", "restart")
    gate.touch()
    done = finish(home)
    assert ([each["pane_name"] for each in done.values()], first.answered()) == (["other", "other"], [])


def test_a_check_waits_for_a_subagent(home):
    fakes.start(home, "one")
    gate = home.root / "gate"
    create(
        home,
        task("a", f"subagent {gate}\nact built\nsay final", check="test -e built"),
        task("b", "serve", "a"),
    )
    home.run("orchestrate", "run", "job", "--detach")
    home.wait("one", "Waiting for 1 background")
    assert home.attempt("orchestrate", "run", "job", "--timeout", 3).returncode == 124
    gate.touch()
    assert finish(home)["a"]["reply"] == "final"


def test_a_failed_graph_is_in_the_inbox_until_it_is_retried_or_dismissed(home):
    fakes.start(home, "one")
    create(home, task("a", check="test -e fixed"))

    def graphs():
        return [
            (item["id"], item["kind"], item["summary"])
            for item in home.json("inbox")
            if item["name"] == "job"
        ]

    finish(home, 1)
    home.run("server", "restart")
    assert graphs() == [("g1", "error", "the graph has failed at a")]
    home.run("dismiss", "g1")
    assert graphs() == []
    finish(home, 1, "--retry")
    assert len(graphs()) == 1
    (home.folder / "fixed").touch()
    finish(home, 0, "--retry")
    assert graphs() == []


def test_every_agent_of_a_list_is_checked_before_anything_runs(home):
    agent = fakes.start(home, "one")
    create(home, task("a", agent=["one", "nobody"]))
    assert "nobody" in home.fails(1, "orchestrate", "run", "job")
    assert json.loads(home.run("orchestrate", "status", "job", "--json"))["tasks"][0]["agent"] == [
        "one",
        "nobody",
    ]
    assert agent.prompts() == []


def test_closing_the_second_choice_fails_no_task(home):
    one = fakes.start(home, "one")
    fakes.start(home, "two")
    gate = home.root / "gate"
    create(home, task("a", f"stall {gate}", agent=["one", "two"]), task("b", None, "a", agent=["one", "two"]))
    home.run("orchestrate", "run", "job", "--detach")
    until(one.prompts)
    home.run("close", "two")
    gate.touch()
    assert finish(home)["b"]["state"] == "done"


@pytest.mark.parametrize("at_limit", ["fail", "menu"])
def test_the_task_of_a_removed_graph_does_not_go_on(at_limit, home):
    clock = WallClock(home)
    agent = fakes.start(home, "one", "reporting", "--at-limit", at_limit)
    home.run("orchestrate", "run", create(home, task("a", "limit 7200")), "--detach")
    until_equal(lambda: states(home), {"a": "limited"})
    home.run("orchestrate", "rm", "job")
    fakes.end_limit(home)
    clock.set_ahead(7300)
    assert home.run("ask", "one", "say next") == "next"
    assert agent.answered() == ["say next"]
