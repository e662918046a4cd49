"""The emulator takes any output, cut up anyhow, among resizes and checkpoints, on either path."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tests.fuzz.choices import Choices
from tests.support import random_output
from zerotui.protocol.text_runs import ansi_of
from zerotui.terminal.emulator import Emulator

WORDS = [*random_output.LINE_PARTS, *random_output.OTHER, *random_output.FINALS, *"0123456789;:?><=$!"]
WORDS += [f"\x1b[{mode}{switch}" for mode in random_output.MODES for switch in "hl"]
WORDS += [f"\x1b[{count}{final}" for final in random_output.FINALS for count in ("", "2", "2;3", "70000")]
WORDS += [f"\x1b]{code};" for code in (0, 7, 8, 9, 10, 11, 52, 133, 777, 7501)]
WORDS += ["file://h/%ff", "state=done", "state=blocked:id=a", ":msg=aGk=", "notify;", "c;aGk=", "\x1bP$q"]
WORDS += ["\x1b[38;2;", "\x1b[38:5:", "\x1b[22t", "\x1b[23t", "\x1bc", *["line\r\n" * 12] * 8]
COLUMNS, LINES = (2, 3, 7, 20), (1, 2, 5)


def check(data: bytes) -> None:
    choices = Choices(data)
    size, history = (choices.pick(COLUMNS), choices.pick(LINES)), choices.pick((0, 15, 1000))
    fast, plain = Emulator(*size, history), Emulator(*size, history, flood_path=False)
    while choices:
        step = choices.below(16)
        if step == 0:
            size = choices.pick(COLUMNS), choices.pick(LINES)
            fast.resize(*size)
            plain.resize(*size)
        elif step == 1:
            fast = Emulator.from_bytes(fast.to_bytes(), history)
        elif step == 2:
            fast.retire()
            plain.retire()
        else:
            output = choices.pieces(WORDS, 16)
            cut = choices.below(len(output) + 1)
            assert fast.feed_all([output[:cut], output[cut:]]) == plain.feed(output)
    assert random_output.everything(fast) == random_output.everything(plain)
    for row in fast.view().rows:
        ansi_of(fast.runs(row)).encode()
    assert "\x1b" not in "".join([*fast.screen_lines(), fast.reported.title])
    fast.feed(b"\x18\x1bcok")
    assert fast.screen_lines()[0] == "ok"


@contextmanager
def target() -> Iterator[Callable[[bytes], None]]:
    yield check
