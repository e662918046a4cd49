"""These helpers make random program output, and gather all that can be seen of an emulator."""

import random
from itertools import pairwise

from zerotui.protocol.text_runs import width_of
from zerotui.terminal.emulator import Emulator

TEXT = ["a", "word ", "  ", "x" * 23, "한", "글자", "é", "e\u0301", "─", "✔", "\ufe0f", "\u200d", "🧑", "🔧"]
TEXT += ["🏽", "🇰", "🇷", "\u1112\u1161\u11ab", "का", "\U00100005", "\u200b", "\x85", "q"]
SGR = ["", "0", "1", "4:3", "7", "31", "42", "49", "38;5;200", "48;2;1;2;3", "38:2::9:8:7", "58;5;1", "38;5"]
LINE_PARTS = [*TEXT, *(f"\x1b[{code}m" for code in SGR), "\t", "\r", "\b", "\x1b[K", "\x1b[1K"]
FINALS = [*"@ABCDEFGHIJKLMPSTXZ`abcdefgnrsu", " @", " A", "'}", "'~"]
MODES = ["?1", "?6", "?7", "?25", "?45", "?47", "?1047", "?1048", "?1049", "?2026", "?1002", "4", "20"]
OTHER = [
    "\n",
    "\r\n",
    "\a",
    "\x0e",
    "\x0f",
    "\x18",
    "\x1a",
    "\x00",
    "\x7f",
    "\x1b",
    "\x1b[",
    "\x1b]",
    "\x1bP",
]
OTHER += [
    "\x1b7",
    "\x1b8",
    "\x1bM",
    "\x1bD",
    "\x1bE",
    "\x1bH",
    "\x1b(0",
    "\x1b(B",
    "\x1b)0",
    "\x1b#8",
    "\x1b\\",
]
OTHER += [
    "\x1b]0;t\a",
    "\x1b]8;;u\x1b\\",
    "\x1b]8;;\a",
    "\x1b]11;?\a",
    "\x1bP$qm\x1b\\",
    "\x1b_G\x1b\\",
    ";",
    "5",
]
OTHER += [
    "\x1b[2K\x1b[1A",
    "\x1b[2K\x1b[1A" * 3,
    "\x1b[>1u",
    "\x1b[<u",
    "\x1b[!p",
    "\x1b[3\n1m",
    "\x1b\r[",
    "\x1b[" + "1;" * 127,
    "\x1b(",
    " ",
    "m",
]


def any_piece(rng: random.Random) -> bytes:
    kind = rng.random()
    if kind < 0.45:
        return rng.choice(LINE_PARTS).encode()
    if kind < 0.7:
        return rng.choice(OTHER).encode()
    if kind < 0.9:
        numbers = ";".join(str(rng.choice([0, 1, 2, 3, 6, 9, 70000])) for _ in range(rng.randrange(3)))
        return f"\x1b[{numbers}{rng.choice(FINALS)}".encode()
    if kind < 0.97:
        return f"\x1b[{rng.choice(MODES)}{rng.choice('hl')}".encode()
    return rng.randbytes(rng.randrange(1, 4))


def log_lines(rng: random.Random) -> bytes:
    lines = ("".join(rng.choices(LINE_PARTS, k=rng.randrange(6))) for _ in range(rng.randrange(60)))
    return "".join(line + "\r\n" for line in lines).encode()


def stream(rng: random.Random, pieces: int, lines_share: float) -> bytes:
    return b"".join(log_lines(rng) if rng.random() < lines_share else any_piece(rng) for _ in range(pieces))


def cut_up(rng: random.Random, data: bytes, cuts: int) -> list[bytes]:
    places = [0, *sorted(rng.randrange(len(data) + 1) for _ in range(cuts)), len(data)]
    return [data[start:end] for start, end in pairwise(places)]


def everything(emulator: Emulator) -> object:
    extent, view = emulator.extent(), emulator.view()
    rows = [(emulator.runs(row), emulator.continues(row)) for row in emulator.rows(extent.first, extent.end)]
    assert all(width_of(runs) <= emulator.size[0] for runs, _ in rows)
    assert len(view.rows) == emulator.size[1]
    return (
        rows,
        [emulator.runs(row) for row in view.rows],
        view.cursor,
        emulator.input_modes,
        emulator.reported,
    )


def play(size: tuple[int, int, int], chunks: list[bytes], *, flood_path: bool = True) -> object:
    emulator = Emulator(*size, flood_path=flood_path)
    effects = [effect for chunk in chunks for effect in emulator.feed(chunk)]
    return everything(emulator), effects


def any_size(rng: random.Random) -> tuple[int, int, int]:
    return rng.choice([2, 3, 7, 20, 80]), rng.choice([1, 2, 5, 9]), rng.choice([0, 15, 1000])
