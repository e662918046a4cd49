"""A claim decides whether an approved plan may run, and makes sure that it does so once."""

import os
import time
from contextlib import closing

from zerotui.errors import RefusedError
from zerotui.features.plans import photo_organiser, recovery
from zerotui.features.plans.data_model import ConflictError, Plan, parents_of
from zerotui.features.plans.file_tree import FileTree
from zerotui.features.plans.store import PlanStore
from zerotui.text.strings import duration, listing, printable


def claim(store: PlanStore, plan: Plan, digest: str) -> bool:
    """Claim a plan for good, or refuse. Return False if it has been claimed before."""
    if digest.strip().lower() != plan.digest:
        raise RefusedError(
            f"That is not the digest of {plan.id}, so nothing was done. See `zerotui plan show {plan.id}`."
        )
    recovery.settle_abandoned(store)
    # Looking at the files takes too long to hold up other plans for. Each step looks again.
    stale = _stale_paths(plan) if store.entry(plan.number).state == "ready" else []
    with store.transaction(must_outlive_power_cut=True):
        entry = store.entry(plan.number)
        if entry.started is not None:
            return False
        if entry.state == "cancelled":
            raise RefusedError(f"{plan.id} was cancelled. Make a new plan.")
        if entry.has_expired:
            since = duration(time.time() - plan.head.expires)
            raise RefusedError(f"{plan.id} expired {since} ago. Make a new plan.")
        _refuse_if_overlapping(store, plan)
        if stale:
            raise RefusedError(
                f"{plan.id} is stale: {listing(stale)} changed after it was made. Make a new plan."
            )
        if later := [each for each in store.family(plan.family) if (each.started or 0) > plan.head.created]:
            raise RefusedError(f"{plan.id} is stale: {later[-1].id} ran after it was made. Make a new plan.")
        store.take(plan.number, state="running", started=store.next_time(plan.family))
    return True


def _stale_paths(plan: Plan) -> list[str]:
    try:
        with closing(FileTree(plan.head.root)) as tree:
            changed = [path for path, stamp in plan.body.observed.items() if tree.stamp(path) != stamp]
            stale = changed or photo_organiser.new_photos(tree, plan)
            return [printable(path) or "the folder" for path in stale]
    except (ConflictError, OSError):
        return [printable(plan.head.root)]


def _touched_paths(plan: Plan) -> set[str]:
    """Return the paths that a plan may change. A command may touch anything under the root."""
    paths = (path for step in plan.body.steps for path in step.paths or [""])
    return {os.path.join(plan.head.root, path).rstrip("/") for path in paths}


def _refuse_if_overlapping(store: PlanStore, plan: Plan) -> None:
    for other in store.entries("state = 'running'"):
        if os.path.commonpath([plan.head.root, other.head.root]) not in (plan.head.root, other.head.root):
            continue
        ours, theirs = _touched_paths(plan), _touched_paths(store.plan(other.number))
        for paths, around in ((ours, theirs), (theirs, ours)):
            shared = [path for path in paths if not around.isdisjoint([path, *parents_of(path)])]
            if shared:
                path = printable(min(shared))
                raise RefusedError(f"{other.id} is at work on {path}. Wait for it, and try again.")
