"""Plans through the real server, command line and UI. No model is set up in any of these."""

import json
import os
import signal
import time
from contextlib import closing

import apsw
import pytest

from tests.support import fakes
from tests.support.plans import contents, fill, jpeg, snapshot_of
from tests.support.waiting import PATIENCE, until, until_equal

pytestmark = pytest.mark.long

PHOTOS = {
    "a.JPG": jpeg("2021:03:01 10:00:00"),
    "b.jpg": jpeg("2021:03:01 10:00:00"),
    "[c].png": "x",
    "n.txt": "",
}
FILED = {"2021-03/a.JPG", "_duplicates/b.jpg", "2019-06/[c].png", "n.txt"}


def create(home, *steps):
    (home.root / "steps.json").write_bytes(
        json.dumps({"Steps": steps}, indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    )
    return home.json("plan", "create", "../steps.json")


def approval(plan):
    return "plan", "apply", plan["id"], "--digest", plan["digest"]


def states(home):
    return [each["state"] for each in home.json("plan", "ls")]


def test_photos_from_preview_to_undo(home):
    fill(home.folder, PHOTOS)
    original, preview = snapshot_of(home.folder), home.run("plan", "photos", ".", "--deduplicate")
    assert "b.jpg → _duplicates/b.jpg  (same as 2021-03/a.JPG)" in preview
    assert "not the digest" in home.fails(3, "plan", "apply", "p1", "--digest", "0" * 64)
    home.fails(2, "plan", "apply", "p1")
    assert "succeeded, 6 of 6 steps" in home.run(*preview.split("\n")[-1].split()[1:])
    assert contents(home.folder).keys() == FILED
    home.run("plan", "undo", "p1")
    assert contents(home.folder).keys() == FILED
    home.run("plan", "undo", "p1", "--yes", "--only", "2021-03")
    assert "p2 is stale" in home.fails(3, *approval(home.json("plan", "show", "p2")))
    home.run("plan", "undo", "p1", "--yes")
    assert snapshot_of(home.folder) == original
    assert "undone" in home.run("plan", "ls")


def test_a_plan_expires_as_the_setting_says(home):
    fill(home.folder, PHOTOS)
    assert home.json("plan", "photos", ".")["state"] == "ready"
    home.reconfigure("plan_expiry_seconds = 0.001")
    assert "expired" in home.fails(3, *approval(home.json("plan", "photos", ".")))


def test_eight_concurrent_applies_and_one_after_a_restart_run_once(home):
    home.shell("kept")  # with a pane, the keeper starts the next server
    plan = create(home, {"run": "echo ran >> log"}, {"mkdir": "made"})
    callers = [home.start(*approval(plan), "--json") for _ in range(8)]
    results = [json.loads(each.communicate()[0]) for each in callers]
    assert ([each.returncode for each in callers], sum(each["ran"] for each in results)) == ([0] * 8, 1)
    home.crash()
    assert "did not run again" in home.run(*approval(plan))
    assert contents(home.folder) == {"log": b"ran\n"}


@pytest.mark.parametrize("ending", ["crash", "worker", "ctrl+c", "cancel"])
def test_a_plan_that_is_cut_short_can_be_finished(home, ending):
    home.shell("kept")
    waiting = "touch waits; until test -e go; do sleep 0.05; done"
    plan = create(home, {"write": "a", "content": "1"}, {"run": waiting}, {"write": "b", "content": "2"})
    with home.start(*approval(plan)) as applying:
        until((home.folder / "waits").exists)
        assert "p1 is at work" in home.fails(3, *approval(create(home, {"mkdir": "x"})))
        if ending == "crash":
            home.crash()
        elif ending == "worker":
            next(
                each
                for each in home.processes()
                if each.cmdline()[-1:] == [waiting] and each.parent().name() != "sh"
            ).parent().kill()
            assert b"plan resume p1" in applying.stderr.read()
        elif ending == "cancel":
            home.run("plan", "cancel", "p1")
        else:
            os.kill(applying.pid, signal.SIGINT)
        assert applying.wait() == (130 if ending == "ctrl+c" else 1)
    until_equal(lambda: states(home)[0], "interrupted" if ending in ("crash", "worker") else "cancelled")
    (home.folder / "go").touch()
    assert "plan resume p1" in home.fails(1, *approval(plan))
    assert not (home.folder / "b").exists()
    home.run("plan", "resume", "p1", "--skip-conflicts", "--yes")
    assert (home.folder / "b").read_text() == "2"


def test_the_next_server_announces_a_plan_that_it_finds_interrupted(home):
    home.shell("kept")
    plan = create(home, {"run": "touch waits; until test -e go; do sleep 0.05; done"})
    home.run(*approval(plan), "--detach")
    until((home.folder / "waits").exists)
    with closing(apsw.Connection(str(home.state / "plans.db"))) as database:
        database.set_busy_timeout(int(PATIENCE * 1000))
        database.execute("BEGIN IMMEDIATE")  # which holds up the reconciling until we listen
        home.crash()
        (home.folder / "go").touch()
        with home.listen() as raw:
            database.execute("ROLLBACK")
            event = raw.next_event("plan-changed")
    assert (event["plan"], event["state"]) == ("p1", "interrupted")


@pytest.mark.parametrize("job", [["ls"], ["show", "p9"], ["create", "../steps.json"]])
def test_any_job_that_finds_a_plan_interrupted_announces_it(home, job):
    create(home, {"mkdir": "made"})
    with closing(apsw.Connection(str(home.state / "plans.db"))) as database, home.listen() as raw:
        database.execute("UPDATE plans SET state = 'running', started = ?", [time.time()])  # with no runner
        assert home.attempt("plan", *job).returncode == ("p9" in job)
        event = raw.next_event("plan-changed")
    assert (event["plan"], event["state"]) == ("p1", "interrupted")
    assert "The plan p1 was interrupted" in home.run("status")


def test_a_plan_whose_database_fails_under_it_is_announced_as_interrupted(home):
    plan = create(home, {"mkdir": "made"})
    with closing(apsw.Connection(str(home.state / "plans.db"))) as database, home.listen() as raw:
        database.execute(
            "CREATE TRIGGER broken BEFORE INSERT ON receipts BEGIN SELECT raise(ABORT, 'no'); END"
        )
        home.fails(1, *approval(plan))
        event = raw.next_event("plan-changed")
    assert (event["plan"], event["state"]) == ("p1", "interrupted")


def test_an_agent_proposes_and_only_a_person_approves(home):
    agent, theirs = fakes.start(home, "coder"), create(home, {"write": "a.txt", "content": "hello\n"})
    plan = json.loads(agent.sh("zerotui plan create ../steps.json --json").removesuffix("status 0"))
    (request,) = (each for each in home.json("inbox") if each["kind"] == "request")
    assert "+hello" in request["question"]
    attempts = [
        " ".join(approval(plan)),
        f"approve {request['id']}",
        "plan undo p2 --yes",
        "plan resume p2 --yes",
    ]
    for attempt in (*attempts, f"plan show {theirs['id']}", "plan photos ..", "bot 'apply p2' --yes"):
        assert agent.sh(f"zerotui {attempt}").endswith("status 3"), attempt
    assert contents(home.folder) == {}
    home.run("approve", request["id"])
    until_equal(lambda: states(home), ["ready", "succeeded"])
    assert "stale" in home.fails(3, *approval(theirs))

    create(home, {"mkdir": "unwanted"})
    agent.sh("zerotui plan create ../steps.json")
    home.run("deny", next(each["id"] for each in home.json("inbox") if each["kind"] == "request"))
    until_equal(lambda: states(home)[-1], "cancelled")


def test_the_palette_preview_history_and_recovery(home, attach):
    fill(home.folder, PHOTOS)
    ui = attach()
    ui.command(":organise\r\r\r")
    ui.see("[c].png → 2019-06/[c].png")
    ui.type("an")
    ui.type("ay")
    ui.see("✓ succeeded")
    assert contents(home.folder).keys() == FILED
    fill(home.folder, {"2021-03/a.JPG": "retouched"})
    ui.type("u")
    ui.see("2021-03/a.JPG has changed since")
    ui.type("s")
    ui.see("? ready")
    ui.type("ay")
    ui.see("✓ succeeded")
    assert contents(home.folder).keys() == {"2021-03/a.JPG", "b.jpg", "[c].png", "n.txt"}

    plan = create(home, {"run": "touch waits; until test -e go; do sleep 0.05; done"}, {"mkdir": "last"})
    ui.command("P\r")
    ui.see("irreversible")
    ui.type("ay")
    ui.see("Applying ▕")
    until((home.folder / "waits").exists)
    home.crash()
    (home.folder / "go").touch()
    ui.see("▲ interrupted")
    ui.type("r")
    ui.see("may have run")
    ui.type("s")
    ui.see("? ready")
    ui.type("ay")
    until((home.folder / "last").exists)
    assert home.json("plan", "show", plan["id"])["actions"][0]["receipt"]["outcome"] == "unknown"


def test_a_plan_names_the_agent_that_proposed_it(home):
    agent, theirs = fakes.start(home, "coder"), create(home, {"mkdir": "docs"})
    agent.sh("zerotui plan create ../steps.json")
    assert "proposed by coder in project" in home.run("plan", "show", "p2")
    assert "proposed by" not in home.run("plan", "show", theirs["id"])
