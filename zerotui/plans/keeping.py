"""Storing a new plan, within the retention period and the quota for saved contents."""

import time
from dataclasses import dataclass
from typing import Any

from zerotui.core.errors import RefusedError
from zerotui.core.text import listing
from zerotui.plans.draft import Draft
from zerotui.plans.ledger import Entry, Ledger
from zerotui.plans.model import Head, Plan

_DAY = 86_400


@dataclass(frozen=True)
class Terms:
    expiry_seconds: float = 600
    keep_days: float = 30
    quota_mb: float = 500


def store(ledger: Ledger, terms: Terms, draft: Draft, **head: Any) -> Plan:
    now, needed = time.time(), sum(map(len, draft.contents.values()))
    made = Head(
        root=draft.tree.root, created=now, expires=now + terms.expiry_seconds, total=len(draft.steps), **head
    )
    with ledger.transaction():
        if made.of is None:  # undoing is never refused for want of room, and costs no other plan its undo
            _check_room(ledger, terms, draft, needed)
        return ledger.add(made, draft.body(), draft.contents)


def _families(ledger: Ledger) -> dict[int, list[Entry]]:
    """The one that was last used comes last."""
    found: dict[int, list[Entry]] = {}
    for entry in ledger.entries():
        found[entry.family] = [*found.pop(entry.family, []), entry]
    return found


def _is_open(entry: Entry) -> bool:
    return entry.state == "running" or (entry.state == "ready" and not entry.has_expired)


def _to_evict(ledger: Ledger, terms: Terms, needed: int, spared: int = 0) -> tuple[list[Entry], bool]:
    """The plans whose contents must go, oldest first, and whether that is enough."""
    sizes = dict(ledger.run("SELECT family, sum(length(data)) FROM contents GROUP BY family"))
    excess, victims = needed + sum(sizes.values()) - terms.quota_mb * (1 << 20), []
    # What never ran goes first. What was interrupted may still need its contents.
    for family, entries in sorted(_families(ledger).items(), key=lambda item: item[1][0].started is not None):
        is_interrupted = [each.state for each in entries if each.started][-1:] == ["interrupted"]
        if (
            excess > 0
            and family in sizes
            and not (family == spared or is_interrupted or any(map(_is_open, entries)))
        ):
            victims.append(entries[0])
            excess -= sizes[family]
    return victims, excess <= 0


def _check_room(ledger: Ledger, terms: Terms, draft: Draft, needed: int) -> None:
    """A mere preview costs no plan its undo. It says whose approval would."""
    victims, fits = _to_evict(ledger, terms, needed) if needed else ([], True)
    if not fits:
        raise RefusedError(
            f"This plan would save {needed / (1 << 20):.1f} MB, past plan_quota_mb ({terms.quota_mb:g}). "
            "Raise that, or cancel the plans that wait."
        )
    for unused in (each for each in victims if each.started is None):
        ledger.run("DELETE FROM contents WHERE family = ?", unused.number)
    if names := [each.id for each in victims if each.started]:
        draft.notes.append(
            f"Once it has run, the edits of {listing(names)} cannot be undone (plan_quota_mb)."
        )


def evict(ledger: Ledger, terms: Terms, applied: int) -> None:
    """After a plan has run, make room for what it has saved."""
    with ledger.transaction():
        if ledger.run("SELECT 1 FROM contents WHERE family = ? LIMIT 1", applied):
            waiting = [each for each in ledger.entries("state = 'ready'") if not each.head.of]
            unapproved = "SELECT coalesce(sum(length(data)), 0) FROM contents WHERE family = ?"
            credit = sum(ledger.run(unapproved, each.number)[0][0] for each in waiting if _is_open(each))
            for victim in _to_evict(ledger, terms, -credit, applied)[0]:
                ledger.run("DELETE FROM contents WHERE family = ?", victim.number)


def prune(ledger: Ledger, terms: Terms) -> None:
    """Drop the contents that have outlived their time, and the plans that never ran. History stays."""
    with ledger.transaction():
        for family, entries in _families(ledger).items():
            last_used = max(each.finished or each.head.created for each in entries)
            if not any(map(_is_open, entries)) and time.time() > last_used + terms.keep_days * _DAY:
                ledger.run("DELETE FROM contents WHERE family = ?", family)
                for unused in (each.number for each in entries if each.started is None):
                    ledger.run("DELETE FROM plans WHERE number = ?", unused)
                    ledger.run("DELETE FROM bodies WHERE plan = ?", unused)
        ledger.run("PRAGMA incremental_vacuum")
