"""A row of styled text can be cut at any cell."""

import random

from zerotui.protocol.text_runs import cells_of, cut, width_of

ROW = [("ab", "1", 2, False), ("한글말", "", 6, False), ("✔\ufe0f", "", 2, True), ("c", "", 1, False)]


def test_cutting_keeps_whole_characters_and_the_exact_width():
    rng, cells = random.Random(0), cells_of(ROW)
    for _ in range(200):
        start, end = sorted(rng.sample(range(len(cells) + 1), 2))
        expected = cells[start:end]
        if cells[end : end + 1] == [""]:
            expected[-1] = " "
        expected[0] = expected[0] or " "
        assert cells_of(cut(ROW, start, end)) == expected
        assert width_of(cut(ROW, start, end)) == end - start
