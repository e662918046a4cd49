"""Fuzzy matching. Textual's own takes exponential time on a label with many repeated letters."""

from typing import NamedTuple


class Match(NamedTuple):
    score: float
    offsets: list[int]


def match(query: str, label: str) -> Match | None:
    """Each word of the query must occur in the label, in any order, with or without gaps."""
    folded = "".join(character.lower()[0] for character in label)
    score, offsets = 0.0, []
    for word in query.lower().split():
        found = _best_offsets(word, folded)
        if found is None:
            return None
        score += _score(found, folded)
        offsets += found
    return Match(score - len(label) / 1000 * bool(offsets), offsets)  # the shorter of two equals wins


def _best_offsets(word: str, label: str) -> list[int] | None:
    candidates = []
    for start in (index for index, character in enumerate(label) if character == word[0]):
        offsets = [start]
        for character in word[1:]:
            offsets.append(label.find(character, offsets[-1] + 1))
            if offsets[-1] < 0:
                break
        else:
            candidates.append(offsets)
    return max(candidates, key=lambda offsets: _score(offsets, label), default=None)


def _score(offsets: list[int], label: str) -> float:
    """Letters count for more when they follow each other or start a word."""
    return sum(2 * (at - 1 in offsets) + 1.5 * (at == 0 or not label[at - 1].isalnum()) for at in offsets)
