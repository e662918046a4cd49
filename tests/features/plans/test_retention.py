"""What plans keep: every undo, whatever the quota and the clock do, and no secret."""

import json
import os
import time
from contextlib import closing, suppress

import apsw
import pytest

from tests.support.plans import PlanDriver, contents, fill
from tests.support.wall_clock import DAY, WallClock
from zerotui.errors import RefusedError, ZerotuiError


@pytest.mark.parametrize("job", ["create", "change"])
def test_no_plan_loses_its_undo_to_make_room(tmp_path, job):
    driver = PlanDriver(tmp_path, quota_mb=1)
    fill(driver.root, {name: name * 400_000 for name in "abc"})
    first, _ = (driver.do({"edit": name, "content": "x"}) for name in "ab")
    step = {"edit": "c", "content": "x"}
    with suppress(RefusedError):
        driver.apply(driver.create(step) if job == "create" else driver("change", step=step, title="Edit c"))
    driver.undo(first)
    assert contents(driver.root) == {"a": b"a" * 400_000, "b": b"x", "c": b"c" * 400_000}


def test_a_cancelled_plan_gives_up_its_room(tmp_path):
    driver = PlanDriver(tmp_path, quota_mb=1)
    fill(driver.root, {"a": "a" * 700_000})
    waiting = driver.create(step := {"edit": "a", "content": "x"})
    with pytest.raises(RefusedError, match="cancel the plans that wait"):
        driver.create(step)
    driver("cancel", plan=waiting["id"])
    driver.do(step)


def test_a_plan_that_ran_while_the_clock_was_ahead_can_be_undone_once(driver, monkeypatch):
    fill(driver.root, {"a": "old"})
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda real=time.time: real() + 3 * DAY)
        plan = driver.do({"edit": "a", "content": "new"}, {"run": "true"})
    driver.undo(plan)
    assert contents(driver.root) == {"a": b"old"}
    resumed, again = (driver.follow_up("resume", plan) for _ in range(2))
    driver.apply(resumed)
    with pytest.raises(RefusedError, match="stale"):
        driver.apply(again)


@pytest.mark.long
def test_a_jump_of_the_clock_expires_no_original(home):
    def create(step):
        (home.root / "steps.json").write_text(json.dumps({"steps": [step]}))
        return home.json("plan", "create", "../steps.json")

    fill(home.folder, {"a": "old"})
    clock = WallClock(home)
    plan = create({"edit": "a", "content": "new"})
    home.run("plan", "apply", plan["id"], "--digest", plan["digest"])
    clock.set_ahead(40 * DAY)
    create({"mkdir": "docs"})
    clock.set_ahead(0)
    home.run("plan", "undo", plan["id"], "--yes")
    assert contents(home.folder) == {"a": b"old"}


def test_a_commands_output_is_stored_without_secrets(driver):
    own, known = "correct-horse-battery", "ghp_" + "a1B2" * 9
    fill(driver.root, {"token": known})
    plan = driver.create({"run": "echo deploying with $DEPLOY_KEY and $(cat token)"})
    driver(
        "apply", plan=plan["id"], digest=plan["digest"], environment={"PATH": os.defpath, "DEPLOY_KEY": own}
    )
    (action,) = driver("show", plan=plan["id"])["actions"]
    assert action["receipt"]["detail"].endswith("deploying with [redacted] and [redacted]")


def test_plans_that_a_newer_version_wrote_are_left_alone(tmp_path):
    driver = PlanDriver(tmp_path)
    with closing(apsw.Connection(str(driver.database))) as database:
        database.pragma("user_version", 99)
    with pytest.raises(ZerotuiError, match=r"plans\.db was written by a newer zerotui\. Upgrade it\.$"):
        driver("ls")
