"""These functions turn plans, receipts and files into the verbs' results."""

import difflib
import os
from contextlib import suppress

from zerotui.features.plans.data_model import Plan, PlanStep
from zerotui.features.plans.draft import MAX_FILE
from zerotui.features.plans.file_tree import FileTree, nature_of
from zerotui.features.plans.schema import FileListing, FileRow, PlanDetails, PlanSummary, StepRow
from zerotui.features.plans.step_parser import VERSION_LENGTH
from zerotui.features.plans.store import PlanEntry, PlanStore
from zerotui.platform.user_files import encoding_of

MAX_VIEWED = 1000
_OPERATIONS = {"file": ["move", "edit"], "folder": ["mkdir", "write"], "other": [], "nothing": []}


def summary(entry: PlanEntry) -> PlanSummary:
    head = entry.head
    state = "interrupted" if entry.is_abandoned else entry.state
    return {
        "id": entry.id,
        "digest": entry.digest,
        "state": "expired" if entry.has_expired else state,
        "reason": entry.reason,
        "kind": head.kind,
        "title": head.title,
        "root": head.root,
        "author": head.author,
        "proposer": head.proposer,
        "created": head.created,
        "expires": head.expires,
        "total": head.total,
        "of": _id_of(head.of),
        "approved": entry.started,
        "finished": entry.finished,
        "done": entry.done,
        "in_effect": None if head.of else entry.in_effect,
        "followed_by": _id_of(entry.followed_by),
    }


def _id_of(number: int | None) -> str | None:
    return f"p{number}" if number else None


def details(store: PlanStore, number: int) -> PlanDetails:
    plan = store.plan(number)
    receipts = store.receipts(number)
    effects = store.effects(plan.family)
    actions = []
    for index, (step, needs) in enumerate(zip(plan.body.steps, plan.body.dependencies(), strict=True)):
        effect = effects.get(step.origin if plan.head.of else index)
        is_in_effect = effect is not None and effect.outcome != "failed"
        row = StepRow(
            step=index + 1,
            kind=step.kind,
            path=step.path or None,
            source=step.source or None,
            command=step.command or None,
            note=step.note or None,
            needs=[each + 1 for each in needs],
            irreversible=step.kind == "run",
            before=step.before.digest[:VERSION_LENGTH] if step.before else None,
            after=step.after.digest[:VERSION_LENGTH] if step.after else None,
            diff=_diff(store, plan, step),
            receipt=None,
            in_effect=None if plan.head.kind == "undo" else is_in_effect,
        )
        if receipt := receipts.get(index):
            row["receipt"] = {"outcome": receipt.outcome, "time": receipt.time, "detail": receipt.detail}
        actions.append(row)
    return {**summary(store.entry(number)), "actions": actions, "notes": plan.body.notes}


def _diff(store: PlanStore, plan: Plan, step: PlanStep) -> list[str] | None:
    """Return a step's diff. It is never shortened, since it is what a person approves."""
    if step.kind not in ("write", "edit", "delete"):
        return None
    texts = []
    for digest in (step.before.digest if step.before else step.original, step.after and step.after.digest):
        if (data := store.content(plan.family, digest) if digest else b"") is None:
            return ["The contents are no longer kept."]
        mark, encoding = encoding_of(data)
        texts.append(data[len(mark) :].decode(encoding, "replace"))
    if all(text.count("\r\n") == text.count("\n") for text in texts):  # or else a change of line ends shows
        texts = [text.replace("\r\n", "\n") for text in texts]
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in texts)
    lines = list(difflib.unified_diff(before, after, n=2, lineterm=""))[2:]
    return lines or ["No line differs." if any(texts) else "An empty file."]


def view(store: PlanStore, tree: FileTree, path: str) -> FileListing:
    """Describe a file, or what is in a folder."""
    is_folder = tree.nature(path) == "folder"
    paths = [f"{path}/{name}".lstrip("/") for name in tree.names(path)] if is_folder else [path]
    resources = [_file_row(store, tree, each) for each in paths[:MAX_VIEWED]]
    return {"root": tree.root, "resources": resources, "more": len(paths) - len(resources)}


def _file_row(store: PlanStore, tree: FileTree, path: str) -> FileRow:
    facts = tree.lstat(path)
    nature = nature_of(facts)
    is_small = bool(facts and facts.st_size <= MAX_FILE)
    can_edit = facts and is_small and facts.st_nlink == 1 and facts.st_mode & 0o200
    version = None
    with suppress(OSError):
        version = tree.version(path, whole=is_small)
    return {
        "path": path,
        "kind": nature,
        "identity": facts.st_ino if facts else None,
        "size": version.size if version else None,
        "version": version.digest[:VERSION_LENGTH] if version else None,
        "operations": [name for name in _OPERATIONS[nature] if name != "edit" or can_edit],
        "plan": _id_of(store.last_to_change(os.path.join(tree.root, path))),
    }
