"""This module passes an answer on as it is written, to whoever reads it aloud."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from zerotui.features.assistant.display import Display
from zerotui.features.assistant.loop import is_call_in_prose
from zerotui.features.assistant.requests import Request

_in_done = re.compile(
    r'\{"tool":"done","args":\s*\{\s*"text"\s*:\s*"((?:[^"\\]|\\u[0-9a-fA-F]{4}|\\[^u])*)'
).match


class Narrator(Protocol):
    """A narrator reads the assistant's answers aloud."""

    def answering(self, request: Request, so_far: str) -> None:
        """Hear the answer so far. It is empty when the model starts again."""

    def acting(self) -> None: ...

    def answered(self, request: Request, sender: str, text: str) -> None:
        """Hear the whole answer. The text is empty if there is nothing to tell."""


def answer_in(so_far: str) -> str | None:
    """Return the words for the person in what a model has written, or None if it is calling a tool."""
    if found := _in_done(so_far):
        with suppress(ValueError):
            return str(json.loads(f'"{found[1]}"', strict=False)).encode(errors="ignore").decode()
    return None if so_far.lstrip().startswith("{") or is_call_in_prose(so_far) else so_far


@dataclass(eq=False)
class NarratingListener(Display):
    """This listener passes everything on to a request's display, and also keeps a narrator up to date."""

    _narrator: Narrator
    _request: Request

    def thinking(self, detail: str) -> None:
        self._request.display.thinking(detail)
        self._narrator.answering(self._request, "")

    def generating(self, so_far: str) -> None:
        self._request.display.generating(so_far)
        if answer := answer_in(so_far):
            self._narrator.answering(self._request, answer)

    def acting(self, detail: str) -> None:
        self._request.display.acting(detail)
        self._narrator.acting()
