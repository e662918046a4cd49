"""What is typed into a pane is followed here, for programs whose input line cannot be read."""

import math
import re

_KEPT = 4096
UNKNOWN_LINE = "…"  # a line of any length
_CANCELS = (b"\x1b", b"\x1b[27u", b"\x03", b"\x1b[99;5u")  # Esc and Ctrl+C
_LEAVES = (b"\x03", b"\x04", b"\x1b[99;5u", b"\x1b[100;5u")  # Ctrl+C and Ctrl+D
_is_exit_command = re.compile(r" */?(exit|quit|logout)( +\d+)? *").fullmatch
_tokens = re.compile(
    # Enter, Ctrl+C and Ctrl+U come in the legacy, kitty and modifyOtherKeys encodings.
    r"\x1b\[200~(?P<paste>.*?)\x1b\[201~"
    r"|(?P<end>[\r\x03\x15]|\x1b\[(?:13(?:;1)?|(?:99|117);5)u|\x1b\[27;5;(?:99|117)~)"
    r"|(?P<recall>[\x10\x12\x19]|\x1b[\[O]A|\x1b\.)"  # these bring back earlier text
    r"|(?P<word>\x17|\x1b\x7f)|\x1b(?:\[[0-?]*[@-~]|O?.)|(?P<erase>[\x7f\x08])|(?P<text>[^\x00-\x1f\x7f]+)",
    re.DOTALL,
).finditer


def is_enter(data: bytes) -> bool:
    return data in (b"\r", b"\n", b"\r\n", b"\x1b[13u")


class TypedInput:
    """This is what a pane's keys tell of its unfinished line, and of how the last keys ended."""

    def __init__(self) -> None:
        self.at = -math.inf  # when anything was last typed
        self.pending = ""  # the unfinished line, as far as keys can tell
        self.entered = ""  # the last line that Enter ended, and when
        self.entered_at = -math.inf
        self.is_by_hand = False  # whether a person has typed part of that line in a UI
        self.is_in_doubt = False  # that line is a message of ours, which the program may have taken
        self.interrupts = 0
        self.ends_with_cancel = False
        self.ends_with_escape = False  # a shell then takes what comes next for the rest of a key
        self.asks_to_leave = False  # whether the last keys were a way to end a shell or an agent

    def add(self, data: bytes, now: float, *, by_hand: bool = False) -> None:
        self.is_by_hand = by_hand or (self.is_by_hand and bool(self.pending))
        self.is_in_doubt = False
        self.at = now
        self.ends_with_cancel = data.endswith(_CANCELS)
        self.ends_with_escape = data.endswith(b"\x1b")
        self.asks_to_leave = data.endswith(_LEAVES)
        if len(data) > _KEPT:
            self.pending = UNKNOWN_LINE * _KEPT
            if data.endswith(b"\r"):
                self._enter(now)
            return
        for token in _tokens(data.decode(errors="replace")):
            if token["end"]:
                self.asks_to_leave |= bool(_is_exit_command(self.pending))
                if is_enter(token["end"].replace(";1", "").encode()):
                    self._enter(now)
                self.pending = ""
                self.interrupts += token["end"] == "\x03"
            elif token["recall"]:
                self.pending = UNKNOWN_LINE
            elif token["word"]:
                self.pending = self.pending[: self.pending.rstrip().rfind(" ") + 1]
            elif token["erase"]:
                self.pending = self.pending if self.pending == UNKNOWN_LINE else self.pending[:-1]
            elif text := token["text"] or token["paste"]:
                self.pending = self.pending[-_KEPT:] + text

    def _enter(self, now: float) -> None:
        self.entered = self.pending
        self.entered_at = now
        self.pending = ""
