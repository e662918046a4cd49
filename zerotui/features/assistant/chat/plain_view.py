"""The plain view prints answers on standard output, and the rest on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from zerotui.features.assistant.schema import TurnEvent
from zerotui.text.strings import without_controls


class PlainView:
    """This view shows a conversation as plain lines."""

    def __init__(self) -> None:
        self._draft = ""  # of the reply under way
        self._shown = ""  # the last whole one

    def read(self) -> str:
        if sys.stdin.isatty():
            self.prompt("> ")
        line = sys.stdin.readline()
        if not line:
            raise EOFError
        return line.lstrip("\ufeff")

    def prompt(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)

    def tell(self, text: str, kind: str = "note") -> None:
        print(without_controls(text), file=sys.stdout if kind == "reply" else sys.stderr, flush=True)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._finish_draft()
            self._shown = ""

    def show(self, event: TurnEvent) -> None:
        kind, text = event["event"], event["text"]
        if kind == "delta":
            self._write(text)
        elif kind == "answer" and event["sender"]:
            self._answer(text if event["sender"] == "AI" else f"{event['sender']}: {text}")
        elif kind == "activity":
            if event["phase"] != "generating":
                self._finish_draft()
            self._activity(f"{event['phase'].capitalize()} {text}".strip())
        elif kind == "answered":
            self._activity("Working")
        else:
            self._finish_draft()
            self._report(event)

    def _answer(self, text: str) -> None:
        """Print what is missing of an answer, which has usually been streamed."""
        draft = self._draft.strip()
        if self._draft and text.startswith(draft):
            self._write(text[len(draft) :].lstrip() if self._draft[-1].isspace() else text[len(draft) :])
        elif text != self._shown:
            self._finish_draft()
            self._write(text)
        self._finish_draft()

    def _write(self, text: str) -> None:
        self._draft += text
        self._extend(text)

    def _finish_draft(self) -> None:
        if self._draft:
            self._end_reply()
            self._shown = self._draft.strip()
            self._draft = ""

    # How it looks

    def _extend(self, text: str) -> None:
        print(text, end="", flush=True)

    def _end_reply(self) -> None:
        print(end="" if self._draft.endswith("\n") else "\n", flush=True)

    def _activity(self, text: str) -> None:
        """Show what the assistant is doing now, which plain lines leave out."""

    def _report(self, event: TurnEvent) -> None:
        if event["event"] == "ask":
            self.tell(f"Allow it to {event['text']}\n{event['warning']}".strip())
        else:
            self.tell(event["text"])
