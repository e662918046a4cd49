"""These functions delete plans and saved contents, as the retention period and the quota require."""

import time

from zerotui.errors import RefusedError
from zerotui.features.plans.store import PlanEntry, PlanStore

_DAY = 86_400
_MB = 1 << 20


def _families(store: PlanStore) -> dict[int, list[PlanEntry]]:
    found: dict[int, list[PlanEntry]] = {}
    for entry in store.entries():
        found.setdefault(entry.family, []).append(entry)
    return found


def _is_open(entry: PlanEntry) -> bool:
    return entry.state == "running" or (entry.state == "ready" and not entry.has_expired)


def check_room(store: PlanStore, quota_mb: float, needed: int) -> None:
    """Make room for new contents, or refuse.

    Only plans that never ran, and no longer can, give up their contents. No plan loses its undo.
    """
    sizes = dict(store.run("SELECT family, sum(length(data)) FROM contents GROUP BY family"))
    used = sum(sizes.values())
    room = quota_mb * _MB - needed
    for family, entries in _families(store).items():
        if used > room and not any(each.started or _is_open(each) for each in entries):
            store.run("DELETE FROM contents WHERE family = ?", family)
            used -= sizes.get(family, 0)
    if used > room:
        raise RefusedError(
            f"This plan would save {needed / _MB:.1f} MB beside the {used / _MB:.1f} MB that other plans "
            f"keep for undo, which is past plan_quota_mb ({quota_mb:g}). Raise that, lower "
            "plan_keep_days, or cancel the plans that wait."
        )


def prune(store: PlanStore, keep_days: float, steady_time: float) -> None:
    """Drop the contents that have outlived their time, and the plans that never ran. History stays."""
    now = min(time.time(), steady_time)
    with store.transaction():
        for family, entries in _families(store).items():
            last_used = max(each.finished or each.head.created for each in entries)
            if not any(map(_is_open, entries)) and now > last_used + keep_days * _DAY:
                store.run("DELETE FROM contents WHERE family = ?", family)
                for unused in (each.number for each in entries if each.started is None):
                    store.delete(unused)
        store.run("PRAGMA incremental_vacuum")


def forget(store: PlanStore, conversation: str, plans: list[str]) -> None:
    """Delete a conversation's plans and their undos, and leave nothing of them in the file."""
    with store.transaction():
        for family, entries in _families(store).items():
            if entries[0].head.conversation != conversation and entries[0].id not in plans:
                continue
            for entry in entries:
                if entry.state == "running":
                    raise RefusedError(f"{entry.id} is running. Wait for it, and try again.")
                store.delete(entry.number)
            store.run("DELETE FROM receipts WHERE family = ?", family)
            store.run("DELETE FROM contents WHERE family = ?", family)
    store.run("VACUUM")
    ((is_busy, *_),) = store.run("PRAGMA wal_checkpoint(TRUNCATE)")
    if is_busy:
        raise RefusedError(
            "Deleted text is left in the plans' database while another program uses it. Try again."
        )
