"""This module names keys, and reads the byte sequences by which terminals report them.

Three dialects are read: legacy xterm, xterm's modifyOtherKeys, and the kitty keyboard
protocol (https://sw.kovidgoyal.net/kitty/keyboard-protocol/).
"""

import re
from typing import NamedTuple

from zerotui.errors import UsageError
from zerotui.text.strings import suggestion

SHIFT, ALT, CTRL, SUPER = 1, 2, 4, 8
LOCKS = 64 | 128
PRESS, REPEAT, RELEASE = 1, 2, 3

# Keys reported as CSI 1;mods LETTER, as CSI NUMBER;mods ~, and as a control character.
LETTER_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "begin": "E", "end": "F", "home": "H"}
LETTER_KEYS |= {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
TILDE_KEYS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6, "menu": 29}
TILDE_KEYS |= {f"f{n}": code for n, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), start=5)}
CONTROL_KEYS = {"tab": 9, "enter": 13, "escape": 27, "backspace": 127}

# kitty numbers keys that have no character from here, inside the private use area.
_KITTY_FUNCTIONAL = range(57344, 57455)
_KITTY_F13 = 57376
_KITTY_MODIFIER_KEYS = {*range(57358, 57361), *range(57441, 57455)}
_KEYPAD = [*"0123456789./*-+", "enter", "=", ",", "left", "right", "up", "down", "pageup", "pagedown"]
_KEYPAD_BY_CODE = dict(enumerate([*_KEYPAD, "home", "end", "insert", "delete", "begin"], start=57399))

_BY_LETTER = {letter: name for name, letter in LETTER_KEYS.items()}
_BY_TILDE = {code: name for name, code in TILDE_KEYS.items()}
_BY_TILDE |= {1: "home", 4: "end", 7: "home", 8: "end", 11: "f1", 12: "f2", 13: "f3", 14: "f4"}
_BY_CODE = {code: name for name, code in CONTROL_KEYS.items()}

_MODIFIERS = {"ctrl": CTRL, "alt": ALT, "shift": SHIFT, "super": SUPER}
_MODIFIER_SPELLINGS = _MODIFIERS | {"control": CTRL, "c": CTRL, "meta": ALT, "m": ALT, "s": SHIFT}
_NAMES = {name: name for name in (*LETTER_KEYS, *TILDE_KEYS, *CONTROL_KEYS)}
_NAMES |= {"space": " ", "esc": "escape", "return": "enter", "ins": "insert", "bspace": "backspace"}
_NAMES |= {"pgup": "pageup", "pgdn": "pagedown", "ppage": "pageup", "npage": "pagedown", "del": "delete"}
_NAMES |= {f"f{13 + n}": chr(_KITTY_F13 + n) for n in range(12)}

_US_SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))
_NUMBER = r"\d{0,7}"
_CSI_KEY = re.compile(
    rf"\x1b[\[O]({_NUMBER})(?::({_NUMBER}))?(?::({_NUMBER}))?"
    rf"(?:;({_NUMBER})(?::([123]))?)?(?:;(\d{{1,7}}(?::\d{{1,7}})*))?([A-Z~u])"
)


class Key(NamedTuple):
    """A key is one press, repeat or release, with its modifiers."""

    name: str  # one unshifted character, or a word such as "enter"
    modifiers: int = 0
    event: int = PRESS
    shifted: str = ""  # the character under Shift, where the terminal says
    base: str = ""  # the character at this position of a US layout, where the terminal says
    text: str = ""

    @property
    def is_modifier(self) -> bool:
        return len(self.name) == 1 and ord(self.name) in _KITTY_MODIFIER_KEYS

    @property
    def character(self) -> str:
        """What the key would type with Shift applied and no other modifier, if anything."""
        if len(self.name) > 1 or ord(self.name) in _KITTY_FUNCTIONAL:
            return ""
        if self.modifiers & SHIFT:
            return self.shifted or _US_SHIFTED.get(self.name) or self.name.upper()[0]
        return self.name

    @property
    def label(self) -> str:
        """One spelling for each chord, whichever dialect reported it: ``ctrl+b``, ``%``, ``shift+tab``."""
        key = self.without_kitty_extras()
        name, modifiers = "space" if key.name == " " else key.name, key.modifiers
        if key.character.strip() and not (modifiers & CTRL and key.name.isalpha()):
            name, modifiers = key.character, modifiers & ~SHIFT
        return "+".join([*(word for word, bit in _MODIFIERS.items() if modifiers & bit), name])

    def without_kitty_extras(self) -> "Key":
        """The key as a terminal without the kitty protocol knows it."""
        name, modifiers = self.name, self.modifiers & ~LOCKS
        if len(name) == 1:
            code = ord(name)
            if code in _KEYPAD_BY_CODE:
                name = _KEYPAD_BY_CODE[code]
            elif 0 <= code - _KITTY_F13 < 12:
                name, modifiers = f"f{code - _KITTY_F13 + 1}", modifiers | SHIFT
            elif modifiers & CTRL and not name.isascii():
                name = self.base or name  # Ctrl+C is Ctrl+C on a Cyrillic or Hangul layout too
        return self._replace(name=name, modifiers=modifiers)


def character_key(character: str, modifiers: int = 0) -> Key:
    lower = character.lower()
    if lower != character and len(lower) == 1:
        return Key(lower, modifiers | SHIFT, shifted=character)
    return Key(character, modifiers, shifted=character if modifiers & SHIFT else "")


def parse_key(spelling: str) -> Key:
    """Read a key name such as ``ctrl+c``, ``C-c``, ``Shift+Tab``, ``f5`` or ``%``."""
    modifiers, rest = 0, spelling
    while (match := re.fullmatch(r"(\w+)[+-](.+)", rest)) and match[1].lower() in _MODIFIER_SPELLINGS:
        modifiers |= _MODIFIER_SPELLINGS[match[1].lower()]
        rest = match[2]
    if len(rest) == 1 and rest.isprintable():
        # People write Ctrl+C for ctrl+c, so there a capital does not imply Shift.
        return (
            Key(rest.lower()[0], modifiers) if modifiers & (CTRL | SHIFT) else character_key(rest, modifiers)
        )
    if rest.lower() not in _NAMES:
        remedy = suggestion(rest.lower(), _NAMES) or "Keys are spelled like enter, ctrl+c, shift+tab or f5."
        raise UsageError(f"Unknown key {spelling!r}. {remedy}")
    return Key(_NAMES[rest.lower()], modifiers)


def decode_key(sequence: str) -> Key | None:
    """Read one whole sequence from a terminal. Return None if it is not a known key."""
    if len(sequence) == 1:
        return _single(sequence)
    if len(sequence) == 2 and sequence[0] == "\x1b":
        key = _single(sequence[1])
        return key and key._replace(modifiers=key.modifiers | ALT)
    match = _CSI_KEY.fullmatch(sequence)
    if not match:
        return None
    number, shifted, base, state, event, third, final = match.groups("")
    code = int(number or 1)
    modifiers = max(int(state or 1) - 1, 0)
    if final == "Z":
        return Key("tab", modifiers | SHIFT)
    if final == "~" and code == 27 and third.isdigit():
        name = _name_of(int(third))
        return (character_key(name, modifiers) if len(name) == 1 else Key(name, modifiers)) if name else None
    if final != "u":
        lettered = _BY_LETTER.get(final, "") if code == 1 else ""
        name = _BY_TILDE.get(code, "") if final == "~" else lettered
        return Key(name, modifiers, int(event or PRESS)) if name else None
    text = "".join(_printable(int(point)) for point in third.split(":") if point)
    name = _name_of(code) or text[:1]  # an IME commit has text and no key
    if not name:
        return None
    key = character_key(name, modifiers) if name.isupper() else Key(name, modifiers)
    return key._replace(
        event=int(event or PRESS),
        shifted=_printable(int(shifted or 0)) or key.shifted,
        base=_printable(int(base or 0)),
        text=text,
    )


def _single(character: str) -> Key | None:
    code = ord(character)
    if code in _BY_CODE:
        return Key(_BY_CODE[code])
    if code < 32:
        return Key(chr(code + 64).lower() if code else " ", CTRL)
    return character_key(character) if _printable(code) else None


def _name_of(code: int) -> str:
    return "backspace" if code == 8 else _BY_CODE.get(code) or _printable(code)


def _printable(code: int) -> str:
    return chr(code) if 32 <= code < 127 or 160 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF else ""
