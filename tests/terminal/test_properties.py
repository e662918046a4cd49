"""Seeded property tests: how output is cut up, and which path it takes, must never show."""

import random

import pytest

from tests.support.random_output import any_size, cut_up, everything, play, stream
from zerotui.terminal import flood
from zerotui.terminal.emulator import Emulator


def seeds(count):
    """The base suite takes the first."""
    others = (pytest.param(seed, marks=pytest.mark.long) for seed in range(1, count))
    return pytest.mark.parametrize("seed", [0, *others])


@seeds(8)
def test_cutting_a_stream_anywhere_changes_nothing(seed):
    rng = random.Random(seed)
    for _ in range(120):
        size, data = any_size(rng), stream(rng, 80, 0.005)
        whole = play(size, [data])
        assert play(size, [bytes([byte]) for byte in data]) == whole, (size, data)
        assert play(size, cut_up(rng, data, 6)) == whole, (size, data)


@seeds(8)
def test_the_flood_path_changes_nothing(seed, monkeypatch):
    deferred = []
    real = flood.Unparsed
    monkeypatch.setattr(flood, "Unparsed", lambda *fields: deferred.append(fields) or real(*fields))
    rng = random.Random(seed)
    for _ in range(120):
        size = any_size(rng)
        chunks = [part for _ in range(4) for part in cut_up(rng, stream(rng, 4, 0.5), rng.randrange(3))]
        assert play(size, chunks) == play(size, chunks, flood_path=False), (size, chunks)
    assert len(deferred) > 50, "these streams hardly take the flood path, so they show nothing"


@seeds(4)
def test_a_checkpoint_at_any_byte_carries_on_the_same(seed):
    rng = random.Random(seed)
    for _ in range(120):
        size = any_size(rng)
        before, after = cut_up(rng, stream(rng, 80, 0.02), 1)
        original = Emulator(*size)
        original.feed(before)
        copy = Emulator.from_bytes(original.to_bytes(), size[2])
        assert (copy.feed(after), everything(copy)) == (original.feed(after), everything(original)), (
            before,
            after,
        )


@seeds(4)
def test_resizes_among_any_output_agree_on_both_paths(seed):
    rng = random.Random(seed)
    for _ in range(60):
        size = any_size(rng)
        fast, slow = Emulator(*size), Emulator(*size, flood_path=False)
        for _ in range(5):
            data, new_size = stream(rng, 20, 0.05), any_size(rng)[:2]
            for emulator in (fast, slow):
                emulator.feed(data)
                emulator.resize(*new_size)
            assert everything(fast) == everything(slow)


@seeds(4)
def test_rewrapping_keeps_every_line(seed):
    rng = random.Random(seed)
    for _ in range(40):
        lines = ["".join(rng.choices(["a", "b c", "한", "✔\ufe0f"], k=rng.randrange(30))) for _ in range(20)]
        emulator = Emulator(*any_size(rng)[:2])
        emulator.feed("\r\n".join([*lines, "end"]).encode())
        for _ in range(4):
            emulator.resize(*any_size(rng)[:2])
        emulator.feed(b"!")
        extent = emulator.extent()
        assert "\n".join(emulator.lines(emulator.rows(extent.first, extent.end))).rstrip("\n") == "\n".join(
            [*lines, "end!"]
        )


def test_no_bytes_can_raise():
    rng = random.Random(0)
    emulator = Emulator(20, 5)
    for _ in range(400):
        emulator.feed(
            rng.randbytes(200) + bytes(rng.choices(b"\x1b\x1b[[];:?>0123456789mhlHJr$p q\a\\", k=200))
        )
    emulator.feed(b"\x18\x1bcalive")
    assert emulator.screen_lines()[0] == "alive"


@seeds(3)
def test_a_long_history_rewrapped_late_is_as_one_rewrapped_at_once(seed):
    rng = random.Random(seed)
    late, early = Emulator(20, 5, 50_000), Emulator(20, 5, 50_000)
    for _ in range(6):
        lines = (
            "".join(rng.choices(["a", "b-c", "한", "\x1b[31mé\x1b[m"], k=rng.randrange(30)))
            for _ in range(400)
        )
        data, size = (
            "".join(line + "\r\n" for line in lines).encode(),
            (rng.choice([7, 20, 80]), rng.choice([2, 9])),
        )
        for emulator in (late, early):
            emulator.feed(data)
            emulator.resize(*size)
        early.extent()
        late = Emulator.from_bytes(late.to_bytes(), 50_000)
        assert late.screen_lines() == early.screen_lines()
    count = rng.randrange(100)
    assert late.lines(late.last_rows(count)) == early.lines(early.rows(early.extent().top - count, 10**9))
    assert everything(late) == everything(early)


@pytest.mark.parametrize("more", [5000, 5200, 30_000])
def test_output_after_a_widening_pushes_out_only_what_does_not_fit(more):
    late, early = Emulator(80, 24), Emulator(80, 24)
    for emulator in (late, early):
        emulator.feed(b"".join(b"%0150d\r\n" % n for n in range(4900)))
        emulator.resize(160, 24)
    early.extent()
    for emulator in (late, early):
        emulator.feed(b"more\r\n" * more)
    assert everything(late) == everything(early)


def test_a_resize_and_the_last_lines_parse_little_of_a_long_history(monkeypatch):
    parsed, real = [], flood._parse
    monkeypatch.setattr(flood, "_parse", lambda block, *rest: parsed.append(len(block)) or real(block, *rest))
    emulator = Emulator(80, 24, 100_000)
    for block in range(100):
        emulator.feed(b"".join(b"line %d\r\n" % (block * 1000 + n) for n in range(1000)))
    assert emulator.lines(emulator.last_rows(100))[0] == "line 99877"
    emulator.resize(40, 30)
    assert len(parsed) <= 2
    assert emulator.lines(emulator.rows(0, 1)) == ["line 0"]


@seeds(4)
def test_many_reads_fed_together_are_as_one(seed):
    rng = random.Random(seed)
    for _ in range(100):
        size, data = any_size(rng), stream(rng, 8, 0.6)
        emulator = Emulator(*size)
        effects = emulator.feed_all(cut_up(rng, data, 12))
        assert (everything(emulator), effects) == play(size, [data], flood_path=False), (size, data)
