"""Keys, pastes and mouse events are encoded as a program has asked."""

import pytest

from zerotui.errors import UsageError
from zerotui.terminal.keyboard import encode_named, encode_paste, encode_typed
from zerotui.terminal.modes import InputModes
from zerotui.terminal.mouse import encode_mouse

LEGACY, OTHER_KEYS, KITTY = InputModes(), InputModes(modify_other_keys=2), InputModes(kitty_flags=1)


@pytest.mark.parametrize(
    ("name", "legacy", "other_keys", "kitty"),
    [
        ("enter", "\r", "\r", "\r"),
        ("shift+enter", "\n", "\x1b[27;2;13~", "\x1b[13;2u"),
        ("ctrl+enter", "\r", "\x1b[27;5;13~", "\x1b[13;5u"),
        ("alt+enter", "\x1b\r", "\x1b[27;3;13~", "\x1b[13;3u"),
        ("escape", "\x1b", "\x1b", "\x1b[27u"),
        ("Ctrl+C", "\x03", "\x1b[27;5;99~", "\x1b[99;5u"),
        ("ctrl+shift+a", "\x01", "\x1b[27;6;65~", "\x1b[97;6u"),
        ("ctrl+space", "\x00", "\x1b[27;5;32~", "\x1b[32;5u"),
        ("ctrl+]", "\x1d", "\x1b[27;5;93~", "\x1b[93;5u"),
        ("M-.", "\x1b.", "\x1b[27;3;46~", "\x1b[46;3u"),
        ("alt+X", "\x1bX", "\x1b[27;4;88~", "\x1b[120;4u"),
        ("alt+backspace", "\x1b\x7f", "\x1b[27;3;127~", "\x1b[127;3u"),
        ("ctrl+backspace", "\b", "\x1b[27;5;127~", "\x1b[127;5u"),
        ("shift+tab", "\x1b[Z", "\x1b[Z", "\x1b[9;2u"),
        ("A", "A", "A", "A"),
        ("한", "한", "한", "한"),
        ("ctrl+up", "\x1b[1;5A", "\x1b[1;5A", "\x1b[1;5A"),
        ("f1", "\x1bOP", "\x1bOP", "\x1b[P"),
        ("shift+f3", "\x1b[1;2R", "\x1b[1;2R", "\x1b[13;2~"),
        ("f5", "\x1b[15~", "\x1b[15~", "\x1b[15~"),
        ("shift+delete", "\x1b[3;2~", "\x1b[3;2~", "\x1b[3;2~"),
    ],
)
def test_the_command_line_and_both_extended_keyboards_encode_alike(name, legacy, other_keys, kitty):
    for modes, expected in ((LEGACY, legacy), (OTHER_KEYS, other_keys), (KITTY, kitty)):
        assert encode_named(name, modes) == expected.encode()
        assert encode_typed(kitty, modes) == expected.encode()
        assert encode_typed(other_keys, modes) == expected.encode()


@pytest.mark.parametrize(
    ("typed", "modes", "expected"),
    [
        ("\x1b[A", InputModes(application_cursor=True), "\x1bOA"),
        ("\x1bOA", LEGACY, "\x1b[A"),
        ("\x1b[1~", LEGACY, "\x1b[H"),
        ("\r", InputModes(newline=True), "\r\n"),
        ("\n", KITTY, "\n"),
        ("\x1b:", OTHER_KEYS, "\x1b:"),
        ("\x1b[99;99X", KITTY, "\x1b[99;99X"),
        ("\x1b[99;133u", LEGACY, "\x03"),
        ("\x1b[1089::99;5u", LEGACY, "\x03"),
        ("\x1b[57414u", LEGACY, "\r"),
        ("\x1b[49:33;4u", LEGACY, "\x1b!"),
        ("\x1b[99;5:3u", KITTY, ""),
        ("\x1b[99;5:3u", InputModes(kitty_flags=3), "\x1b[99;5:3u"),
        ("\x1b[97:65;6u", InputModes(kitty_flags=5), "\x1b[97:65;6u"),
        ("aB", InputModes(kitty_flags=8 | 16), "\x1b[97;;97u\x1b[98;2;66u"),
        ("\x1b[57441;2u", KITTY, ""),
        ("\x1b[99;5u", InputModes(modify_other_keys=1), "\x03"),
        ("\x1b[13;2u", InputModes(modify_other_keys=1), "\x1b[27;2;13~"),
    ],
)
def test_typed_sequences_are_encoded_again_for_the_programs_modes(typed, modes, expected):
    assert encode_typed(typed, modes) == expected.encode()


@pytest.mark.parametrize(
    ("name", "hint"), [("entr", "'enter'"), ("hex:1", "pairs"), ("ctrl+", "Unknown key")]
)
def test_a_wrong_key_name_is_explained(name, hint):
    with pytest.raises(UsageError, match=hint):
        encode_named(name, LEGACY)


def test_a_paste_cannot_end_itself():
    sly = b"a\x1b[20\x1b[201~1~b"
    assert encode_paste(sly, InputModes(bracketed_paste=True)) == b"\x1b[200~ab\x1b[201~"
    assert encode_paste(b"a\nb", LEGACY) == b"a\nb"


@pytest.mark.parametrize(
    ("event", "tracking", "encoding", "expected"),
    [
        ((0, 4, 2, True), 0, 0, b""),
        ((0, 4, 2, True), 1000, 0, b"\x1b[M %#"),
        ((0, 4, 2, False), 1000, 0, b"\x1b[M#%#"),
        ((16, 4, 2, False), 1000, 1006, b"\x1b[<16;5;3m"),
        ((0, 299, 2, True), 1000, 1005, "\x1b[M Ō#".encode()),
        ((0, 299, 2, True), 1000, 1015, b"\x1b[32;300;3M"),
        ((16, 4, 2, True), 9, 1006, b"\x1b[<0;5;3M"),
        ((0, 4, 2, False), 9, 1006, b""),
        ((32, 4, 2, True), 1000, 1006, b""),
        ((32, 4, 2, True), 1002, 1006, b"\x1b[<32;5;3M"),
        ((35, 4, 2, True), 1002, 1006, b""),
        ((35, 4, 2, True), 1003, 1006, b"\x1b[<35;5;3M"),
    ],
)
def test_mouse_events_follow_the_tracking_mode_and_encoding(event, tracking, encoding, expected):
    assert encode_mouse(*event, InputModes(mouse_tracking=tracking, mouse_encoding=encoding)) == expected
