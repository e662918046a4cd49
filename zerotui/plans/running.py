"""Applying a plan: intent, action and receipt for each step, and then the check of its goal."""

import os
import shlex
import tempfile
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from zerotui.core.errors import RefusedError
from zerotui.core.python import PYTHON
from zerotui.core.text import listing, printable
from zerotui.plans import acting, claiming, commands, goals, reconciling
from zerotui.plans.ledger import Ledger
from zerotui.plans.model import ConflictError, Outcome, Plan, Receipt, State
from zerotui.plans.progress import Work, counted
from zerotui.plans.tree import Tree

_WAIT_SECONDS = 0.1


def apply(ledger: Ledger, number: int, digest: str, environment: Mapping[str, str]) -> Work[bool]:
    """Return whether this call ran it. Any other waits for the one that does."""
    plan = ledger.plan(number)
    if not claiming.claim(ledger, plan, digest):
        while ledger.entry(number).state == "running":
            yield {"doing": "Applying", "done": ledger.progress(number), "total": plan.head.total}
            time.sleep(_WAIT_SECONDS)
            reconciling.settle_abandoned(ledger)
        return False
    state: State = "interrupted"
    reason = "It stopped unexpectedly."
    try:
        with closing(Tree(plan.head.root)) as tree:
            state, reason = yield from _run(ledger, plan, tree, environment)
    except GeneratorExit:
        state, reason = "cancelled", "Its caller left."
        raise
    except ConflictError as error:
        state, reason = "failed", f"{error}."
    finally:
        reconciling.conclude(ledger, plan, state, reason)
    return True


def _run(ledger: Ledger, plan: Plan, tree: Tree, environment: Mapping[str, str]) -> Work[tuple[State, str]]:
    for tick, number in counted("Applying", range(plan.head.total)):
        yield tick
        if ledger.must_stop(plan.number):
            return "cancelled", "It was cancelled."
        if plan.body.steps[number].editor:
            problem = yield from _use_editor(ledger, plan, tree, number, environment)
        elif plan.body.steps[number].kind != "run":
            problem = _change_files(ledger, plan, tree, number)
        else:
            problem = yield from _run_command(ledger, plan, number, environment)
        if problem:
            return "cancelled" if ledger.must_stop(plan.number) else "failed", f"Step {number + 1}: {problem}"
    if unmet := (yield from goals.check(tree, plan)):
        return "failed", f"Every step ran, but the goal is not met: {listing(unmet)}."
    return "succeeded", ""


def _change_files(ledger: Ledger, plan: Plan, tree: Tree, number: int) -> str:
    """Return what went wrong."""
    step, scratch = plan.body.steps[number], acting.scratch_name(plan, number)
    contents, found, problem, note = partial(ledger.content, plan.family), None, "", ""
    outcome: Outcome = "not_applied"
    try:
        found = acting.check(tree, step)
        ledger.record(plan, number, Receipt("intended", time.time(), found))
        outcome = "applied" if acting.act(tree, step, found, scratch, contents) else "not_applied"
    except ConflictError as error:
        problem = f"{error}."
    except OSError as error:
        problem = f"cannot {step.kind} {printable(step.paths[0])}: {error.strerror}."
    if step.kind in ("write", "edit", "delete"):
        with suppress(OSError):
            note = acting.tidy(tree, step, scratch, contents)
            # An error between the swap and its check leaves the new content in place.
            if problem and found and reconciling.evidence(tree, step, found) == "applied":
                outcome = "applied"
    ledger.record(plan, number, Receipt(outcome, time.time(), found, f"{problem} {note}".strip()))
    return problem and f"{problem} {note}".strip()


def _run_command(ledger: Ledger, plan: Plan, number: int, environment: Mapping[str, str]) -> Work[str]:
    with ledger.transaction(must_outlive_power_cut=True):  # no file will show that it ran
        ledger.record(plan, number, Receipt("intended", time.time()))
    command, must_stop = plan.body.steps[number].command, partial(ledger.must_stop, plan.number)
    try:
        status, output = yield from commands.run(command, plan.head.root, environment, must_stop)
    except OSError as error:
        ledger.record(plan, number, Receipt("not_applied", time.time(), None, str(error)))
        return f"the command could not start: {error.strerror}."
    ending = "was stopped" if status is None else f"exited with status {status}"
    outcome: Outcome = "unknown" if status is None else "failed" if status else "applied"
    receipt = Receipt(outcome, time.time(), None, f"It {ending}.\n{output}".strip())
    ledger.record(plan, number, receipt)
    return "" if status == 0 else f"the command {ending}."


def _use_editor(
    ledger: Ledger, plan: Plan, tree: Tree, number: int, environment: Mapping[str, str]
) -> Work[str]:
    """Whatever the editor seems to have done, the file alone decides the outcome."""
    step, must_stop = plan.body.steps[number], partial(ledger.must_stop, plan.number)
    assert step.after
    ledger.record(plan, number, Receipt("intended", time.time()))
    with tempfile.TemporaryDirectory() as folder:
        (wanted := Path(folder, "wanted")).write_bytes(ledger.content(plan.family, step.after.digest) or b"")
        arguments = step.editor, os.path.join(tree.root, step.path), str(wanted)
        command = shlex.join([*PYTHON, "-m", "zerotui.desktop.editing", *arguments])
        status, output = yield from commands.run(command, tree.root, environment, must_stop)
    outcome = reconciling.evidence(tree, step, None)
    ledger.record(plan, number, Receipt(outcome, time.time(), None, output))
    if status != 0:
        return "the editor was stopped." if status is None else output.rpartition("\n")[2]
    return (
        ""
        if outcome == "applied"
        else f"the editor saved other bytes than planned in {printable(step.path)}."
    )


def cancel(ledger: Ledger, number: int) -> None:
    """One that runs stops before its next step."""
    with ledger.transaction():
        entry = ledger.entry(number)
        if entry.state == "ready":
            ledger.update(
                number, state="cancelled", reason="It was cancelled before it ran.", finished=time.time()
            )
        elif entry.state == "running":
            ledger.update(number, must_stop=True)
        elif entry.state != "cancelled":
            raise RefusedError(f"{entry.id} has already ended. `zerotui plan undo {entry.id}` takes it back.")
