"""These functions make seeded output of the kinds that programs print."""

import itertools
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from tests.support.needs import SHARED

MB = 1_000_000
COLUMNS, LINES = 160, 44  # inside the pane that each multiplexer leaves of the terminal

_WORDS = [
    "the",
    "server",
    "request",
    "failed",
    "retry",
    "cache",
    "index",
    "build",
    "module",
    "compile",
    "warning",
    "error",
    "test",
    "passed",
    "skipped",
    "file",
    "src/main.py",
    "200",
    "404",
    "0x7f3a",
    "elapsed",
    "12.5ms",
    "user",
    "session",
    "token",
    "=>",
    "{",
    "}",
    "return",
    "self",
    "value",
    "None",
    "import",
]


def _text(chance: random.Random, cells: int, words: list[str] = _WORDS) -> str:
    return " ".join(chance.choices(words, k=cells // 3))[:cells]


def plain(chance: random.Random) -> Iterator[str]:
    for number in itertools.count():
        yield f"{number:08} {_text(chance, 71)}\n"


def coloured(chance: random.Random) -> Iterator[str]:
    for number in itertools.count():
        level = chance.choice(("\x1b[1;32mINFO", "\x1b[33mWARN", "\x1b[1;31mFAIL"))
        source = f"\x1b[38;5;{chance.randrange(256)}m{_text(chance, 14)}"
        yield f"\x1b[2m{number:08}\x1b[0m {level}\x1b[0m {source}\x1b[39m {_text(chance, 50)}\n"


def korean(chance: random.Random) -> Iterator[str]:
    words = [
        "".join(chr(0xAC00 + chance.randrange(11172)) for _ in range(chance.randrange(1, 5)))
        for _ in range(500)
    ]
    for number in itertools.count():
        yield f"{number:08} {_text(chance, 40, words)}\n"


def full_screen(chance: random.Random) -> Iterator[str]:
    """As htop or an editor: each row is addressed, written in several styles, and erased to its end."""
    yield "\x1b[?1049h"
    while True:
        rows = (
            f"\x1b[{y + 1};1H\x1b[36m{chance.randrange(99999):7}\x1b[m {_text(chance, 12)} "
            f"\x1b[1;3{chance.randrange(1, 7)}m{chance.random() * 100:5.1f}\x1b[m\x1b[{y + 1};40H"
            f"\x1b[38;5;{chance.randrange(16, 232)}m{'|' * chance.randrange(20)}\x1b[m\x1b[{y + 1};62H"
            f"{_text(chance, chance.randrange(20, 90))}\x1b[K"
            for y in range(LINES)
        )
        yield f"\x1b[?25l{''.join(rows)}\x1b[{LINES};1H\x1b[?25h"


def ink(chance: random.Random) -> Iterator[str]:
    """As Ink, which Gemini CLI uses: erase the last frame line by line, and print the next one whole."""
    grey, off, height, reply = "\x1b[38;2;136;136;136m", "\x1b[39m", 0, [""]
    for number in itertools.count():
        reply[-1] += " " + chance.choice(_WORDS)
        reply = [*reply[-11:], ""] if len(reply[-1]) > 100 else reply
        lines = [
            *(f"  \x1b[1m{line[:12]}\x1b[22m{line[12:]}" for line in reply),
            f"\x1b[38;2;215;119;87m{'⠋⠙⠹⠸⠼⠴⠦⠧'[number % 8]} Thinking…{off} "
            f"{grey}({number // 10}s · esc to interrupt){off}",
            f"{grey}╭{'─' * 110}╮{off}",
            f"{grey}│{off} > \x1b[7m \x1b[27m{' ' * 106}{grey}│{off}",
            f"{grey}╰{'─' * 110}╯{off}",
        ]
        erase = "\x1b[2K\x1b[1A" * height + "\x1b[2K\x1b[G"
        yield f"\x1b[?2026h{erase}" + "".join(line + "\n" for line in lines) + "\x1b[?2026l"
        height = len(lines)


def _generated(pieces: Callable[[random.Random], Iterator[str]], size: int) -> Callable[[], bytes]:
    def make() -> bytes:
        data = bytearray()
        for piece in pieces(random.Random(0)):
            data += piece.encode()
            if len(data) >= size:
                break
        return bytes(data)

    return make


def _recordings() -> bytes:
    files = sorted((SHARED / "agent-clis" / "recordings").glob("*.bytes"))
    once = b"".join(file.read_bytes() + b"\x18\x1b[?1049l\x1b[r" for file in files)
    return once * (5 * MB // len(once) + 1) if once else b""


STREAMS = {
    "plain": _generated(plain, 20 * MB),
    "coloured": _generated(coloured, 20 * MB),
    "Korean": _generated(korean, 20 * MB),
    "full-screen": _generated(full_screen, 10 * MB),
    "Ink-style": _generated(ink, 10 * MB),
    "recordings": _recordings,
}


def write_log(path: Path, lines: int) -> Path:
    path.write_text("".join(itertools.islice(plain(random.Random(0)), lines)))
    return path


def write_frames(path: Path, count: int) -> Path:
    """For tests/programs/frame_player.py."""
    path.write_text("\0".join(itertools.islice(ink(random.Random(0)), count)))
    return path
