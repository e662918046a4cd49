"""Scrolled views are joined into one text."""

import random
from contextlib import suppress

import pytest
from rich.cells import set_cell_size

from zerotui.features.desktop.scroll_stitcher import Stitcher


class Pager:
    def __init__(self, chance: random.Random, lines: list[str], *, panel: bool) -> None:
        self.lines, self.panel = lines, panel
        self.height, self.per_notch = chance.randint(16, 50), chance.choice([1, 3, 3, 5])
        self.has_bar = chance.random() < 0.5
        self.last = max(len(lines) - self.height, 0)
        self.top = chance.choice([self.last, chance.randint(0, self.last)])

    def turn(self, notches: int) -> list[str]:
        self.top = min(max(self.top + notches * self.per_notch, 0), self.last)
        rows = (self.lines[self.top :] + [""] * self.height)[: self.height]
        thumb = self.top * self.height // (self.last + 1)
        if self.panel:
            rows = [f"{set_cell_size(row, 30)}   panel {n}" for n, row in enumerate(rows)]
        elif self.has_bar:
            rows = [set_cell_size(row, 40) + "│█"[n == thumb] for n, row in enumerate(rows)]
        return ["Title", "", *rows, "", f"at {self.top}"]


def stitch(pager: Pager) -> Stitcher:
    stitcher = Stitcher(pager.turn(0))
    scrolling = stitcher.run()
    with suppress(StopIteration):
        notches = next(scrolling)
        while True:
            notches = scrolling.send(pager.turn(notches))
    return stitcher


def some_text(chance: random.Random) -> list[str]:
    kinds = ["line {}", "line {}", "한글 {}", "", "", "    }}", "same"]
    return ["first", *(chance.choice(kinds).format(n) for n in range(chance.randint(60, 200))), "last"]


@pytest.mark.parametrize("seed", range(3))
def test_every_line_comes_out_once_and_the_view_is_put_back(seed):
    chance = random.Random(seed)
    for _ in range(20):
        pager = Pager(chance, lines := some_text(chance), panel=False)
        start, stitcher = pager.top, stitch(pager)
        assert (stitcher.text(), stitcher.notes) == (["Title", "", *lines, "", f"at {pager.last}"], [])
        assert abs(pager.top - start) <= max(pager.per_notch, 3)


def test_a_panel_beside_the_text_is_not_repeated():
    chance = random.Random(7)
    for _ in range(10):
        pager = Pager(chance, lines := some_text(chance), panel=True)
        assert stitch(pager).text()[2:-2] == lines


def test_views_that_do_not_overlap_are_kept_with_a_warning():
    pager = Pager(random.Random(1), [f"line {n}" for n in range(60)], panel=False)
    pager.height, pager.per_notch, pager.last, pager.top, pager.has_bar = 20, 20, 40, 0, False
    stitcher = stitch(pager)
    assert "may be missing" in stitcher.notes[0]
    assert {"line 0", "line 59"} <= set(stitcher.text())
