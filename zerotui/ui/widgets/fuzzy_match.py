"""This module matches fuzzily. Textual's matcher takes exponential time on many repeated letters."""

from typing import NamedTuple


class Match(NamedTuple):
    """A match has a score, and the places of the query's letters in the label."""

    score: float
    offsets: list[int]


def match(query: str, label: str) -> Match | None:
    """Find each word of the query in the label, in any order, with or without gaps."""
    folded = "".join(character.lower()[0] for character in label)
    score, offsets = 0.0, []
    for word in query.lower().split():
        found = _best_offsets(word, folded)
        if found is None:
            return None
        score += _score(found, folded)
        offsets += found
    penalty = len(label) / 1000 if offsets else 0  # the shorter of two equals wins
    return Match(score - penalty, offsets)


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
    """Score letters, which count for more when they follow each other or start a word."""
    return sum(2 * (at - 1 in offsets) + 1.5 * (at == 0 or not label[at - 1].isalnum()) for at in offsets)
