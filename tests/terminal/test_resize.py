"""Resizing and reading lose nothing, and history stays bounded."""

import random

import pytest

from tests.terminal.test_emulator import all_lines
from zerotui.terminal import checkpoint
from zerotui.terminal.emulator import Emulator


def printed(lines):
    return "".join(f"{line}\r\n" for line in lines).encode()


def numbered(count, width=100):
    return [f"{number} ".ljust(width, "x") for number in range(count)]


@pytest.mark.long
def test_a_split_that_is_read_and_closed_keeps_every_line(home):
    lines = [f"{number:0100}" for number in range(1, 9001)]
    home.wait(home.script("log", "seq -f %0100g 9000; cat"), "0009000")
    home.script("beside", "cat", "--split", "right", "--of", "log")
    assert home.run("read", "log", "--all").split() == lines
    home.run("server", "restart")
    assert home.run("read", "log", "--lines", 9000).split() == lines
    home.run("close", "beside")
    home.crash()
    assert home.run("read", "log", "--all").split() == lines


@pytest.mark.parametrize("flood_path", [True, False])
def test_output_while_narrow_pushes_out_nothing_that_fitted_before(flood_path):
    emulator, lines = Emulator(120, 40, 3000, flood_path=flood_path), numbered(3000)
    emulator.feed(printed(lines[:2000]))
    emulator.resize(20, 40)
    emulator.feed(printed(lines[2000:]))
    assert all_lines(emulator) == lines
    assert len(emulator.last_rows(12_000)) == 12_040


@pytest.mark.parametrize("limit", [0, 50, 1500])
def test_a_full_history_is_the_same_after_any_resizes_and_checkpoints(limit):
    rng, emulator = random.Random(limit), Emulator(60, 20, limit)
    words = ["a", "b-c", "한", "e\u0301", "\x1b[31mred\x1b[m"]
    emulator.feed(printed("".join(rng.choices(words, k=rng.randrange(1, 60))) for _ in range(limit + 100)))
    emulator.feed(b"$")

    def styled():
        extent = emulator.extent()
        return "\n".join(emulator.lines(emulator.rows(extent.first, extent.end), ansi=True)).rstrip("\n")

    before = styled()
    for _ in range(12):
        emulator.resize(rng.choice([7, 31, 60, 200]), rng.choice([2, 20, 70]))
        if rng.random() < 0.5:
            emulator = Emulator.from_bytes(emulator.to_bytes(), limit)
        if rng.random() < 0.5:
            assert styled() == before
    assert styled() == before


def test_a_lower_screen_keeps_the_rows_under_the_cursor():
    emulator, lines = Emulator(20, 10), numbered(9, 15)
    emulator.feed(printed(lines) + b"\x1b[H")
    emulator.resize(10, 3)
    assert all_lines(emulator) == lines


@pytest.mark.parametrize("endless", [b"z" * 1000, b"\x1b[99Cx\x1b[2Kx" * 50])
def test_one_endless_line_stays_bounded_through_resizes(endless):
    emulator = Emulator(40, 5, 100)
    for number in range(200):
        emulator.feed(endless)
        emulator.resize(10 + number % 2 * 30, 5)
    assert len(emulator.to_bytes()) < 50_000


def test_a_checkpoint_that_does_not_say_how_wide_it_has_been_opens_whole():
    emulator, lines = Emulator(120, 40, 2000), numbered(2000)
    emulator.feed(printed(lines))
    emulator.resize(30, 40)
    state = checkpoint.decode(emulator.to_bytes())
    state.pop("room", None)
    assert all_lines(Emulator.from_bytes(checkpoint.encode(state), 2000)) == lines


def test_a_reply_that_is_collected_across_resizes_has_each_line_once():
    rng, emulator, lines = random.Random(0), Emulator(40, 8), numbered(200, 30)
    emulator.feed(printed(["earlier"] * 30) + b"\x1b[H\x1b[2J")
    with emulator.tap() as scrolled:
        for start in range(0, 200, 20):
            emulator.feed(printed(lines[start : start + 20]))
            emulator.resize(rng.choice([7, 20, 40]), rng.choice([3, 8, 15]))
        assert emulator.lines(scrolled + emulator.screen_rows) == [*lines, ""]


def test_a_lower_setting_takes_nothing_from_a_pane_that_is_brought_back():
    emulator, lines = Emulator(120, 40, 2000), numbered(2000)
    emulator.feed(printed(lines))
    assert all_lines(Emulator.from_bytes(emulator.to_bytes(), 100)) == lines


def test_a_full_screen_that_nothing_redraws_is_whole_again_at_its_old_size():
    emulator = Emulator(40, 8)
    emulator.feed(b"\x1b[?1049h\x1b[31m" + printed(numbered(7, 40)))
    before = emulator.screen_lines(ansi=True), emulator.view().cursor
    for size in ((10, 8), (20, 3), (40, 8)):
        emulator.resize(*size)
        emulator = Emulator.from_bytes(emulator.to_bytes())
    assert (emulator.screen_lines(ansi=True), emulator.view().cursor) == before

    emulator.resize(10, 8)
    emulator.feed(b"\x1b[H\x1b[2Jredrawn")
    emulator.resize(40, 8)
    assert emulator.screen_lines() == ["redrawn", *[""] * 7]
