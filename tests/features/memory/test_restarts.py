"""A run in a pane ends with its turn, whatever becomes of the server meanwhile."""

import json
import os
import signal

import pytest

from tests.support import fakes
from tests.support.database_lock import locked
from tests.support.home import is_running
from tests.support.waiting import until, until_equal

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("unhurried")]


def ended_runs(home):
    until_equal(lambda: home.json("memory", "pending"), [])
    return home.json("memory", "turns")


def test_a_run_goes_on_under_the_next_server_with_its_credit_and_its_secrets(home, repo):
    home.run("memory", "add", "The invoice tests need the ledger")
    home.env["LEDGER_TOKEN"] = "opensesame"  # known for a secret only by its variable
    agent = fakes.start(home, "agent")
    gate = agent.stall("sh zerotui memory credit k1 'it helped' >/dev/null; echo in with $LEDGER_TOKEN")
    until(lambda: home.json("memory", "pending"))
    home.crash()
    assert len(home.json("memory", "pending")) == 1
    gate.touch()
    (run,) = ended_runs(home)
    assert (run["credited"], run["task_id"]) == (["k1"], f"zerotui:{home.json('timeline')[0]['id']}")
    assert run["summary"].startswith("in with ")
    assert "opensesame" not in run["summary"]


@pytest.mark.parametrize(("setting", "summary"), [("", "all done"), ("timeline_days = 0", "")])
def test_a_run_ends_though_the_server_died_just_after_its_turn(setting, summary, home, repo):
    home.configure(setting)
    gate = fakes.start(home, "agent").stall("say all done")
    until(lambda: home.json("memory", "pending"))
    with locked(home, name="memory.db"):
        gate.touch()
        until_equal(lambda: [turn["outcome"] for turn in home.json("timeline")], ["done"])
        pid = home.json("status")["pid"]
        os.kill(pid, signal.SIGKILL)  # and the lock goes before the next server needs the file
        until(lambda: not is_running(pid))
    assert [run["summary"] for run in ended_runs(home)] == [summary]


def test_a_power_cut_ends_a_panes_run_and_leaves_a_scripts_open(home, repo):
    request = json.dumps({"task": "sort the invoices", "task_id": "turn1"})
    home.run("memory", "preflight", "--payload-stdin", stdin=request.encode())
    fakes.start(home, "agent").stall()
    until_equal(lambda: len(home.json("memory", "pending")), 2)
    home.kill_everything()
    home.run("server", "start")
    until_equal(lambda: [run["task_id"] for run in home.json("memory", "pending")], ["turn1"])
