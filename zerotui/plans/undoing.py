"""Planning to take back what a plan did, or to do the rest of it, from the files as they are now."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.text import printable
from zerotui.plans import merging
from zerotui.plans.draft import Draft
from zerotui.plans.ledger import Ledger
from zerotui.plans.merging_text import ClashError
from zerotui.plans.model import ConflictError, Plan, Receipt, Step, Version, dependencies, parents_of
from zerotui.plans.progress import Work, counted

_MAX_NAMED = 20


class BlockedError(RefusedError):
    """Later work is in the way of some steps. ``has_rest`` is whether others could be taken without them."""

    def __init__(self, doing: str, conflicts: list[str], *, has_rest: bool) -> None:
        self.conflicts, self.has_rest = conflicts, has_rest
        remedy = "--skip-conflicts leaves those, and does the rest." if has_rest else "Nothing else is left."
        super().__init__("\n".join([f"Cannot {doing}:", *(f"  {each}" for each in conflicts), remedy]))


class _FollowUp:
    def __init__(self, ledger: Ledger, original: Plan, draft: Draft) -> None:
        self._ledger = ledger
        self._original = original
        self.draft = draft
        self.steps = original.body.steps
        self.needs = dependencies(self.steps)
        self.effects = ledger.effects(original.number)
        self.edited = {step.path for step in self.steps if step.kind == "edit"}
        self.conflicts: list[str] = []

    def attempt(self, step: Step, plan_it: Callable[[], None]) -> bool:
        try:
            plan_it()
        except ConflictError as error:
            later = self._ledger.last_to_change(os.path.join(self.draft.tree.root, step.path))
            self.conflicts.append(
                f"{error}{f' (see p{later})' * (later not in (None, self._original.number))}"
            )
            return False
        except OSError as error:
            self.conflicts.append(f"{printable(step.path)} cannot be read: {error.strerror}")
            return False
        return True

    def saved(self, path: str, version: Version | None) -> bytes:
        if version is None or (data := self._ledger.content(self._original.number, version.digest)) is None:
            raise ConflictError(path, "has no saved copy any more (plan_keep_days)")
        return data

    def settle(self, what: str, *, skip_conflicts: bool) -> None:
        shown, more = self.conflicts[:_MAX_NAMED], len(self.conflicts) - _MAX_NAMED
        shown += [f"and {more:,} more"] * (more > 0)
        if self.conflicts and not (skip_conflicts and self.draft.steps):
            raise BlockedError(f"{what} {self._original.id}", shown, has_rest=bool(self.draft.steps))
        self.draft.notes += [f"Skipped: {each}." for each in shown]


def undo(
    ledger: Ledger, original: Plan, draft: Draft, only: Sequence[str], *, skip_conflicts: bool
) -> Work[None]:
    work = _FollowUp(ledger, original, draft)
    staying: set[int] = set()  # steps that one which stays depends on
    for tick, number in counted("Looking", sorted(_chosen(work, only), reverse=True)):
        yield tick
        step, receipt = work.steps[number], work.effects[number].receipt
        if step.kind == "run":
            draft.notes.append(f"Irreversible: the command {printable(step.command)} stays as it ran.")
        elif step.kind == "mkdir":
            work.attempt(step, partial(_unmake_folder, draft, step, number))
        elif number in staying or not work.attempt(step, partial(_reverse, work, step, number, receipt)):
            staying.update(work.needs[number])
    work.settle("undo", skip_conflicts=skip_conflicts)


def _chosen(work: _FollowUp, only: Sequence[str]) -> set[int]:
    """With ``only``, the steps on those paths, later ones that build on them, and their folders."""
    if not only:
        return set(work.effects)
    touched = {
        number: {p for path in work.steps[number].paths for p in (path, *parents_of(path))}
        for number in work.effects
    }
    for path in (path for path in only if not any(path in paths for paths in touched.values())):
        raise ZerotuiError(
            f"Nothing that the plan did to {printable(path)} is in effect. See `zerotui plan show`."
        )
    chosen: set[int] = set()
    for number in sorted(work.effects):
        if work.steps[number].kind != "run" and (
            not touched[number].isdisjoint(only) or not chosen.isdisjoint(work.needs[number])
        ):
            chosen.add(number)
    folders = {path for number in chosen for path in touched[number]}
    return chosen | {
        n for n in work.effects if work.steps[n].kind == "mkdir" and work.steps[n].path in folders
    }


def _unmake_folder(draft: Draft, step: Step, number: int) -> None:
    if draft.nature(step.path) == "folder":
        if draft.is_empty(step.path):
            draft.rmdir(step.path, origin=number)
        else:
            draft.notes.append(f"The folder {printable(step.path)} stays, since it holds other files.")


def _reverse(work: _FollowUp, step: Step, number: int, receipt: Receipt) -> None:
    """What is already as it was needs no step."""
    draft, path, before = work.draft, step.path, receipt.before or step.before
    if step.kind == "move" and before:
        # A file that the plan has edited too is a text to merge, and takes its later edits along.
        if draft.has(path, before) or (
            draft.nature(path) == "file" and not work.edited.isdisjoint(step.paths)
        ):
            draft.move(path, step.source, whole=before.is_whole, origin=number)
        elif draft.nature(path) != "nothing" or not draft.has(step.source, before):
            raise ConflictError(path, "is gone" if draft.nature(path) == "nothing" else "has changed since")
    elif step.kind == "write":
        if draft.has(path, step.after):
            draft.delete(path, origin=number)
        elif draft.nature(path) != "nothing":
            raise ConflictError(path, "has changed since it was written")
    elif before and draft.has(path, step.after):
        draft.edit(path, work.saved(path, before), before.mtime_ns, origin=number)
    elif not draft.has(path, before):
        current = draft.content(path)
        try:
            merged = merging.revert(work.saved(path, before), work.saved(path, step.after), current, path)
        except ClashError as clash:
            raise ConflictError(path, f"has changed since, and {printable(str(clash))}") from None
        if merged != current:
            draft.edit(path, merged, origin=number, note="keeps the later edits")


def resume(ledger: Ledger, original: Plan, draft: Draft, *, skip_conflicts: bool) -> Work[None]:
    work = _FollowUp(ledger, original, draft)
    missing: set[int] = set()
    for tick, number in counted("Looking", range(len(work.steps))):
        yield tick
        step, effect = work.steps[number], work.effects.get(number)
        if effect and effect.receipt.outcome == "applied":
            continue
        if step.kind == "run" and effect and effect.receipt.outcome != "failed":
            work.conflicts.append(f"the command {printable(step.command)} may have run, and is not run again")
        elif not missing.isdisjoint(work.needs[number]) or not work.attempt(
            step, partial(_redo, work, step, number)
        ):
            missing.add(number)
    if "zone" in original.body.goal:
        draft.goal["zone"] = original.body.goal["zone"]
    work.settle("resume", skip_conflicts=skip_conflicts)


def _redo(work: _FollowUp, step: Step, number: int) -> None:
    draft, more = work.draft, {"origin": number, "note": step.note}
    if step.before and not draft.has(path := step.paths[0], step.before):
        raise ConflictError(
            path, "is gone" if draft.nature(path) == "nothing" else "has changed since the plan was made"
        )
    if step.kind == "mkdir":
        draft.mkdir(step.path, **more)
    elif step.kind == "move":
        draft.move(
            step.source, step.path, whole=bool(step.before and step.before.is_whole), twin=step.twin, **more
        )
    elif step.kind == "write":
        draft.write(
            step.path, work.saved(step.path, step.after), editor=step.editor, original=step.original, **more
        )
    elif step.kind == "edit":
        draft.edit(step.path, work.saved(step.path, step.after), 0, **more)
    else:
        draft.run(step.command, **more)
