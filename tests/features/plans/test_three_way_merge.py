"""A plan's change is taken out of a file that someone else has edited since."""

import json
import random

import pytest

from zerotui.features.plans.line_merge import MergeConflictError
from zerotui.features.plans.three_way_merge import revert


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
            with pytest.raises(MergeConflictError, match=result):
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
