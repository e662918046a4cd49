"""Deciding whether an approved plan may run, and making sure that it does so once."""

import os
import time
from contextlib import closing

from zerotui.core.errors import RefusedError
from zerotui.core.text import duration, listing, printable
from zerotui.plans import photos, reconciling
from zerotui.plans.ledger import Entry, Ledger
from zerotui.plans.model import ConflictError, Plan, parents_of
from zerotui.plans.tree import Tree


def claim(ledger: Ledger, plan: Plan, digest: str) -> bool:
    """Return False if it has been claimed before. A claim is for good."""
    if digest.strip().lower() != plan.digest:
        raise RefusedError(
            f"That is not the digest of {plan.id}, so nothing was done. See `zerotui plan show {plan.id}`."
        )
    reconciling.settle_abandoned(ledger)
    # Looking at the files takes too long to hold up other plans for. Each step looks again.
    stale = _stale_paths(plan) if ledger.entry(plan.number).state == "ready" else []
    with ledger.transaction(must_outlive_power_cut=True):
        entry = ledger.entry(plan.number)
        if entry.started is not None:
            return False
        _refuse_if_void(entry)
        _refuse_if_overlapping(ledger, plan)
        if stale:
            raise RefusedError(
                f"{plan.id} is stale: {listing(stale)} changed after it was made. Make a new plan."
            )
        if later := ledger.entries(
            "coalesce(head ->> 'of', number) = ? AND started > ?", plan.family, plan.head.created
        ):
            raise RefusedError(f"{plan.id} is stale: {later[-1].id} ran after it was made. Make a new plan.")
        ledger.take(plan.number, state="running", started=ledger.next_time(plan.family))
    return True


def _refuse_if_void(entry: Entry) -> None:
    if entry.state == "cancelled":
        raise RefusedError(f"{entry.id} was cancelled. Make a new plan.")
    if entry.has_expired:
        raise RefusedError(
            f"{entry.id} expired {duration(time.time() - entry.head.expires)} ago. Make a new plan."
        )


def _stale_paths(plan: Plan) -> list[str]:
    try:
        with closing(Tree(plan.head.root)) as tree:
            found = [
                printable(path) or "the folder"
                for path, stamp in plan.body.observed.items()
                if tree.stamp(path) != stamp
            ]
            return found or photos.newcomers(tree, plan)
    except (ConflictError, OSError):
        return [printable(plan.head.root)]


def _resources(plan: Plan) -> set[str]:
    """A command may touch anything under the root."""
    return {
        os.path.join(plan.head.root, path).rstrip("/")
        for step in plan.body.steps
        for path in step.paths or [""]
    }


def _refuse_if_overlapping(ledger: Ledger, plan: Plan) -> None:
    for other in ledger.entries("state = 'running'"):
        if os.path.commonpath([plan.head.root, other.head.root]) not in (plan.head.root, other.head.root):
            continue
        ours, theirs = _resources(plan), _resources(ledger.plan(other.number))
        for paths, around in ((ours, theirs), (theirs, ours)):
            for path in (path for path in sorted(paths) if not around.isdisjoint([path, *parents_of(path)])):
                raise RefusedError(f"{other.id} is at work on {printable(path)}. Wait for it, and try again.")
