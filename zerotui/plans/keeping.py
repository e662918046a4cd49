"""Storing a new plan, within the retention period and the quota for saved contents."""

import math
import time
from dataclasses import dataclass
from typing import Any

from zerotui.core.errors import RefusedError
from zerotui.plans.draft import Draft
from zerotui.plans.ledger import Entry, Ledger
from zerotui.plans.model import Head, Plan

_DAY, _MB = 86_400, 1 << 20


@dataclass(frozen=True)
class Terms:
    expiry_seconds: float = 600
    keep_days: float = 30
    quota_mb: float = 500
    steady_time: float = math.inf  # the server's `ageing.now()`, past which keep_days are not counted


def store(ledger: Ledger, terms: Terms, draft: Draft, **head: Any) -> Plan:
    now, needed = time.time(), sum(map(len, draft.contents.values()))
    with ledger.transaction():
        made = Head(
            root=draft.tree.root,
            created=ledger.next_time(head["of"]) if "of" in head else now,
            expires=now + terms.expiry_seconds,
            total=len(draft.steps),
            **head,
        )
        if needed and made.of is None:  # undoing is never refused for want of room
            _check_room(ledger, terms, needed)
        return ledger.add(made, draft.body(), draft.contents)


def _families(ledger: Ledger) -> dict[int, list[Entry]]:
    found: dict[int, list[Entry]] = {}
    for entry in ledger.entries():
        found.setdefault(entry.family, []).append(entry)
    return found


def _is_open(entry: Entry) -> bool:
    return entry.state == "running" or (entry.state == "ready" and not entry.has_expired)


def _check_room(ledger: Ledger, terms: Terms, needed: int) -> None:
    """Only plans that never ran, and no longer can, give up their contents. No plan loses its undo."""
    sizes = dict(ledger.run("SELECT family, sum(length(data)) FROM contents GROUP BY family"))
    used, room = sum(sizes.values()), terms.quota_mb * _MB - needed
    for family, entries in _families(ledger).items():
        if used > room and not any(each.started or _is_open(each) for each in entries):
            ledger.run("DELETE FROM contents WHERE family = ?", family)
            used -= sizes.get(family, 0)
    if used > room:
        raise RefusedError(
            f"This plan would save {needed / _MB:.1f} MB beside the {used / _MB:.1f} MB that other plans "
            f"keep for undo, which is past plan_quota_mb ({terms.quota_mb:g}). Raise that, lower "
            "plan_keep_days, or cancel the plans that wait."
        )


def prune(ledger: Ledger, terms: Terms) -> None:
    """Drop the contents that have outlived their time, and the plans that never ran. History stays."""
    now = min(time.time(), terms.steady_time)
    with ledger.transaction():
        for family, entries in _families(ledger).items():
            last_used = max(each.finished or each.head.created for each in entries)
            if not any(map(_is_open, entries)) and now > last_used + terms.keep_days * _DAY:
                ledger.run("DELETE FROM contents WHERE family = ?", family)
                for unused in (each.number for each in entries if each.started is None):
                    ledger.run("DELETE FROM plans WHERE number = ?", unused)
                    ledger.run("DELETE FROM bodies WHERE plan = ?", unused)
        ledger.run("PRAGMA incremental_vacuum")


def forget(ledger: Ledger, conversation: str, plans: list[str]) -> None:
    """Delete a conversation's plans and their undos, and leave nothing of them in the file."""
    with ledger.transaction():
        for family, entries in _families(ledger).items():
            if entries[0].head.conversation != conversation and entries[0].id not in plans:
                continue
            for entry in entries:
                if entry.state == "running":
                    raise RefusedError(f"{entry.id} is running. Wait for it, and try again.")
                ledger.run("DELETE FROM plans WHERE number = ?", entry.number)
                ledger.run("DELETE FROM bodies WHERE plan = ?", entry.number)
            ledger.run("DELETE FROM receipts WHERE family = ?", family)
            ledger.run("DELETE FROM contents WHERE family = ?", family)
    ledger.run("VACUUM")
    ((is_busy, *_),) = ledger.run("PRAGMA wal_checkpoint(TRUNCATE)")
    if is_busy:
        raise RefusedError(
            "Deleted text is left in the plans' database while another program uses it. Try again."
        )
