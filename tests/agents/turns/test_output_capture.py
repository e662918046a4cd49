"""A reply that is read from the screen holds only what is new."""

import pytest

from zerotui.agents.turns.output_capture import new_lines


@pytest.mark.parametrize(
    ("above", "below", "now", "expected"),
    [
        (["old"], [">"], ["old", "> two", "lines", "reply", ">"], ["reply"]),
        (["gone", "old"], [">"], ["old", "> two lines", "", "two", "old"], ["", "two", "old"]),
        (["old"], [""], ["old", "no echo"], ["no echo"]),
        (["old"], [""], ["old", "you said two lines"], ["you said two lines"]),
        (["old", "───"], ["❯", "───"], ["old", "❯ two", "  lines", "● reply", "───"], ["● reply"]),
    ],
)
def test_what_was_printed_leaves_out_the_old_screen_and_the_echo(above, below, now, expected):
    assert new_lines(above, below, now, "two\nlines") == expected
