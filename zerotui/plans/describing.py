"""Plans, receipts and resources as plain data."""

import difflib
import os
from contextlib import suppress
from typing import Any

from zerotui.core.userfiles import encoding_of
from zerotui.plans.draft import MAX_FILE
from zerotui.plans.ledger import Entry, Ledger
from zerotui.plans.model import Plan, Step, dependencies
from zerotui.plans.proposals import VERSION_LENGTH
from zerotui.plans.tree import Tree, nature_of

MAX_VIEWED = 1000
_OPERATIONS = {"file": ["move", "edit"], "folder": ["mkdir", "write"], "other": [], "nothing": []}


def summary(entry: Entry) -> dict[str, Any]:
    head, state = (
        entry.head,
        "expired" if entry.has_expired else "interrupted" if entry.is_abandoned else entry.state,
    )
    return {
        "id": entry.id,
        "digest": entry.digest,
        "state": state,
        "reason": entry.reason,
        **{
            name: getattr(head, name)
            for name in ("kind", "title", "root", "author", "proposer", "created", "expires", "total")
        },
        "of": f"p{head.of}" if head.of else None,
        "approved": entry.started,
        "finished": entry.finished,
        "done": entry.done,
        "in_effect": None if head.of else entry.in_effect,
        "followed_by": entry.followed_by and f"p{entry.followed_by}",
    }


def whole(ledger: Ledger, number: int) -> dict[str, Any]:
    plan, receipts = ledger.plan(number), ledger.receipts(number)
    effects, actions = ledger.effects(plan.family), []
    for index, (step, needs) in enumerate(zip(plan.body.steps, dependencies(plan.body.steps), strict=True)):
        receipt, origin = receipts.get(index), step.origin if plan.head.of else index
        actions.append(
            {
                "step": index + 1,
                "kind": step.kind,
                **{name: getattr(step, name) or None for name in ("path", "source", "command", "note")},
                "needs": [each + 1 for each in needs],
                "irreversible": step.kind == "run",
                "before": step.before and step.before.digest[:VERSION_LENGTH],
                "after": step.after and step.after.digest[:VERSION_LENGTH],
                "diff": _diff(ledger, plan, step),
                "receipt": receipt
                and {"outcome": receipt.outcome, "time": receipt.time, "detail": receipt.detail},
                "in_effect": None
                if plan.head.kind == "undo"
                else origin in effects and effects[origin].receipt.outcome != "failed",
            }
        )
    return summary(ledger.entry(number)) | {"actions": actions, "notes": plan.body.notes}


def _diff(ledger: Ledger, plan: Plan, step: Step) -> list[str] | None:
    """All of it, since it is what a person approves."""
    if step.kind not in ("write", "edit", "delete"):
        return None
    texts = []
    for digest in (step.before.digest if step.before else step.original, step.after and step.after.digest):
        if (data := ledger.content(plan.family, digest) if digest else b"") is None:
            return ["The contents are no longer kept."]
        mark, encoding = encoding_of(data)
        texts.append(data[len(mark) :].decode(encoding, "replace"))
    if all(text.count("\r\n") == text.count("\n") for text in texts):  # or else a change of line ends shows
        texts = [text.replace("\r\n", "\n") for text in texts]
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in texts)
    lines = list(difflib.unified_diff(before, after, n=2, lineterm=""))[2:]
    return lines or ["No line differs." if any(texts) else "An empty file."]


def view(ledger: Ledger, tree: Tree, path: str) -> dict[str, Any]:
    """A file, or what is in a folder: identities, versions, what steps can do, and which plan last did."""
    is_folder = tree.nature(path) == "folder"
    paths = [f"{path}/{name}".lstrip("/") for name in tree.names(path)] if is_folder else [path]
    resources = []
    for each in paths[:MAX_VIEWED]:
        nature, version = nature_of(facts := tree.facts(each)), None
        with suppress(OSError):
            version = tree.version(each, whole=bool(facts and facts.st_size <= MAX_FILE))
        can_edit = facts and facts.st_size <= MAX_FILE and facts.st_nlink == 1 and facts.st_mode & 0o200
        family = ledger.last_to_change(os.path.join(tree.root, each))
        resources.append(
            {
                "path": each,
                "kind": nature,
                "identity": facts and facts.st_ino,
                "size": version and version.size,
                "version": version and version.digest[:VERSION_LENGTH],
                "operations": [name for name in _OPERATIONS[nature] if name != "edit" or can_edit],
                "plan": family and f"p{family}",
            }
        )
    return {"root": tree.root, "resources": resources, "more": max(len(paths) - MAX_VIEWED, 0)}
