import os
import time

import pytest

from tests.support.plans import PlanDriver, contents, fill, snapshot_of
from zerotui.errors import RefusedError

TEXT = "".join(f"line {n}\n" for n in range(1, 9))


def test_undo_has_its_own_preview_and_restores_bytes_modes_and_times(driver):
    fill(driver.root, {"a.sh": "\ufeffone\r\ntwo\r\n", "old/b": "b"})
    (driver.root / "a.sh").chmod(0o750)
    before = snapshot_of(driver.root)
    plan = driver.do(
        {"edit": "a.sh", "old": "one\ntwo", "new": "1\n2"},
        {"move": "a.sh", "to": "bin/deep/a.sh"},
        {"write": "a.sh", "content": "new"},
        {"edit": "a.sh", "content": "newer"},
        {"move": "old/b", "to": "b"},
    )
    assert (driver.root / "bin/deep/a.sh").read_bytes() == "\ufeff1\r\n2\r\n".encode()
    after, preview = snapshot_of(driver.root), driver.follow_up("undo", plan)
    assert (snapshot_of(driver.root), preview["state"], preview["digest"] != plan["digest"]) == (
        after,
        "ready",
        True,
    )
    assert driver.apply(preview)["state"] == "succeeded"
    assert snapshot_of(driver.root) == before
    assert driver.follow_up("undo", plan)["actions"] == []


def test_later_work_is_left_alone_or_named(driver):
    fill(driver.root, {"a": "a", "b": "b", "c": "c", "t.txt": TEXT})
    plan = driver.do(
        *({"move": name, "to": f"new/{name}"} for name in "abc"),
        {"edit": "t.txt", "old": "line 2", "new": "ours"},
    )
    later = {
        "new/b": "edited",
        "c": "in the way",
        "new/mine": "x",
        "t.txt": TEXT.replace("line 2", "ours").replace("line 3", "theirs"),
    }
    fill(driver.root, later)
    with pytest.raises(RefusedError, match="c already exists\n  new/b has changed since\n--skip"):
        driver.follow_up("undo", plan)
    assert "The folder new stays" in driver.undo(plan, skip=True)["notes"][0]
    expected = later | {"a": "a", "new/c": "c", "t.txt": TEXT.replace("line 3", "theirs")}
    assert contents(driver.root) == {name: text.encode() for name, text in expected.items()}


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_that_was_moved_and_edited_goes_back_with_later_edits(driver, order):
    fill(driver.root, {"n.txt": TEXT})
    edit = {"edit": "n.txt" if order == 1 else "docs/n.txt", "old": "line 1", "new": "ours"}
    plan = driver.do(*[edit, {"move": "n.txt", "to": "docs/"}][::order])
    fill(driver.root, {"docs/n.txt": TEXT.replace("line 1", "ours") + "theirs\n"})
    with pytest.raises(RefusedError, match="is an undo"):
        driver.follow_up("undo", driver.undo(plan))
    assert contents(driver.root) == {"n.txt": f"{TEXT}theirs\n".encode()}


def test_dependencies_between_steps_and_between_plans(driver):
    fill(driver.root, {"a": "first"})
    plan = driver.do(
        {"move": "a", "to": "b"}, {"write": "a", "content": "second"}, {"write": "other", "content": ""}
    )
    assert [each["needs"] for each in driver("show", plan=plan["id"])["actions"]] == [[], [1], []]
    later = driver.do({"edit": "a", "content": "third"})
    with pytest.raises(RefusedError, match=r"a has changed since it was written \(see p2\)"):
        driver.follow_up("undo", plan, "b")
    assert [each["path"] for each in driver.follow_up("undo", plan, skip=True)["actions"]] == ["other"]
    driver.undo(later)
    assert [each["kind"] for each in driver.undo(plan, "b")["actions"]] == ["delete", "move"]
    assert contents(driver.root) == {"a": b"first", "other": b""}


def test_a_command_is_irreversible_and_a_failing_one_stops_the_plan(driver):
    plan = driver.create(
        {"write": "a", "content": "x"}, {"run": "touch made; echo oops; exit 3"}, {"mkdir": "never"}
    )
    assert [each["irreversible"] for each in plan["actions"]] == [False, True, False]
    assert "Step 2: the command exited with status 3" in driver.apply(plan)["reason"]
    assert "oops" in driver("show", plan=plan["id"])["actions"][1]["receipt"]["detail"]
    assert [each["kind"] for each in driver.follow_up("resume", plan)["actions"]] == ["run", "mkdir"]
    assert driver.undo(plan)["notes"][0].startswith("Irreversible")
    assert os.listdir(driver.root) == ["made"]


def test_a_file_that_is_open_for_writing_is_not_replaced(driver):
    fill(driver.root, {"log": "one"})
    plan = driver.create({"edit": "log", "content": "two"})
    with (driver.root / "log").open("a") as log:
        assert "being written" in driver.apply(plan)["reason"]
        log.write(" more")
    assert contents(driver.root) == {"log": b"one more"}


def test_originals_have_a_quota_and_a_retention_period(tmp_path, monkeypatch):
    driver = PlanDriver(tmp_path, quota_mb=1, keep_days=2)
    fill(
        driver.root,
        {name: name * 400_000 for name in "ab"} | {"huge": "h" * 2_000_000, "m": ""},
    )
    first, second = (driver.do({"edit": name, "content": "x"}) for name in "ab")
    moved = driver.do({"move": "m", "to": "n"})
    with pytest.raises(RefusedError, match="past plan_quota_mb"):
        driver.create({"edit": "huge", "content": ""})
    driver.undo(second)
    later = time.time() + 3 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    driver("upkeep")
    assert driver.database.stat().st_size < 200_000
    with pytest.raises(RefusedError, match="a has no saved copy"):
        driver.follow_up("undo", first)
    driver.undo(moved)
