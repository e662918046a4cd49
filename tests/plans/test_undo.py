import json
import os
import random
import time

import pytest

from tests.support.plans import Desk, contents, fill, picture
from zerotui.core.errors import RefusedError
from zerotui.plans.merging import revert
from zerotui.plans.merging_text import ClashError

TEXT = "".join(f"line {n}\n" for n in range(1, 9))


def test_undo_has_its_own_preview_and_restores_bytes_modes_and_times(desk):
    fill(desk.root, {"a.sh": "\ufeffone\r\ntwo\r\n", "old/b": "b"})
    (desk.root / "a.sh").chmod(0o750)
    before = picture(desk.root)
    plan = desk.do(
        {"edit": "a.sh", "old": "one\ntwo", "new": "1\n2"},
        {"move": "a.sh", "to": "bin/deep/a.sh"},
        {"write": "a.sh", "content": "new"},
        {"edit": "a.sh", "content": "newer"},
        {"move": "old/b", "to": "b"},
    )
    assert (desk.root / "bin/deep/a.sh").read_bytes() == "\ufeff1\r\n2\r\n".encode()
    after, preview = picture(desk.root), desk.follow_up("undo", plan)
    assert (picture(desk.root), preview["state"], preview["digest"] != plan["digest"]) == (
        after,
        "ready",
        True,
    )
    assert desk.apply(preview)["state"] == "succeeded"
    assert picture(desk.root) == before
    assert desk.follow_up("undo", plan)["actions"] == []


def test_later_work_is_left_alone_or_named(desk):
    fill(desk.root, {"a": "a", "b": "b", "c": "c", "t.txt": TEXT})
    plan = desk.do(
        *({"move": name, "to": f"new/{name}"} for name in "abc"),
        {"edit": "t.txt", "old": "line 2", "new": "ours"},
    )
    later = {
        "new/b": "edited",
        "c": "in the way",
        "new/mine": "x",
        "t.txt": TEXT.replace("line 2", "ours").replace("line 3", "theirs"),
    }
    fill(desk.root, later)
    with pytest.raises(RefusedError, match="c already exists\n  new/b has changed since\n--skip"):
        desk.follow_up("undo", plan)
    assert "The folder new stays" in desk.undo(plan, skip=True)["notes"][0]
    expected = later | {"a": "a", "new/c": "c", "t.txt": TEXT.replace("line 3", "theirs")}
    assert contents(desk.root) == {name: text.encode() for name, text in expected.items()}


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_that_was_moved_and_edited_goes_back_with_later_edits(desk, order):
    fill(desk.root, {"n.txt": TEXT})
    edit = {"edit": "n.txt" if order == 1 else "docs/n.txt", "old": "line 1", "new": "ours"}
    plan = desk.do(*[edit, {"move": "n.txt", "to": "docs/"}][::order])
    fill(desk.root, {"docs/n.txt": TEXT.replace("line 1", "ours") + "theirs\n"})
    with pytest.raises(RefusedError, match="is an undo"):
        desk.follow_up("undo", desk.undo(plan))
    assert contents(desk.root) == {"n.txt": f"{TEXT}theirs\n".encode()}


def test_dependencies_between_steps_and_between_plans(desk):
    fill(desk.root, {"a": "first"})
    plan = desk.do(
        {"move": "a", "to": "b"}, {"write": "a", "content": "second"}, {"write": "other", "content": ""}
    )
    assert [each["needs"] for each in desk("show", plan=plan["id"])["actions"]] == [[], [1], []]
    later = desk.do({"edit": "a", "content": "third"})
    with pytest.raises(RefusedError, match=r"a has changed since it was written \(see p2\)"):
        desk.follow_up("undo", plan, "b")
    assert [each["path"] for each in desk.follow_up("undo", plan, skip=True)["actions"]] == ["other"]
    desk.undo(later)
    assert [each["kind"] for each in desk.undo(plan, "b")["actions"]] == ["delete", "move"]
    assert contents(desk.root) == {"a": b"first", "other": b""}


def test_a_command_is_irreversible_and_a_failing_one_stops_the_plan(desk):
    plan = desk.create(
        {"write": "a", "content": "x"}, {"run": "touch made; echo oops; exit 3"}, {"mkdir": "never"}
    )
    assert [each["irreversible"] for each in plan["actions"]] == [False, True, False]
    assert "Step 2: the command exited with status 3" in desk.apply(plan)["reason"]
    assert "oops" in desk("show", plan=plan["id"])["actions"][1]["receipt"]["detail"]
    assert [each["kind"] for each in desk.follow_up("resume", plan)["actions"]] == ["run", "mkdir"]
    assert desk.undo(plan)["notes"][0].startswith("Irreversible")
    assert os.listdir(desk.root) == ["made"]


def test_a_file_that_is_open_for_writing_is_not_replaced(desk):
    fill(desk.root, {"log": "one"})
    plan = desk.create({"edit": "log", "content": "two"})
    with (desk.root / "log").open("a") as log:
        assert "being written" in desk.apply(plan)["reason"]
        log.write(" more")
    assert contents(desk.root) == {"log": b"one more"}


def test_originals_have_a_quota_and_a_retention_period(tmp_path, monkeypatch):
    desk = Desk(tmp_path, quota_mb=1, keep_days=2)
    fill(
        desk.root,
        {name: name * 400_000 for name in "ab"} | {"huge": "h" * 2_000_000, "m": ""},
    )
    first, second = (desk.do({"edit": name, "content": "x"}) for name in "ab")
    moved = desk.do({"move": "m", "to": "n"})
    with pytest.raises(RefusedError, match="past plan_quota_mb"):
        desk.create({"edit": "huge", "content": ""})
    desk.undo(second)
    later = time.time() + 3 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    desk("upkeep")
    assert desk.database.stat().st_size < 200_000
    with pytest.raises(RefusedError, match="a has no saved copy"):
        desk.follow_up("undo", first)
    desk.undo(moved)


@pytest.mark.parametrize(
    ("before", "after", "current", "result"),
    [
        ('{"a": 1, "b": 2}', '{"a": 5, "b": 2}', '{"a": 5, "b": 7}', '{"a": 1, "b": 7}'),
        (
            '{"a": 1.50}',
            '{"a": 2}',
            '{\n  // why\n  "z": 0,\n  "a": 2\n}',
            '{\n  // why\n  "z": 0,\n  "a": 1.50\n}',
        ),
        (
            '{"d": {"x": 1}}',
            '{"d": {"x": 1, "y": 2}}',
            '{"d": {"w": 0, "x": 1, "y": 2}}',
            '{"d": {"w": 0, "x": 1}}',
        ),
        ('{"a": 1, "b": 2}', '{"b": 2}', '{\n  "b": 3\n}', '{\n  "b": 3,\n  "a": 1\n}'),
        ('{"a": 1}', '{"a": true}', '{"a": true, "b": 1}', '{"a": 1, "b": 1}'),
        ('{"a": 1}', '{"a": 2}', '{"a": 3}', "the field a was"),
        ('{"d": {"x": 1}}', '{"d": {"x": 2}}', "{}", r"the field d\.x was"),
        ('{"l": [1]}', '{"l": [1, 2]}', '{"l": [1, 2, 3]}', "the field l was"),
        ("a\nb\nc\n", "a\nB\nc\n", "0\r\na\r\nB\r\nc\r\n", "0\r\na\r\nb\r\nc\r\n"),
        ("a\nb", "a\nB", "a\nB\nc\n", "a\nb\nc\n"),
        ("a\nb\n", "a\nB\n", "a\nB!\n", "line 2 was"),
        ("a\n", "a\nours\n", "theirs\na\n", "theirs\na\n"),
        (
            "def a():\n  return x\n",
            "def a():\n  return 0\n",
            "def a():\n  pass\ndef b():\n  return 0\n",
            "at line 2 was",
        ),
        ("[p]\nssl = off\n", "[p]\nssl = on\n", "[p]\nssl = off\nssl = on\n", "at line 2 was"),
        ("[p]\noff\n[d]\non\n", "[p]\non\n[d]\non\n", "[d]\non\n[p]\non\n", "was"),
        ("a\nb\nc\n", "a\nB\nc\n", "a\nB\nc\nd\r\n", "a\nb\nc\nd\r\n"),
        (
            '[{"n": 1, "x": 1}, {"n": 2, "x": 0}]',
            '[{"n": 1, "x": 0}, {"n": 2, "x": 0}]',
            '[{"n": 2, "x": 0}, {"n": 1, "x": 0}]',
            "field 0 was",
        ),
        (
            '{\n// why\n"a": 1,\n"b": 2\n}',
            '{\n"a": 5,\n"b": 2\n}',
            '{\n"a": 5,\n"b": 7\n}',
            '{\n// why\n"a": 1,\n"b": 7\n}',
        ),
        ('{"a": 1e400, "b": 2}', '{"b": 2}', '{"b": 3}', '{"b": 3,\n  "a": 1e400}'),
        ("x = 1\n", "x = 2\n", "x = 2\nx2 = 2\n", "x = 1\nx2 = 2\n"),
        ("a\0", "b\0", "c\nb\0", "not text"),
    ],
)
def test_our_part_is_taken_out_of_their_edit(before, after, current, result):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        versions = [text.encode(encoding) for text in (before, after, current)]
        if result.endswith(("was", "text")):
            with pytest.raises(ClashError, match=result):
                revert(*versions, "x.JSON")
        else:
            assert revert(*versions, "x.JSON") == result.encode(encoding)


def test_seeded_edits_in_different_places_always_come_apart():
    chance = random.Random(9)
    for _ in range(400):
        cells = [f"{n}\n" for n in range(12)]
        places = chance.sample(range(0, 12, 2), 4)
        ours, theirs = (
            {n: chance.choice(["", f"{who}{n}\n", f"{cells[n]}{who}{n}\n"]) for n in part}
            for who, part in (("o", places[:2]), ("t", places[2:]))
        )
        as_text = lambda edits: "".join(edits.get(n, cell) for n, cell in enumerate(cells)).encode()  # noqa: B023, E731
        as_json = lambda edits: json.dumps({n: v for n in range(12) if (v := edits.get(n, "-"))}).encode()  # noqa: E731
        assert revert(as_text({}), as_text(ours), as_text(ours | theirs), "f") == as_text(theirs)
        assert json.loads(revert(as_json({}), as_json(ours), as_json(ours | theirs), "f.json")) == json.loads(
            as_json(theirs)
        )
