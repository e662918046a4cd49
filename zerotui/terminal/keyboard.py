"""Keys and pastes are encoded here as the program in a pane has asked to receive them."""

from zerotui.errors import UsageError
from zerotui.protocol import keys
from zerotui.protocol.keys import ALT, CONTROL_KEYS, CTRL, LETTER_KEYS, LOCKS, SHIFT, TILDE_KEYS, Key
from zerotui.terminal.modes import InputModes
from zerotui.text.strings import to_bytes

# The kitty protocol's progressive enhancements.
_DISAMBIGUATE, _EVENT_TYPES, _ALTERNATE_KEYS, _ALL_KEYS, _ASSOCIATED_TEXT = 1, 2, 4, 8, 16

# Each of these bytes is sent for several chords, so naming one of them would be a guess.
_AMBIGUOUS = frozenset("\x00\x08\n\x1c\x1d\x1e\x1f")
_CODES_WITH_CTRL = {" 2@": 0x00, "3[": 0x1B, "4\\": 0x1C, "5]": 0x1D, "6^~": 0x1E, "7_/-": 0x1F, "8?": 0x7F}
_CONTROL_SYMBOLS = {symbol: chr(code) for symbols, code in _CODES_WITH_CTRL.items() for symbol in symbols}
_RAW_NAMES = {"cr": b"\r", "lf": b"\n", "crlf": b"\r\n"}
_SHORT_NAMES = {"ctrlc": "ctrl+c", "ctrld": "ctrl+d", "shifttab": "shift+tab", "backtab": "shift+tab"}
_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"


def encode_typed(sequence: str, modes: InputModes) -> bytes:
    """Re-encode one sequence, or a run of text, from a viewer's terminal. The unknown passes as it is."""
    if sequence[:1] >= " " and sequence != "\x7f":
        if modes.kitty_flags & _ALL_KEYS and sequence.isascii():
            return b"".join(encode_key(keys.character_key(character), modes) for character in sequence)
        return to_bytes(sequence)
    # ESC and a character may be Alt, or Esc typed just before it. Only the program can tell.
    if sequence[-1:] in _AMBIGUOUS or (len(sequence) == 2 and not modes.kitty_flags):
        return to_bytes(sequence)
    key = keys.decode_key(sequence)
    return encode_key(key, modes) if key else to_bytes(sequence)


def encode_named(name: str, modes: InputModes) -> bytes:
    """Encode a key as the command line spells it."""
    lower = name.lower()
    if lower.startswith("hex:"):
        try:
            return bytes.fromhex(name[4:])
        except ValueError:
            raise UsageError(
                f"{name!r} is not hexadecimal. Give pairs of digits, as in hex:1b5b41."
            ) from None
    return _RAW_NAMES.get(lower) or encode_key(keys.parse_key(_SHORT_NAMES.get(lower, name)), modes)


def encode_paste(data: bytes, modes: InputModes) -> bytes:
    if not modes.bracketed_paste:
        return data
    while _PASTE_END in data:  # pasted text must not be able to end the paste
        data = data.replace(_PASTE_END, b"")
    return _PASTE_START + data + _PASTE_END


def encode_key(key: Key, modes: InputModes) -> bytes:
    if key.event == keys.RELEASE and not modes.kitty_flags & _EVENT_TYPES:
        return b""
    if modes.kitty_flags & (_DISAMBIGUATE | _EVENT_TYPES | _ALL_KEYS):
        return to_bytes(_kitty(key, modes.kitty_flags))
    return to_bytes(_xterm(key.without_kitty_extras(), modes))


def _kitty(key: Key, flags: int) -> str:
    chord = key.modifiers & ~LOCKS
    text = (key.text or key.character) if not chord & ~SHIFT else ""
    if not flags & _ALL_KEYS:
        if key.is_modifier:
            return ""
        if text and key.event != keys.RELEASE:
            return text
        if key.name in ("enter", "tab", "backspace") and not chord:  # so that ``reset`` can be typed
            return "" if key.event == keys.RELEASE else chr(CONTROL_KEYS[key.name])

    event = f":{key.event}" if flags & _EVENT_TYPES and key.event != keys.PRESS else ""
    state = f"{key.modifiers + 1}{event}" if key.modifiers or event else ""
    if key.name in LETTER_KEYS and key.name != "f3":  # CSI R would read as a cursor report
        return f"\x1b[{'1;' if state else ''}{state}{LETTER_KEYS[key.name]}"
    if number := 13 if key.name == "f3" else TILDE_KEYS.get(key.name):
        return f"\x1b[{number};{state}".rstrip(";") + "~"
    codes = str(CONTROL_KEYS.get(key.name) or ord(key.name))
    if flags & _ALTERNATE_KEYS:
        shifted = key.character if key.character != key.name else ""
        codes = ":".join([codes, *(c and str(ord(c)) for c in (shifted, key.base))]).rstrip(":")
    with_text = flags & _ASSOCIATED_TEXT and key.event != keys.RELEASE
    points = ":".join(str(ord(character)) for character in text) if with_text else ""
    return f"\x1b[{codes};{state};{points}".rstrip(";") + "u"


def _xterm(key: Key, modes: InputModes) -> str:
    name, modifiers = key.name, key.modifiers
    if letter := LETTER_KEYS.get(name):
        if modifiers:
            return f"\x1b[1;{modifiers + 1}{letter}"
        return ("\x1bO" if modes.application_cursor or letter >= "P" else "\x1b[") + letter
    if number := TILDE_KEYS.get(name):
        return f"\x1b[{number};{modifiers + 1}~" if modifiers else f"\x1b[{number}~"
    if (name, modifiers) == ("tab", SHIFT):
        return "\x1b[Z"
    character = chr(CONTROL_KEYS[name]) if name in CONTROL_KEYS else key.character
    if not character:
        return ""
    if not modifiers or (modifiers == SHIFT and character > " " and name != "backspace"):
        return "\r\n" if name == "enter" and modes.newline else key.text or character
    control = _control_character(key, character) if modifiers & CTRL else None
    # Level 1 leaves alone the chords that already have a well-known meaning.
    well_known = control or modifiers == ALT or name == "backspace"
    if modes.modify_other_keys > bool(well_known):
        return f"\x1b[27;{modifiers + 1};{ord(character)}~"
    if modifiers & ~(SHIFT | ALT | CTRL):
        return ""
    if (name, modifiers) == ("enter", SHIFT):
        return "\n"  # a new line in coding agents, and the same as Enter in a shell
    return ("\x1b" if modifiers & ALT else "") + (control or character)


def _control_character(key: Key, character: str) -> str | None:
    if key.name == "backspace":
        return "\b"
    if character.isascii() and character.isalpha():
        return chr(ord(character) & 31)
    return _CONTROL_SYMBOLS.get(character)
