"""This module applies a plan: intent, action and receipt for each step, and then the check of its goal."""

import os
import shlex
import tempfile
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from zerotui.errors import RefusedError
from zerotui.features.plans import claims, photo_dates, photo_organiser, recovery, shell_step
from zerotui.features.plans.data_model import ConflictError, FileVersion, Plan, PlanStep, StepReceipt
from zerotui.features.plans.file_tree import FileTree
from zerotui.features.plans.progress import Work, counted
from zerotui.features.plans.schema import PlanState, StepOutcome
from zerotui.features.plans.step_executor import StepExecutor
from zerotui.features.plans.store import PlanStore
from zerotui.platform.python_command import PYTHON
from zerotui.text.strings import listing, printable

_WAIT_SECONDS = 0.1


def apply(store: PlanStore, number: int, digest: str, environment: Mapping[str, str]) -> Work[bool]:
    """Apply a plan, and return whether this call ran it. Any other call waits for the one that does."""
    plan = store.plan(number)
    if not claims.claim(store, plan, digest):
        while store.entry(number).state == "running":
            yield {"doing": "Applying", "done": store.progress(number), "total": plan.head.total}
            time.sleep(_WAIT_SECONDS)
            recovery.settle_abandoned(store)
        return False
    state: PlanState = "interrupted"
    reason = "It stopped unexpectedly."
    try:
        with closing(FileTree(plan.head.root)) as tree:
            state, reason = yield from _Execution(store, plan, tree, environment).run()
    except GeneratorExit:
        state, reason = "cancelled", "Its caller left."
        raise
    except ConflictError as error:
        state, reason = "failed", f"{error}."
    finally:
        recovery.conclude(store, plan, state, reason)
    return True


@dataclass
class _Execution:
    """An execution takes a claimed plan's steps in turn. Each kind of step returns what went wrong."""

    store: PlanStore
    plan: Plan
    tree: FileTree
    environment: Mapping[str, str]

    def run(self) -> Work[tuple[PlanState, str]]:
        for tick, (number, step) in counted("Applying", list(enumerate(self.plan.body.steps))):
            yield tick
            if self._must_stop():
                return "cancelled", "It was cancelled."
            if step.editor:
                problem = yield from self._use_editor(number, step)
            elif step.kind == "run":
                problem = yield from self._run_command(number, step)
            else:
                problem = self._change_files(number, step)
            if problem:
                return "cancelled" if self._must_stop() else "failed", f"Step {number + 1}: {problem}"
        if unmet := (yield from self._check_goal()):
            return "failed", f"Every step ran, but the goal is not met: {listing(unmet)}."
        return "succeeded", ""

    def _check_goal(self) -> Work[list[str]]:
        """Return what is not as it should be, from the files and never from the receipts."""
        goal = self.plan.body.goal
        unmet = []
        photos = {step.path: step for step in self.plan.body.steps if step.kind == "move" and "zone" in goal}
        with photo_dates.in_zone(goal.get("zone")):
            for tick, (path, wanted) in counted("Checking", list(goal["paths"].items())):
                yield tick
                try:
                    problem = "" if self.tree.matches(path, wanted) else "is not as planned"
                    if path in photos and not problem:
                        problem = photo_organiser.filing_problem(self.tree, path, photos[path].twin)
                except OSError as error:
                    problem = f"cannot be checked: {error.strerror}"
                if problem:
                    unmet.append(f"{printable(path)} {problem}")
        return unmet

    def _must_stop(self) -> bool:
        return self.store.must_stop(self.plan.number)

    def _record(
        self, number: int, outcome: StepOutcome, detail: str = "", found: FileVersion | None = None
    ) -> None:
        self.store.record(self.plan, number, StepReceipt(outcome, time.time(), found, detail))

    def _change_files(self, number: int, step: PlanStep) -> str:
        executor = StepExecutor(self.store, self.plan, number, self.tree)
        found = None
        problem = note = ""
        is_applied = False
        try:
            found = executor.check()
            self._record(number, "intended", found=found)
            is_applied = executor.execute(found)
        except ConflictError as error:
            problem = f"{error}."
        except OSError as error:
            problem = f"cannot {step.kind} {printable(step.paths[0])}: {error.strerror}."
        if step.kind in ("write", "edit", "delete"):
            with suppress(OSError):
                note = executor.clean_up()
                # An error between the swap and its check leaves the new content in place.
                if problem and found:
                    is_applied = recovery.outcome_from_files(self.tree, step, found) == "applied"
        detail = f"{problem} {note}".strip()
        self._record(number, "applied" if is_applied else "not_applied", detail, found)
        return detail if problem else ""

    def _shell(self, command: str) -> Work[tuple[int | None, str]]:
        return shell_step.run(command, self.tree.root, self.environment, self._must_stop)

    def _run_command(self, number: int, step: PlanStep) -> Work[str]:
        with self.store.transaction(must_outlive_power_cut=True):  # no file will show that it ran
            self._record(number, "intended")
        try:
            status, output = yield from self._shell(step.command)
        except OSError as error:
            self._record(number, "not_applied", str(error))
            return f"the command could not start: {error.strerror}."
        ending = "was stopped" if status is None else f"exited with status {status}"
        outcome: StepOutcome = "failed" if status else "applied"
        self._record(number, "unknown" if status is None else outcome, f"It {ending}.\n{output}".strip())
        return "" if status == 0 else f"the command {ending}."

    def _use_editor(self, number: int, step: PlanStep) -> Work[str]:
        """Have a desktop editor write the file. Whatever it seems to have done, the file alone decides."""
        assert step.after
        self._record(number, "intended")
        with tempfile.TemporaryDirectory() as folder:
            wanted = Path(folder, "wanted")
            wanted.write_bytes(self.store.content(self.plan.family, step.after.digest) or b"")
            arguments = step.editor, os.path.join(self.tree.root, step.path), str(wanted)
            command = shlex.join([*PYTHON, "-m", "zerotui.features.desktop.editor_driver", *arguments])
            status, output = yield from self._shell(command)
        outcome = recovery.outcome_from_files(self.tree, step, None)
        self._record(number, outcome, output)
        if status != 0:
            return "the editor was stopped." if status is None else output.rpartition("\n")[2]
        if outcome != "applied":
            return f"the editor saved other bytes than planned in {printable(step.path)}."
        return ""


def cancel(store: PlanStore, number: int) -> None:
    """Cancel a plan. One that runs stops before its next step."""
    with store.transaction():
        entry = store.entry(number)
        if entry.state == "ready":
            reason = "It was cancelled before it ran."
            store.update(number, state="cancelled", reason=reason, finished=time.time())
        elif entry.state == "running":
            store.update(number, must_stop=True)
        elif entry.state != "cancelled":
            raise RefusedError(f"{entry.id} has already ended. `zerotui plan undo {entry.id}` takes it back.")
