"""Splits share a tab's area among its panes."""

import random
from collections import Counter

from zerotui.mux import layout
from zerotui.mux.layout import Split

THREE = Split(True, "a", Split(False, "b", "c"))


def boxes(node, size=(81, 24)):
    return {placement["pane"]: placement["box"] for placement in layout.arrange(node, size).placements}


def test_one_pane_has_the_whole_tab_and_splits_have_title_rows():
    assert boxes("a") == {"a": (0, 0, 81, 24)}
    assert boxes(THREE) == {"a": (0, 1, 40, 23), "b": (41, 1, 40, 11), "c": (41, 13, 40, 11)}


def test_any_layout_covers_each_cell_exactly_once():
    rng = random.Random(0)
    for _ in range(200):
        root, size = "0", (rng.randrange(2, 90), rng.randrange(1, 40))
        for number in range(1, rng.randrange(2, 9)):
            old = rng.choice(layout.panes(root))
            root = layout.substitute(root, {old: Split(rng.random() < 0.5, old, str(number))})
            root = layout.nudge(
                root, size, old, rng.choice(["left", "right", "up", "down"]), rng.randrange(50)
            )
        placements, dividers = layout.arrange(root, size)
        assert all(p["box"][2] >= 2 and p["box"][3] >= 1 for p in placements)
        areas = [(x, y - 1, w, h + 1) for x, y, w, h in (p["box"] for p in placements)]
        areas += [divider["box"] for divider in dividers if divider["vertical"]]
        cells = Counter((x + i, y + j) for x, y, w, h in areas for i in range(w) for j in range(h))
        assert set(cells.values()) == {1}
        assert len(cells) == size[0] * size[1] or not layout.fits(root, size)
        assert layout.load(layout.dump(root)) == root


def test_nudging_moves_the_nearest_divider_on_that_axis():
    assert boxes(layout.nudge(THREE, (81, 24), "c", "left", 5))["a"][2] == 35
    assert boxes(layout.nudge(THREE, (81, 24), "c", "up", 99))["b"][3] == 1
    assert layout.nudge(THREE, (81, 24), "a", "up", 1) == THREE


def test_neighbours_are_the_panes_that_touch_a_side():
    assert layout.neighbours(THREE, (81, 24), "a", "right") == ["b", "c"]
    assert layout.neighbours(THREE, (81, 24), "c", "up") == ["b"]
    assert layout.neighbours(THREE, (81, 24), "a", "left") == []


def test_removing_a_pane_gives_its_room_to_its_sibling():
    assert layout.remove(THREE, "b") == Split(True, "a", "c")


def test_equalizing_gives_each_pane_of_a_row_the_same_width():
    row = layout.equalize(Split(True, "a", Split(True, "b", "c")))
    assert [box[2] for box in boxes(row, (92, 24)).values()] == [30, 30, 30]
