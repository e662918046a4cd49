"""These tests cover how the outer terminal's bytes are cut into tokens."""

import random

from zerotui.ui.outer_terminal.input_tokenizer import ColorReport, Focus, InputTokenizer, Mouse, Pasted, Typed

STREAM = {
    b"\x1b[1;5A": Typed("\x1b[1;5A"),
    b"\x1bOP": Typed("\x1bOP"),
    b"\x1b.": Typed("\x1b."),
    b"\x1b[13;2u": Typed("\x1b[13;2u"),
    "\x1b한".encode(): Typed("\x1b한"),
    b"\x03": Typed("\x03"),
    b"\x1b[<35;120;7M": Mouse(35, 119, 6, True),
    b'\x1b[M#!"': Mouse(0, 0, 1, False),
    b"\x1b[I": Focus(True),
    b"\x1b]11;rgb:ffff/8080/0000\x1b\\": ColorReport(True, "#ff8000"),
    b"\x1b[200~\x02d\x1b[A\xff\x1b[201\x1b[201~": Pasted("\x02d\x1b[A\udcff\x1b[201"),
}


def test_tokens_are_the_same_wherever_the_stream_is_cut():
    rng = random.Random(0)
    for _ in range(300):
        chosen = rng.choices(list(STREAM), k=8)
        data, splitter, tokens = b"".join(chosen), InputTokenizer(), []
        while data:
            size = rng.randrange(1, 9)
            tokens += splitter.feed(data[:size])
            data = data[size:]
        assert tokens == [STREAM[piece] for piece in chosen]
        assert splitter.patience(0.025) is None


def test_no_typed_byte_is_lost():
    rng = random.Random(1)
    for _ in range(500):
        data, splitter = bytes(rng.choices(b"\x1b\x1b[[]Pa1;~\r\xed\x95\x9c\xff", k=12)), InputTokenizer()
        tokens = splitter.feed(data) + splitter.flush()
        assert "".join(token.text for token in tokens).encode(errors="surrogateescape") == data


def test_a_lone_escape_waits_less_than_a_started_sequence():
    splitter = InputTokenizer()
    assert (splitter.feed(b"\x1b"), splitter.patience(0.025)) == ([], 0.025)
    assert (splitter.feed(b"[1;"), splitter.patience(0.025)) == ([], 1.0)
    assert splitter.feed(b"2A\x1b") + splitter.flush() == [Typed("\x1b[1;2A"), Typed("\x1b")]
