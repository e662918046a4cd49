"""An inverted index of terms. It holds only what may be recalled, so nothing else can be found."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from zerotui.memory.bank import Bank, among
from zerotui.memory.words import commonplace, parts_of

_EVERY = ""  # a term that all items have, whose count is the shelf's size
_MAX_TERMS = 48  # of a query, the rarest
_POSTINGS = 12_000  # read for one query. Past that, a common term reaches only its newest items
_CANDIDATES, _INTERSECTED, _SCANNED = 120, 3, 20_000
_COMMONPLACE_WEIGHT = 0.25


@dataclass(frozen=True)
class Hit:
    item: int
    share: float  # of the query's terms or its own, whichever are fewer. Rare ones count for more
    terms: list[str]


def shelf_of(kind: str, scope: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{kind} {scope}".encode()).digest()[:6])


def add(bank: Bank, shelf: int, item: int, terms: Sequence[str]) -> None:
    keys = list(dict.fromkeys([*terms, *(part for term in terms for part in parts_of(term))]))
    size = max(len(terms), 1)
    bank.query("INSERT INTO entries VALUES (?, ?, ?, ?)", shelf, item, size, " ".join(keys))
    bank.query("INSERT INTO postings SELECT ?, value, ?, ? FROM json_each(?)", shelf, item, size, among(keys))
    bank.query(
        "INSERT INTO counts SELECT ?, value, 1 FROM json_each(?) WHERE true "
        "ON CONFLICT DO UPDATE SET items = items + 1",
        shelf,
        among([_EVERY, *keys]),
    )


def remove(bank: Bank, shelf: int, item: int) -> None:
    for terms in bank.column("DELETE FROM entries WHERE shelf = ? AND item = ? RETURNING terms", shelf, item):
        keys, theirs = (
            among([_EVERY, *terms.split()]),
            "shelf = ? AND term IN (SELECT value FROM json_each(?))",
        )
        bank.query(f"DELETE FROM postings WHERE {theirs} AND item = ?", shelf, keys, item)
        bank.query(f"UPDATE counts SET items = items - 1 WHERE {theirs}", shelf, keys)
        bank.query(f"DELETE FROM counts WHERE {theirs} AND items = 0", shelf, keys)


def having(bank: Bank, shelves: Iterable[int], term: str, most: int) -> list[int]:
    return bank.column(
        "SELECT item FROM postings WHERE shelf IN (SELECT value FROM json_each(?)) AND term = ? "
        "ORDER BY item DESC LIMIT ?",
        among(shelves),
        term,
        most,
    )


def search(bank: Bank, shelves: Iterable[int], terms: Sequence[str]) -> list[Hit]:
    """The best first, and of equals the newest."""
    lists = bank.query(
        "SELECT items, term, shelf FROM counts WHERE shelf IN (SELECT value FROM json_each(?)) "
        "AND term IN (SELECT value FROM json_each(?)) ORDER BY 1, 2, 3",
        among(shelves),
        among([_EVERY, *terms]),
    )
    counts = Counter[str]()
    for items, term, _ in lists:
        counts[term] += items
    everything = counts.pop(_EVERY, 0)
    worth = {term: _COMMONPLACE_WEIGHT if term in commonplace() else 1 for term in terms}
    weights = {
        term: worth[term] * math.log1p(everything / n) / math.log1p(everything) for term, n in counts.items()
    }
    # A commonplace word is too little even if it is all that was asked.
    asked = max(sum(worth.values()), 2 if min(worth.values(), default=1) < 1 else 1)
    hits = []
    for shelf, item in _candidates(bank, [each for each in lists if each[1]][:_MAX_TERMS], weights, asked):
        ((size, own),) = bank.query(
            "SELECT size, terms FROM entries WHERE shelf = ? AND item = ?", shelf, item
        )
        shared = sorted(weights.keys() & own.split())
        hits.append(Hit(item, min(sum(map(weights.__getitem__, shared)) / min(asked, size), 1), shared))
    return sorted(hits, key=lambda hit: (-hit.share, -hit.item))


def _candidates(
    bank: Bank, lists: list[tuple[int, str, int]], weights: dict[str, float], asked: float
) -> set[tuple[int, int]]:
    """``lists`` has the length, term and shelf of each list of postings, the shortest first."""
    if not lists:
        return set()
    left, values, cut = _POSTINGS, [], dict[int, list[str]]()
    for number, (items, term, shelf) in enumerate(lists):
        taken = min(items, left // (len(lists) - number))
        left -= taken
        values += [weights[term], shelf, term, taken]
        if taken < items:
            cut.setdefault(shelf, []).append(term)
    one = (
        "SELECT * FROM (SELECT shelf, item, size, ? AS weight FROM postings WHERE shelf = ? AND term = ? "
        "ORDER BY item DESC LIMIT ?)"
    )
    found = bank.query(
        f"SELECT shelf, item FROM ({' UNION ALL '.join([one] * len(lists))}) GROUP BY item "
        "ORDER BY sum(weight) / min(size, ?) DESC, item DESC LIMIT ?",
        *values,
        asked,
        _CANDIDATES,
    )
    for shelf, common in cut.items():
        found += _having_all(bank, shelf, common[:_INTERSECTED]) if len(common) > 1 else []
    return set(found)


def _having_all(bank: Bank, shelf: int, terms: list[str]) -> list[tuple[int, int]]:
    """An old item can be the best match by common terms alone."""
    also = " AND EXISTS (SELECT 1 FROM postings WHERE shelf = one.shelf AND term = ? AND item = one.item)"
    return bank.query(
        "SELECT shelf, item FROM (SELECT shelf, item FROM postings WHERE shelf = ? AND term = ? "
        f"ORDER BY item DESC LIMIT ?) AS one WHERE true{also * (len(terms) - 1)} LIMIT ?",
        shelf,
        terms[0],
        _SCANNED,
        *terms[1:],
        _CANDIDATES // 4,
    )
