"""This module plans the undoing of a plan, or the rest of it, from the files as they are now."""

import os
from collections.abc import Callable, Sequence

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.plans import three_way_merge
from zerotui.features.plans.data_model import ConflictError, FileVersion, Plan, PlanStep
from zerotui.features.plans.draft import PlanDraft
from zerotui.features.plans.line_merge import MergeConflictError
from zerotui.features.plans.operations import FollowUpKind
from zerotui.features.plans.progress import Work, counted
from zerotui.features.plans.schema import Conflicts
from zerotui.features.plans.step_executor import CHANGED
from zerotui.features.plans.store import PlanEntry, PlanStore
from zerotui.text.strings import printable

_MAX_NAMED = 20
_SKIP_ADVICE = "--skip-conflicts leaves those, and does the rest."


def original_of(store: PlanStore, entry: PlanEntry, kind: FollowUpKind) -> Plan:
    """Return the first plan of an entry's family, or refuse if it cannot be undone or resumed just now."""
    if kind == entry.head.kind == "undo" and entry.state == "succeeded":
        raise RefusedError(
            f"{entry.id} is an undo. `zerotui plan resume p{entry.family}` does those steps again."
        )
    original = store.plan(entry.family)
    if store.entry(entry.family).started is None:
        raise RefusedError(f"{original.id} has never run, so there is nothing to {kind}.")
    if busy := next((each.id for each in store.family(entry.family) if each.state == "running"), None):
        raise RefusedError(f"{busy} is running. Wait for it, or stop it with `zerotui plan cancel {busy}`.")
    return original


class FollowUpPlanner:
    """This planner drafts the steps that undo or resume a plan, and collects what is in their way."""

    def __init__(self, store: PlanStore, original: Plan, draft: PlanDraft) -> None:
        self.draft = draft
        self._notes = draft.body.notes
        self._store = store
        self._original = original
        self._steps = original.body.steps
        self._needs = original.body.dependencies()
        self._effects = store.effects(original.number)
        self._edited = {step.path for step in self._steps if step.kind == "edit"}
        self._conflicts: list[str] = []

    def undo(self, only: Sequence[str]) -> Work[None]:
        staying: set[int] = set()  # steps that one which stays depends on
        for tick, number in counted("Looking", sorted(self._chosen(only), reverse=True)):
            yield tick
            step = self._steps[number]
            if step.kind == "run":
                self._notes.append(f"Irreversible: the command {printable(step.command)} stays as it ran.")
            elif step.kind == "mkdir":
                self._attempt(self._unmake_folder, number)
            elif number in staying or not self._attempt(self._reverse, number):
                staying.update(self._needs[number])

    def resume(self) -> Work[None]:
        missing: set[int] = set()
        for tick, (number, step) in counted("Looking", list(enumerate(self._steps))):
            yield tick
            effect = self._effects.get(number)
            if effect and effect.outcome == "applied":
                continue
            if step.kind == "run" and effect and effect.outcome != "failed":
                command = printable(step.command)
                self._conflicts.append(f"the command {command} may have run, and is not run again")
            elif not missing.isdisjoint(self._needs[number]) or not self._attempt(self._redo, number):
                missing.add(number)
        if "zone" in self._original.body.goal:
            self.draft.body.goal["zone"] = self._original.body.goal["zone"]

    def conflicts(self) -> Conflicts:
        shown = self._conflicts[:_MAX_NAMED]
        if more := len(self._conflicts) - len(shown):
            shown.append(f"and {more:,} more")
        return {"conflicts": shown, "has_rest": bool(shown and self.draft.body.steps)}

    def settle(self, kind: FollowUpKind, *, skip_conflicts: bool) -> None:
        """Refuse if there were conflicts, or else note them as skipped."""
        found = self.conflicts()
        shown, has_rest = found["conflicts"], found["has_rest"]
        if shown and not (skip_conflicts and has_rest):
            remedy = _SKIP_ADVICE if has_rest else "Nothing else is left."
            raise RefusedError("\n  ".join([f"Cannot {kind} {self._original.id}:", *shown]) + f"\n{remedy}")
        self._notes.extend(f"Skipped: {each}." for each in shown)

    def _attempt(self, plan_step: Callable[[PlanStep, int], None], number: int) -> bool:
        """Return whether a step could be planned. If not, note the conflict."""
        step = self._steps[number]
        try:
            plan_step(step, number)
            return True
        except ConflictError as error:
            later = self._store.last_to_change(os.path.join(self.draft.tree.root, step.path))
            hint = "" if later in (None, self._original.number) else f" (see p{later})"
            self._conflicts.append(f"{error}{hint}")
        except OSError as error:
            self._conflicts.append(f"{printable(step.path)} cannot be read: {error.strerror}")
        return False

    def _saved(self, path: str, version: FileVersion | None) -> bytes:
        if version is None or (data := self._store.content(self._original.number, version.digest)) is None:
            raise ConflictError(path, "has no saved copy any more (plan_keep_days)")
        return data

    def _chosen(self, only: Sequence[str]) -> set[int]:
        """Return the steps to undo: all, or those on ``only``, what builds on them, and their folders."""
        if not only:
            return set(self._effects)
        steps = {number: self._steps[number] for number in sorted(self._effects)}
        touched = {number: step.paths_and_parents for number, step in steps.items()}
        for path in only:
            if not any(path in paths for paths in touched.values()):
                raise ZerotuiError(
                    f"Nothing that the plan did to {printable(path)} is in effect. See `zerotui plan show`."
                )
        chosen: set[int] = set()
        for number, step in steps.items():
            builds_on_chosen = not chosen.isdisjoint(self._needs[number])
            if step.kind != "run" and (builds_on_chosen or not touched[number].isdisjoint(only)):
                chosen.add(number)
        folders = {path for number in chosen for path in touched[number]}
        return chosen | {n for n, step in steps.items() if step.kind == "mkdir" and step.path in folders}

    def _unmake_folder(self, step: PlanStep, number: int) -> None:
        if self.draft.nature(step.path) != "folder":
            return
        if self.draft.is_empty(step.path):
            self.draft.rmdir(step.path, origin=number)
        else:
            self._notes.append(f"The folder {printable(step.path)} stays, since it holds other files.")

    def _reverse(self, step: PlanStep, number: int) -> None:
        """Plan the opposite of a step. What is already as it was needs none."""
        draft = self.draft
        path = step.path
        before = self._effects[number].before or step.before
        nature = draft.nature(path)
        if step.kind == "move" and before:
            # A file that the plan has edited too is a text to merge, and takes its later edits along.
            if draft.has(path, before) or (nature == "file" and not self._edited.isdisjoint(step.paths)):
                draft.move(path, step.source, whole=before.is_whole, origin=number)
            elif nature != "nothing" or not draft.has(step.source, before):
                raise ConflictError(path, "is gone" if nature == "nothing" else "has changed since")
        elif step.kind == "write":
            if draft.has(path, step.after):
                draft.delete(path, origin=number)
            elif nature != "nothing":
                raise ConflictError(path, "has changed since it was written")
        elif before and draft.has(path, step.after):
            draft.edit(path, self._saved(path, before), before.mtime_ns, origin=number)
        elif not draft.has(path, before):
            current = draft.content(path)
            old, ours = self._saved(path, before), self._saved(path, step.after)
            try:
                merged = three_way_merge.revert(old, ours, current, path)
            except MergeConflictError as clash:
                raise ConflictError(path, f"has changed since, and {printable(str(clash))}") from None
            if merged != current:
                draft.edit(path, merged, origin=number, note="keeps the later edits")

    def _redo(self, step: PlanStep, number: int) -> None:
        draft = self.draft
        more = {"origin": number, "note": step.note}
        if step.before and not draft.has(step.paths[0], step.before):
            is_gone = draft.nature(step.paths[0]) == "nothing"
            raise ConflictError(step.paths[0], "is gone" if is_gone else CHANGED)
        if step.kind == "mkdir":
            draft.mkdir(step.path, **more)
        elif step.kind == "move":
            is_whole = bool(step.before and step.before.is_whole)
            draft.move(step.source, step.path, whole=is_whole, twin=step.twin, **more)
        elif step.kind == "write":
            data = self._saved(step.path, step.after)
            draft.write(step.path, data, editor=step.editor, original=step.original, **more)
        elif step.kind == "edit":
            draft.edit(step.path, self._saved(step.path, step.after), 0, **more)
        else:
            draft.run(step.command, **more)
