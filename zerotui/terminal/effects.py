"""An effect is what a program's output asks for beyond changing the screen."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Reply:
    """A reply answers a query, and is to be written to the program's input."""

    text: str


@dataclass(frozen=True, slots=True)
class EchoedQuery(Reply):
    """This reply repeats its query. A terminal that echoes would keep asking it."""


@dataclass(frozen=True, slots=True)
class Bell:
    """The program has rung the bell."""


@dataclass(frozen=True, slots=True)
class Notify:
    """The program asks for a desktop notification."""

    title: str
    body: str


@dataclass(frozen=True, slots=True)
class SetClipboard:
    """The program asks to put text on the clipboard."""

    text: str


@dataclass(frozen=True, slots=True)
class LimitPassed:
    """The program has printed something too large, and the person is to be told."""

    what: str  # what the program did, and what became of it


Effect = Reply | Bell | Notify | SetClipboard | LimitPassed
