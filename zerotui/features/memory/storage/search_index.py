"""This is an inverted index of terms. It holds only what may be recalled, so nothing else is found.

A shelf is the part of the index for one kind of item in one scope.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from zerotui.features.memory.storage.search_terms import commonplace, parts_of
from zerotui.features.memory.storage.transaction import IN_LIST, Transaction

ALWAYS_TERM = "#always"  # the term of a memory that has the tag `always`
_EVERY = ""  # a term that all items have, whose count is the shelf's size
_MAX_TERMS = 48  # of a query, the rarest
_POSTINGS = 12_000  # read for one query. Past that, a common term reaches only its newest items
_CANDIDATES, _INTERSECTED, _SCANNED = 120, 3, 20_000
_MAX_ALWAYS = 20
_COMMONPLACE_WEIGHT = 0.25
_NEWEST_POSTINGS = "FROM postings WHERE shelf = ? AND term = ? ORDER BY item DESC LIMIT ?"


@dataclass(frozen=True)
class IndexHit:
    """A hit is an item that has some of a query's terms."""

    item: int
    share: float  # of the query's terms or its own, whichever are fewer. Rare ones count for more
    terms: list[str]


def _shelf(kind: str, scope: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{kind} {scope}".encode()).digest()[:6])


def add(db: Transaction, kind: str, scope: str, item: int, terms: Sequence[str]) -> None:
    shelf = _shelf(kind, scope)
    keys = list(dict.fromkeys([*terms, *(part for term in terms for part in parts_of(term))]))
    size = max(len(terms), 1)
    db.query("INSERT INTO entries VALUES (?, ?, ?, ?)", shelf, item, size, " ".join(keys))
    db.query("INSERT INTO postings SELECT ?, value, ?, ? FROM json_each(?)", shelf, item, size, keys)
    new_counts = "INSERT INTO counts SELECT ?, value, 1 FROM json_each(?) WHERE true"
    db.query(f"{new_counts} ON CONFLICT DO UPDATE SET items = items + 1", shelf, [_EVERY, *keys])


def remove(db: Transaction, kind: str, scope: str, item: int) -> None:
    shelf = _shelf(kind, scope)
    for terms in db.column("DELETE FROM entries WHERE shelf = ? AND item = ? RETURNING terms", shelf, item):
        keys = [_EVERY, *terms.split()]
        theirs = f"shelf = ? AND term {IN_LIST}"
        db.query(f"DELETE FROM postings WHERE {theirs} AND item = ?", shelf, keys, item)
        db.query(f"UPDATE counts SET items = items - 1 WHERE {theirs}", shelf, keys)
        db.query(f"DELETE FROM counts WHERE {theirs} AND items = 0", shelf, keys)


def tagged_always(db: Transaction, scopes: Iterable[str]) -> list[int]:
    newest = f"SELECT item FROM postings WHERE shelf {IN_LIST} AND term = ? ORDER BY item DESC LIMIT ?"
    return db.column(newest, [_shelf("memory", scope) for scope in scopes], ALWAYS_TERM, _MAX_ALWAYS)


def search(db: Transaction, kind: str, scopes: Iterable[str], terms: Sequence[str]) -> list[IndexHit]:
    """Return the hits, the best first, and of equals the newest."""
    sizes = f"SELECT items, term, shelf FROM counts WHERE shelf {IN_LIST} AND term {IN_LIST} ORDER BY 1, 2, 3"
    lists = db.query(sizes, [_shelf(kind, scope) for scope in scopes], [_EVERY, *terms])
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
    for shelf, item in _candidates(db, [each for each in lists if each[1]][:_MAX_TERMS], weights, asked):
        ((size, own),) = db.query("SELECT size, terms FROM entries WHERE shelf = ? AND item = ?", shelf, item)
        shared = sorted(weights.keys() & own.split())
        hits.append(IndexHit(item, min(sum(map(weights.__getitem__, shared)) / min(asked, size), 1), shared))
    return sorted(hits, key=lambda hit: (-hit.share, -hit.item))


def _candidates(
    db: Transaction, lists: list[tuple[int, str, int]], weights: dict[str, float], asked: float
) -> set[tuple[int, int]]:
    """Return the shelf and number of each item that is worth scoring exactly.

    ``lists`` has the length, term and shelf of each list of postings, the shortest first.
    """
    if not lists:
        return set()
    left = _POSTINGS
    values = []
    cut: dict[int, list[str]] = {}  # the terms whose lists are not read to the end, by shelf
    for number, (items, term, shelf) in enumerate(lists):
        taken = min(items, left // (len(lists) - number))
        left -= taken
        values += [weights[term], shelf, term, taken]
        if taken < items:
            cut.setdefault(shelf, []).append(term)
    one = f"SELECT * FROM (SELECT shelf, item, size, ? AS weight {_NEWEST_POSTINGS})"
    union = " UNION ALL ".join([one] * len(lists))
    best = "GROUP BY item ORDER BY sum(weight) / min(size, ?) DESC, item DESC LIMIT ?"
    found = db.query(f"SELECT shelf, item FROM ({union}) {best}", *values, asked, _CANDIDATES)
    for shelf, common in cut.items():
        if len(common) > 1:
            found += _having_all(db, shelf, common[:_INTERSECTED])
    return set(found)


def _having_all(db: Transaction, shelf: int, terms: list[str]) -> list[tuple[int, int]]:
    """Return items that have all the terms, since an old one can be the best match by common terms."""
    also = " AND EXISTS (SELECT 1 FROM postings WHERE shelf = one.shelf AND term = ? AND item = one.item)"
    newest = f"SELECT shelf, item {_NEWEST_POSTINGS}"
    statement = f"SELECT shelf, item FROM ({newest}) AS one WHERE true{also * (len(terms) - 1)} LIMIT ?"
    return db.query(statement, shelf, terms[0], _SCANNED, *terms[1:], _CANDIDATES // 4)
