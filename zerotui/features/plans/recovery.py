"""This module ends a plan's run, and works out from the files what became of steps with no receipt."""

import os
import time
from contextlib import closing, nullcontext, suppress

import psutil

from zerotui.features.plans.data_model import ConflictError, FileVersion, Plan, PlanStep, StepReceipt
from zerotui.features.plans.file_tree import FileTree
from zerotui.features.plans.schema import PlanState, StepOutcome
from zerotui.features.plans.step_executor import StepExecutor
from zerotui.features.plans.store import PlanStore
from zerotui.text.strings import count


def outcome_from_files(tree: FileTree, step: PlanStep, found: FileVersion | None) -> StepOutcome:
    """Tell from the files alone whether a step was applied."""
    if step.kind == "run":
        return "unknown"
    here = tree.lstat(step.path)
    if step.kind in ("mkdir", "rmdir"):
        is_after = (tree.nature(step.path) == "folder") == (step.kind == "mkdir")
        return "applied" if is_after else "not_applied"
    if step.kind == "move":
        there = tree.lstat(step.source)
        version = found or step.before
        is_after, is_before = tree.has(step.path, version), tree.has(step.source, version)
        if is_after == is_before and version:  # it has been edited since, or has an equal
            is_after, is_before = (bool(facts and facts.st_ino == version.inode) for facts in (here, there))
    else:
        is_after = tree.has(step.path, step.after) if step.after else here is None
        is_before = tree.has(step.path, step.before) if step.before else here is None
    if is_before:
        return "not_applied"
    return "applied" if is_after else "unknown"


def _reconcile(
    store: PlanStore, plan: Plan, tree: FileTree | None, number: int, found: FileVersion | None
) -> StepReceipt:
    step = plan.body.steps[number]
    note = ""
    outcome: StepOutcome = "unknown"
    with suppress(OSError):
        if tree:
            note = StepExecutor(store, plan, number, tree).clean_up()
            outcome = outcome_from_files(tree, step, found)
    how = "Worked out from the files, after an interruption."
    if step.command:
        how = "The command was cut short."
    return StepReceipt(outcome, time.time(), found or step.before, f"{how} {note}".strip())


def conclude(
    store: PlanStore, plan: Plan, state: PlanState, reason: str, *, after_reboot: bool = False
) -> None:
    """Give each unfinished step a receipt, and store how the plan ended."""
    original = store.plan(plan.family) if plan.head.of else plan
    tree = None
    with suppress(ConflictError):
        tree = FileTree(plan.head.root)
    with closing(tree) if tree else nullcontext():
        receipts = store.receipts(plan.number)
        for number, intent in receipts.items():
            if intent.outcome == "intended":
                receipts[number] = _reconcile(store, plan, tree, number, intent.before)
                store.record(plan, number, receipts[number])
        if after_reboot:  # a power cut can lose the last records, and keep what their steps did
            for number in range(len(receipts), len(plan.body.steps)):
                if (receipt := _reconcile(store, plan, tree, number, None)).outcome == "not_applied":
                    break
                store.record(plan, number, receipts.setdefault(number, receipt))
        effects = store.effects(plan.family)
        outcomes = [receipt.outcome for receipt in receipts.values()]
        if tree and (plan.head.kind == "undo" or not effects):
            _restore_folder_times(tree, original)
    # Commands cannot be undone, so they do not keep a plan from counting as undone.
    commands = {n for n, step in enumerate(original.body.steps) if step.command and plan.head.kind == "undo"}
    in_effect = sum(each.outcome == "applied" for n, each in effects.items() if n not in commands)
    if unknown := outcomes.count("unknown"):
        reason += f" The outcome of {count(unknown, 'step')} is unknown."
    with store.transaction(must_outlive_power_cut=True):
        done = outcomes.count("applied")
        store.update(plan.number, state=state, reason=reason, finished=time.time(), done=done)
        store.update(plan.family, in_effect=in_effect, followed_by=plan.number if plan.head.of else None)


def _restore_folder_times(tree: FileTree, original: Plan) -> None:
    """Put back the modified times of the folders that again hold just the names that they held."""
    for path, (mtime_ns, listing) in original.body.folders.items():
        with suppress(OSError), tree.folder(path) as descriptor:
            if tree.listing(path) == listing:
                os.utime(descriptor, ns=(os.fstat(descriptor).st_atime_ns, mtime_ns))


def settle_abandoned(store: PlanStore) -> list[int]:
    """Reconcile each plan whose process has died, and return their numbers."""
    settled = []
    for entry in (each for each in store.entries("state = 'running'") if each.is_abandoned):
        with store.transaction():
            if not store.entry(entry.number).is_abandoned:
                continue
            store.take(entry.number)
        after_reboot = psutil.boot_time() > (entry.started or 0)
        plan = store.plan(entry.number)
        conclude(store, plan, "interrupted", "Its process died.", after_reboot=after_reboot)
        settled.append(entry.number)
    return settled
