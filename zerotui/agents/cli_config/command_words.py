"""These functions find a flag's values among the words of a command."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class FlagValue(NamedTuple):
    """This is one use of a flag, spelled as ``--flag=value`` or as ``--flag value``."""

    value: str
    place: slice  # of its words


def before_dashes(words: Sequence[str]) -> Sequence[str]:
    """Return the words that can be flags. Those after ``--`` are a prompt."""
    return words[: words.index("--")] if "--" in words else words


def values_of(flag: str, words: Sequence[str]) -> Iterator[FlagValue]:
    words = before_dashes(words)
    for place, word in enumerate(words):
        if word.startswith(f"{flag}="):
            yield FlagValue(word.partition("=")[2], slice(place, place + 1))
        elif word == flag and place + 1 < len(words):
            yield FlagValue(words[place + 1], slice(place, place + 2))
