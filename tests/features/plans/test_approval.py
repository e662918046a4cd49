import json
import os
import time
from contextlib import closing

import apsw
import pytest

from tests.support.plans import PlanDriver, contents, fill, in_fork, snapshot_of
from zerotui.errors import RefusedError, ZerotuiError

EDIT = {"edit": "a.txt", "old": "one", "new": "two"}


def test_another_plans_digest_approves_nothing(driver):
    fill(driver.root, {"a.txt": "one"})
    before, plan, other = snapshot_of(driver.root), driver.create(EDIT), driver.create(EDIT)
    with pytest.raises(RefusedError, match="not the digest"):
        driver.apply(plan | {"digest": other["digest"]})
    assert snapshot_of(driver.root) == before


def test_a_cancelled_plan_is_refused(driver):
    fill(driver.root, {"a.txt": "one"})
    before, plan = snapshot_of(driver.root), driver.create(EDIT)
    driver("cancel", plan=plan["id"])
    with pytest.raises(RefusedError, match="was cancelled"):
        driver.apply(plan)
    assert snapshot_of(driver.root) == before


def test_a_plan_that_was_altered_in_the_database_is_refused(driver):
    fill(driver.root, {"a.txt": "one"})
    before, plan = snapshot_of(driver.root), driver.create(EDIT)
    with closing(apsw.Connection(str(driver.database))) as database:
        database.execute("UPDATE bodies SET body = replace(body, 'a.txt', 'b.txt')")
    with pytest.raises(RefusedError, match="has been changed"):
        driver.apply(plan)
    assert snapshot_of(driver.root) == before


def test_an_expired_plan_is_refused(driver, monkeypatch):
    plan, later = driver.create({"mkdir": "a"}), time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(RefusedError, match="expired"):
        driver.apply(plan)
    assert driver("ls")[0]["state"] == "expired"


def test_a_plan_is_stale_once_what_it_saw_has_changed(driver):
    big = bytearray(1 << 20)
    fill(driver.root, {"big": bytes(big), "other": ""})
    moving, writing, unmoved = (
        driver.create({"move": "big", "to": "b"}),
        driver.create({"write": "new", "content": "x"}),
        driver.create({"mkdir": "d"}),
    )
    big[500_000] = 1
    fill(
        driver.root, {"big": bytes(big), "new": "theirs", "other": "unrelated"}
    )  # with the same size and time
    for plan, name in ((moving, "big"), (writing, "new")):
        with pytest.raises(RefusedError, match=f"stale: {name} changed"):
            driver.apply(plan)
    assert driver.apply(unmoved)["state"] == "succeeded"


def test_a_step_can_cite_the_version_that_was_viewed(driver):
    fill(driver.root, {"a.txt": "one" + " " * 200_000})
    (seen,) = driver("view", path="")["resources"]
    assert (seen["operations"], seen["plan"]) == (["move", "edit"], None)
    done = driver.do(EDIT | {"version": seen["version"]})
    with pytest.raises(RefusedError, match=r"line 3: a\.txt is no longer at that version"):
        driver.create({"edit": "a.txt", "content": "three", "version": seen["version"]})
    assert driver("view", path="a.txt")["resources"][0]["plan"] == done["id"]


def test_eight_concurrent_applies_run_a_plan_once(driver):
    plan = driver.create({"run": "echo ran >> log; sleep 0.3"}, {"write": "a", "content": "x"})
    results = [wait() for wait in [in_fork(lambda: driver.apply(plan)) for _ in range(8)]]
    assert sorted((each["ran"], each["state"]) for each in results) == [(False, "succeeded")] * 7 + [
        (True, "succeeded")
    ]
    driver.undo(plan)
    assert not driver.apply(plan)["ran"]
    assert contents(driver.root) == {"log": b"ran\n"}


def test_locks_keep_overlapping_plans_apart_and_no_others(driver):
    fill(driver.root, {"sub/a": "1", "sub/b": "2", "c": "3"})
    first, inner, refusals = (
        driver.create({"move": "c", "to": "d"}, {"move": "sub/a", "to": "e"}),
        PlanDriver(driver.root.parent),
        [],
    )
    inner.root = driver.root / "sub"
    rivals = [inner.create({"edit": "a", "content": "x"}), inner.create({"run": "true"})]
    apart = inner.create({"edit": "b", "content": "y"})

    def meddle():
        while rivals:
            with pytest.raises(RefusedError, match="p1 is at work on") as refusal:
                inner.apply(rivals.pop())
            refusals.append(refusal)
        assert inner.apply(apart)["state"] == "succeeded"

    driver.between_steps = meddle
    assert (driver.apply(first)["state"], len(refusals)) == ("succeeded", 2)


def test_cancelling_acts_between_steps_and_the_rest_can_follow(driver):
    plan = driver.create(*({"write": name, "content": name} for name in "abc"))
    driver.between_steps = lambda: (driver.root / "a").exists() and driver("cancel", plan=plan["id"])
    assert (driver.apply(plan)["state"], driver.outcomes(plan)) == ("cancelled", ["applied", None, None])
    driver.between_steps = lambda: None
    assert driver.apply(driver.follow_up("resume", plan))["done"] == 2
    driver.undo(plan)
    assert os.listdir(driver.root) == []


def test_the_goal_and_not_the_receipts_decides_success(driver):
    plan = driver.create({"write": "a", "content": "ours"}, {"write": "b", "content": "ours"})
    driver.between_steps = lambda: (driver.root / "a").exists() and (driver.root / "a").write_text("theirs")
    done = driver.apply(plan)
    assert (done["state"], driver.outcomes(plan)) == ("failed", ["applied"] * 2)
    assert "a is not as planned" in done["reason"]


@pytest.mark.parametrize(
    ("step", "complaint"),
    [
        ({"write": "../out", "content": ""}, "not a path inside"),
        ({"write": "~/x", "content": ""}, "not a path inside"),
        ({"write": "/etc/x", "content": ""}, "not a path inside"),
        ({"write": "link/x", "content": ""}, "link is a link"),
        ({"edit": "file-link", "content": ""}, "is a link"),
        ({"write": "a.txt", "content": ""}, "already exists"),
        ({"move": "a.txt", "to": "file-link"}, "already exists"),
        ({"edit": "a.txt", "old": "o", "new": ""}, "more than once"),
        ({"edit": "hard", "content": ""}, "hard links"),
        ({"write": "x", "contents": ""}, "Did you mean 'content'"),
        ({"write": "x", "run": "ls"}, "exactly one"),
        ({"write": "x" * 300, "content": ""}, "too long"),
    ],
)
def test_what_cannot_be_planned_is_named_with_its_line(driver, step, complaint):
    fill(driver.root.parent, {"outside/secret": "s", "files/a.txt": "one two"})
    (driver.root / "link").symlink_to("../outside")
    (driver.root / "file-link").symlink_to("../outside/secret")
    (driver.root / "hard").hardlink_to(driver.root.parent / "outside/secret")
    with pytest.raises(ZerotuiError, match=f"line 2: .*{complaint}"):
        driver("create", text='{"steps": [{"mkdir": "ok"},\n' + json.dumps(step) + "]}", name="plan.json")


def test_an_unknown_field_of_a_plan_is_named(driver):
    with pytest.raises(ZerotuiError, match="line 2: 'name' is no part of a plan"):
        driver("create", text='{"steps": [],\n"name": "x"}', name="plan.json")


def test_a_link_slipped_in_as_it_runs_is_not_followed(driver):
    (outside := driver.root.parent / "outside").mkdir()
    plan = driver.create({"write": "sub/a", "content": "x"})

    def swap():
        if (driver.root / "sub").is_dir() and not (driver.root / "sub").is_symlink():
            (driver.root / "sub").rmdir()
            (driver.root / "sub").symlink_to(outside)

    driver.between_steps = swap
    assert (driver.apply(plan)["state"], os.listdir(outside)) == ("failed", [])
