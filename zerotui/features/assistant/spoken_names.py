"""This module finds a pane by a name as a recogniser writes it: "Clawed" or 클로드 for claude."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from zerotui.text.strings import letters

_ALIKE, _CLEAR_LEAD = 0.82, 0.03
_NUMBER_WORDS = "zero, one 원, two to too 투, three 쓰리, four for, five, six, seven, eight, nine, ten"
_NUMBERS = {word: str(n) for n, words in enumerate(_NUMBER_WORDS.split(",")) for word in words.split()}
# Spellings of one sound. The order matters. What is left is the consonants, and whether a vowel ends it.
_SOUNDS = (
    ("ph", "f"),
    ("g(?=[eiy])", "j"),
    ("c(?=[eiy])|z", "s"),
    ("x", "ks"),
    ("[cq]", "k"),
    ("(?<=[aeiou])r(?![aeiouy])", ""),
    ("r", "l"),
    ("([aioy]|ee)$", "_"),
    ("[aeiouywh]", ""),
    (r"(\D)\1+", r"\1"),
)
_THROUGH_HANGUL = str.maketrans("fvbgd", "pppkt", "_")  # which does not keep these apart
_has_hangul = re.compile("[가-힣]").search


def _spelled(name: str) -> str:
    """Spell a name in Latin letters, with numbers as digits."""
    first, *rest = re.findall(r"[^\W_]+", name.casefold()) or [""]
    text = "".join([first, *(_NUMBERS.get(word, word) for word in rest)])
    # Unicode names each Hangul syllable by its sound.
    text = re.sub("[가-힣]", lambda found: unicodedata.name(found[0]).split()[-1].lower(), text)
    return letters(unicodedata.normalize("NFKD", text))


def _sounded(spelling: str) -> str:
    for pattern, sound in _SOUNDS:
        spelling = re.sub(pattern, sound, spelling)
    return spelling


def _likeness(heard: str, name: str) -> float:
    """Score how alike two names are.

    It is 0 unless they sound the same or are spelled almost so: "switch to fish" does not mean bash.
    """
    spellings = _spelled(heard), _spelled(name)
    if not spellings[0] or re.findall(r"\d+", spellings[0]) != re.findall(r"\d+", spellings[1]):
        return 0
    sounds = [_sounded(each) for each in spellings]
    if _has_hangul(heard + name):
        sounds = [each.translate(_THROUGH_HANGUL).removesuffix("s") for each in sounds]
    by_letter = SequenceMatcher(None, *spellings).ratio()
    if sounds[0] == sounds[1] and len(sounds[0]) > 1:
        return max(by_letter, _ALIKE + by_letter / 10)
    return by_letter if by_letter >= _ALIKE else 0


def closest(heard: str, names: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the keys whose names fit best: none, one, or several that cannot be told apart.

    A key's first name outranks the others, which several keys may share.
    """
    scores = {
        key: max(_likeness(heard, name) - (2 * _CLEAR_LEAD if n else 0) for n, name in enumerate(own))
        for key, own in names.items()
    }
    best = max(scores.values(), default=0)
    return [key for key, score in scores.items() if best > 0 and score > best - _CLEAR_LEAD]
