"""The parser splits a program's output into text and control sequences, and applies both.

The grammar is that of the DEC parser (https://vt100.net/emu/dec_ansi_parser), written as regular
expressions so that Python code runs once per sequence and not once per byte. C1 controls are
dropped, and a character beyond ASCII ends a CSI or ESC sequence.
"""

import codecs
import re
from functools import partial

from zerotui.terminal.control_sequences import Action, action_for, ignore
from zerotui.terminal.effects import LimitPassed
from zerotui.terminal.screen import Screen
from zerotui.terminal.styles import span_of

MAX_SEQUENCE = 256
MAX_STRING = 4 << 20  # OSC, DCS and the like; OSC 52 carries whole clipboards
_MAX_ACTIONS = 8192
_TOO_LONG = LimitPassed(
    f"sent an escape sequence that was dropped: one may have {MAX_SEQUENCE} characters, "
    f"or {MAX_STRING >> 20} MB for a string such as a clipboard's"
)

SGR_PARAMETERS = rf"[0-9;:]{{0,{MAX_SEQUENCE - 3}}}"
_INSIDE = r"\x00-\x17\x19\x1c-\x1f\x7f"  # controls that act in mid-sequence without ending it
_OSC = r"\][^\x07\x18\x1a\x1b]*"
_OTHER_STRING = r"[PX^_][^\x18\x1a\x1b]*"
_CSI = rf"\[[ -?{_INSIDE}]*"
_ESC = rf"(?:[ -/][ -/{_INSIDE}]*)?"
# An ESC also ends a string. It is left in place, so ST is one more sequence that does nothing.
_AFTER_ESC = rf"[{_INSIDE}]*(?:{_CSI}[@-~]?|{_OSC}[\x07\x18\x1a]?|{_OTHER_STRING}[\x18\x1a]?|{_ESC}[0-~]?)"
# Short cuts, which match nothing that the grammar would split otherwise, but for Ink's runs of two sequences.
_PLAIN_CSI = r"\[[0-?]*+[@-~]"
_ERASE_UPWARD = r"\[2K\x1b\[1A(?:\x1b\[2K\x1b\[1A){0,30}"
_ERASE_AND_UP = "\x1b[2K\x1b[1A"

# SGR sequences stay inside the text, so that a styled span is printed in one write.
_NOT_SGR = rf"(?!\[{SGR_PARAMETERS}m)(?:{_ERASE_UPWARD}|{_PLAIN_CSI}|{_AFTER_ESC})"
_split = re.compile(rf"([\x00-\x1f\x7f](?:(?<=\x1b){_NOT_SGR}|(?<=\r)\n|(?<!\x1b)))").split
# Twice as quick, for output in which ESC is the only control character, as in most full-screen redraws.
_split_at_escapes = re.compile(rf"(\x1b{_NOT_SGR})").split
_ALL_BUT_CONTROLS = bytes({*range(32, 256), 0x1B} - {0x7F})
_split_sgr = re.compile(rf"\x1b\[({SGR_PARAMETERS})m").split
_is_unfinished = re.compile(rf"\x1b[{_INSIDE}]*(?:{_CSI}|{_OSC}|{_OTHER_STRING}|{_ESC})").fullmatch
_string_start = re.compile(rf"\x1b([{_INSIDE}]*)(?=[\]PX^_])").match
_may_end_string = re.compile(r"[\x07\x18\x1a\x1b]").search
_inside = re.compile(f"[{_INSIDE}]")


class OutputParser:
    """A parser feeds one screen, and keeps a half-read sequence until the rest comes."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.unfinished = ""
        self._actions: dict[str, Action] = {}

    def feed(self, data: bytes) -> None:
        text = self.decoder.decode(data)
        has_controls = b"\n" in data or data.translate(None, _ALL_BUT_CONTROLS)
        if self.unfinished:
            if _string_start(self.unfinished) and not _may_end_string(text):
                self.unfinished += text[: MAX_STRING + 1 - len(self.unfinished)]
                return
            text = self.unfinished + text
            self.unfinished = ""
        parts = (_split if has_controls else _split_at_escapes)(text)
        unfinished = ""
        if len(parts) > 1 and not parts[-1] and _is_unfinished(parts[-2]):
            unfinished = parts[-2]
            del parts[-2:]

        screen, actions, show = self.screen, self._actions, self._show
        pieces = iter(parts)
        for text, sequence in zip(pieces, pieces, strict=False):
            if text:
                show(text)
            (actions.get(sequence) or self._compile(sequence))()
            screen.just_printed = ""
        if parts[-1]:
            show(parts[-1])
        if unfinished:
            controls, rest = _separate_controls(unfinished)
            self._run(controls, ignore)
            self.unfinished = rest[: _limit(rest) + 1]  # what is too long stays too long

    def _compile(self, sequence: str) -> Action:
        controls, rest = _separate_controls(sequence)
        action = action_for(self.screen, rest) if len(rest) <= _limit(rest) else self._drop
        if sequence.startswith(_ERASE_AND_UP):
            action = partial(self.screen.erase_upward, sequence.count(_ERASE_AND_UP))
        elif controls:
            action = partial(self._run, controls, action)
        if len(sequence) <= MAX_SEQUENCE:
            if len(self._actions) >= _MAX_ACTIONS:
                self._actions.clear()
            self._actions[sequence] = action
        return action

    def _drop(self) -> None:
        self.screen.effects.append(_TOO_LONG)

    def _run(self, controls: str, then: Action) -> None:
        for control in controls:
            action_for(self.screen, control)()
            self.screen.just_printed = ""
        then()

    def _show(self, text: str) -> None:
        """Print text that may hold SGR sequences, in one write if nothing calls for more care."""
        screen = self.screen
        style, is_ascii = screen.style, text.isascii()
        if screen.translation is None:
            if is_ascii and "\x1b" not in text:
                screen.put(text, style * len(text))
                return
            span = screen.styles.spans.get(style + text) or span_of(text, style, screen.styles)
            if span and (is_ascii or not (screen.clusters.has_joiners and screen.after_joiner())):
                cells, styles, last_style = span
                # Wrapping may scroll, and the new row takes the background of that moment.
                if screen.cursor.x + len(cells) <= screen.columns or "\x1b" not in text:
                    screen.style = last_style
                    if cells:
                        screen.put(cells, styles)
                    return
        for index, part in enumerate(_split_sgr(text)):
            if index & 1:
                screen.apply_sgr(part)
            else:
                screen.draw(part.translate(screen.translation) if screen.translation else part)


def _separate_controls(sequence: str) -> tuple[str, str]:
    """Take out the control characters that stand in the middle of an escape sequence."""
    if sequence[0] != "\x1b":
        return "", sequence
    if string := _string_start(sequence):
        return string[1], "\x1b" + sequence[string.end() :]
    return "".join(_inside.findall(sequence)), _inside.sub("", sequence)


def _limit(sequence: str) -> int:
    return MAX_STRING if _string_start(sequence) else MAX_SEQUENCE
