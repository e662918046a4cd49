"""This compares two lessons, to tell whether they say the same or may contradict each other."""

import re
from difflib import SequenceMatcher

from zerotui.features.memory.storage.search_terms import stem, terms_of, words_of

_ARTICLES = ("a", "an", "the")
# Any other word might change the meaning: hardly, Fridays, dont.
_FILLERS = "always please just you we should must to be is are that also it here remember note make sure"
_FILLERS += " 항상 꼭 반드시"
# Words drop these, or their case, and a small change to one can turn a lesson into its opposite.
_pivots = re.compile(
    r"(?i:n['’]t\b)|[<>=≤≥+*~!](?!\s*$)|(?<![\w-])--?\w+|[.\w]*[/\\][!-~]*\w"
    r"|않|없|[안못] ?[되된돼됩하한해]|지 ?마"
).findall


def _sequence(text: str) -> list[str]:
    return [stem(word) for word in words_of(text) if word not in _ARTICLES]


def compare(first: str, second: str) -> tuple[float, bool]:
    """Return how similar two texts are, and whether they differ only in words that change nothing."""
    ours, theirs = _sequence(first), _sequence(second)
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    changes = (each for each in matcher.get_opcodes() if each[0] != "equal")
    differing = {word for _, a, b, c, d in changes for word in (*ours[a:b], *theirs[c:d])}
    if differing <= {*_sequence(_FILLERS)} and _pivots(first) == _pivots(second):
        return matcher.ratio(), True
    own, other = terms_of(first).keys(), terms_of(second).keys()
    shared = 2 * len(own & other) / max(len(own) + len(other), 1)
    return (max(shared, matcher.ratio()) if shared >= 0.5 else shared), False
