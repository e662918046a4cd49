"""Whatever a terminal sends is cut into the same tokens, and each can be encoded again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tests.fuzz.choices import Choices
from zerotui.config.keymap import command_label
from zerotui.protocol.keys import decode_key
from zerotui.terminal.keyboard import encode_paste, encode_typed
from zerotui.terminal.modes import InputModes
from zerotui.terminal.mouse import encode_mouse
from zerotui.text.strings import to_bytes
from zerotui.ui.outer_terminal.input_tokenizer import InputTokenizer, Mouse, Pasted, Token, Typed

WORDS = [*"0123456789;;;::<>?~uuAHMmOIPZ[]\\\a\r\t\x00\x7f a", "\x1b", "\x1b[", "\x1b[", "\x1bO", "\x1b[<"]
WORDS += [
    "\x1b[M",
    "\x1b[200~",
    "\x1b[201~",
    "\x1b]11;rgb:",
    "ff/0/8080",
    "\x1b\\",
    "\x1b[27;",
    "한",
    "\udced",
]
WORDS += ["13", "27", "97", "127", "57399", "57441", "55296", "1114112", "9" * 30, "\x1b[97:65:97;2:3;65u"]
WORDS += ["\x1b[<0;5;5M", "\x1b[1;5A", "\x1b[15;3~", "\x1b[13;2u", "\U0001f9d1"]


def joined(tokens: list[Token]) -> list[Token]:
    """Where a run of plain text is cut makes no difference."""
    merged: list[Token] = []
    for token in tokens:
        if merged and type(token) is type(merged[-1]) is Typed:
            merged[-1] = Typed(merged[-1].text + token.text)
        else:
            merged.append(token)
    return merged


def check(data: bytes) -> None:
    choices = Choices(data)
    modes = InputModes(
        application_cursor=bool(choices.below(2)),
        kitty_flags=choices.below(32) * choices.below(2),
        modify_other_keys=choices.below(3),
        bracketed_paste=bool(choices.below(2)),
        mouse_tracking=choices.pick((0, 9, 1000, 1002, 1003)),
        mouse_encoding=choices.pick((0, 1005, 1006, 1015)),
    )
    reads, tokens, splitter, whole = [], [], InputTokenizer(), InputTokenizer()
    while choices:
        reads.append(choices.pieces(WORDS, 6))
        tokens += splitter.feed(reads[-1])
    tokens += splitter.flush()
    assert splitter.patience(0.025) is None
    assert joined(tokens) == joined(whole.feed(b"".join(reads)) + whole.flush())
    for token in tokens:
        if isinstance(token, Typed):
            encode_typed(token.text, modes)
            if key := decode_key(token.text):
                command_label(key)
        elif isinstance(token, Pasted):
            assert encode_paste(to_bytes(token.text), modes).count(b"\x1b[201~") == modes.bracketed_paste
        elif isinstance(token, Mouse):
            encode_mouse(token.code & 0xFF, token.x % 1000, token.y % 500, token.pressed, modes)


@contextmanager
def target() -> Iterator[Callable[[bytes], None]]:
    yield check
