import json
import os
import time
from contextlib import closing

import apsw
import pytest

from tests.support.plans import Desk, contents, fill, in_fork, picture
from zerotui.core.errors import RefusedError, ZerotuiError

EDIT = {"edit": "a.txt", "old": "one", "new": "two"}


def test_only_the_plan_that_was_seen_is_run(desk):
    fill(desk.root, {"a.txt": "one"})
    before, plan, other = picture(desk.root), desk.create(EDIT), desk.create(EDIT)
    with pytest.raises(RefusedError, match="not the digest"):
        desk.apply(plan | {"digest": other["digest"]})
    desk("cancel", plan=other["id"])
    with pytest.raises(RefusedError, match="was cancelled"):
        desk.apply(other)
    with closing(apsw.Connection(str(desk.database))) as database:
        database.execute("UPDATE bodies SET body = replace(body, 'a.txt', 'b.txt')")
    with pytest.raises(RefusedError, match="has been changed"):
        desk.apply(plan)
    assert picture(desk.root) == before


def test_an_expired_plan(desk, monkeypatch):
    plan, later = desk.create({"mkdir": "a"}), time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(RefusedError, match="expired"):
        desk.apply(plan)
    assert desk("ls")[0]["state"] == "expired"


def test_a_plan_is_stale_once_what_it_saw_has_changed(desk):
    big = bytearray(1 << 20)
    fill(desk.root, {"big": bytes(big), "other": ""})
    moving, writing, unmoved = (
        desk.create({"move": "big", "to": "b"}),
        desk.create({"write": "new", "content": "x"}),
        desk.create({"mkdir": "d"}),
    )
    big[500_000] = 1
    fill(desk.root, {"big": bytes(big), "new": "theirs", "other": "unrelated"})  # with the same size and time
    for plan, name in ((moving, "big"), (writing, "new")):
        with pytest.raises(RefusedError, match=f"stale: {name} changed"):
            desk.apply(plan)
    assert desk.apply(unmoved)["state"] == "succeeded"


def test_a_step_can_cite_the_version_that_was_viewed(desk):
    fill(desk.root, {"a.txt": "one" + " " * 200_000})
    (seen,) = desk("view", path="")["resources"]
    assert (seen["operations"], seen["plan"]) == (["move", "edit"], None)
    done = desk.do(EDIT | {"version": seen["version"]})
    with pytest.raises(RefusedError, match=r"line 3: a\.txt is no longer at that version"):
        desk.create({"edit": "a.txt", "content": "three", "version": seen["version"]})
    assert desk("view", path="a.txt")["resources"][0]["plan"] == done["id"]


def test_eight_at_once_run_it_once(desk):
    plan = desk.create({"run": "echo ran >> log; sleep 0.3"}, {"write": "a", "content": "x"})
    results = [wait() for wait in [in_fork(lambda: desk.apply(plan)) for _ in range(8)]]
    assert sorted((each["ran"], each["state"]) for each in results) == [(False, "succeeded")] * 7 + [
        (True, "succeeded")
    ]
    desk.undo(plan)
    assert not desk.apply(plan)["ran"]
    assert contents(desk.root) == {"log": b"ran\n"}


def test_locks_keep_overlapping_plans_apart_and_no_others(desk):
    fill(desk.root, {"sub/a": "1", "sub/b": "2", "c": "3"})
    first, inner, refusals = (
        desk.create({"move": "c", "to": "d"}, {"move": "sub/a", "to": "e"}),
        Desk(desk.root.parent),
        [],
    )
    inner.root = desk.root / "sub"
    rivals = [inner.create({"edit": "a", "content": "x"}), inner.create({"run": "true"})]
    apart = inner.create({"edit": "b", "content": "y"})

    def meddle():
        while rivals:
            with pytest.raises(RefusedError, match="p1 is at work on") as refusal:
                inner.apply(rivals.pop())
            refusals.append(refusal)
        assert inner.apply(apart)["state"] == "succeeded"

    desk.between_steps = meddle
    assert (desk.apply(first)["state"], len(refusals)) == ("succeeded", 2)


def test_cancelling_acts_between_steps_and_the_rest_can_follow(desk):
    plan = desk.create(*({"write": name, "content": name} for name in "abc"))
    desk.between_steps = lambda: (desk.root / "a").exists() and desk("cancel", plan=plan["id"])
    assert (desk.apply(plan)["state"], desk.outcomes(plan)) == ("cancelled", ["applied", None, None])
    desk.between_steps = lambda: None
    assert desk.apply(desk.follow_up("resume", plan))["done"] == 2
    desk.undo(plan)
    assert os.listdir(desk.root) == []


def test_the_goal_and_not_the_receipts_decides_success(desk):
    plan = desk.create({"write": "a", "content": "ours"}, {"write": "b", "content": "ours"})
    desk.between_steps = lambda: (desk.root / "a").exists() and (desk.root / "a").write_text("theirs")
    done = desk.apply(plan)
    assert (done["state"], desk.outcomes(plan)) == ("failed", ["applied"] * 2)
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
def test_what_cannot_be_planned_is_named_with_its_line(desk, step, complaint):
    fill(desk.root.parent, {"outside/secret": "s", "files/a.txt": "one two"})
    (desk.root / "link").symlink_to("../outside")
    (desk.root / "file-link").symlink_to("../outside/secret")
    (desk.root / "hard").hardlink_to(desk.root.parent / "outside/secret")
    with pytest.raises(ZerotuiError, match=f"line 2: .*{complaint}"):
        desk("create", text='{"steps": [{"mkdir": "ok"},\n' + json.dumps(step) + "]}", name="plan.json")


def test_an_unknown_field_of_a_plan_is_named(desk):
    with pytest.raises(ZerotuiError, match="line 2: 'name' is no part of a plan"):
        desk("create", text='{"steps": [],\n"name": "x"}', name="plan.json")


def test_a_link_slipped_in_as_it_runs_is_not_followed(desk):
    (outside := desk.root.parent / "outside").mkdir()
    plan = desk.create({"write": "sub/a", "content": "x"})

    def swap():
        if (desk.root / "sub").is_dir() and not (desk.root / "sub").is_symlink():
            (desk.root / "sub").rmdir()
            (desk.root / "sub").symlink_to(outside)

    desk.between_steps = swap
    assert (desk.apply(plan)["state"], os.listdir(outside)) == ("failed", [])
