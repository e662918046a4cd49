"""These verbs make, approve, inspect and undo plans."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import trio

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.plans import formatting, operations, schema
from zerotui.features.plans.operations import FollowUpArguments, FollowUpKind, OnePlan, PhotosArguments
from zerotui.features.plans.schema import Conflicts, FileListing, PlanDetails, PlanSummary
from zerotui.features.plans.service import PlanService
from zerotui.mux import program_launch
from zerotui.mux.service import Mux
from zerotui.platform.paths import is_within
from zerotui.platform.user_files import read_text
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Ref, Risk, verb
from zerotui.text.strings import duration, printable, shorten, table

_plan_verb = partial(verb, section="Plans", result="own ids")

PlanId = Annotated[str, Arg("A plan's id, such as p3.", Ref("ID"), complete="plan ls")]
Root = Annotated[str, Opt("The folder that its paths start from, and stay inside.", Ref("DIR"))]
Yes = Annotated[bool, Opt("Approve it at once, without a look at its preview.")]
Only = Annotated[
    list[str] | None, Opt("Only this file or folder, and what builds on it. It can be repeated.", "PATH")
]
SkipConflicts = Annotated[bool, Opt("Leave what has been changed since, and do the rest.")]

_MAX_PROPOSAL = 32 << 20
_FIRST_MOVES = 40


def _advice(plan: PlanSummary) -> str:
    first = plan["of"] or plan["id"]
    state = formatting.standing(plan)
    if state == "ready" and plan["total"]:
        left = duration(plan["expires"] - time.time())
        command = f"zerotui plan apply {plan['id']} --digest {plan['digest']}"
        return f"Nothing has changed yet. To approve it, within {left}:\n{command}"
    if state in ("failed", "cancelled", "interrupted") and plan["approved"]:
        if plan["kind"] == "undo":
            return f"`zerotui plan undo {first}` goes on with it."
        return f"`zerotui plan resume {first}` does the rest, and `zerotui plan undo {first}` takes it back."
    return ""


def _show_summary(plan: PlanSummary, steps: Sequence[str] = ()) -> str:
    heading = f"{plan['id']} {plan['title']}{formatting.proposed_by(plan)}: {formatting.standing(plan)}"
    if plan["finished"] and plan["approved"]:
        heading += f", {plan['done']:,} of {plan['total']:,} steps applied"
    lines = [heading, *steps]
    if plan.get("ran") is False:
        lines.append("It had been applied before, and did not run again.")
    if _failure(plan) is None:  # or else that says the rest
        lines += [plan["reason"], _advice(plan)]
    return "\n".join(filter(None, lines))


def show_plan(plan: PlanDetails, most_moves: int | None = _FIRST_MOVES) -> str:
    return _show_summary(plan, formatting.preview(plan, most_moves))


def _failure(plan: PlanSummary) -> ZerotuiError | None:
    if "ran" in plan and plan["state"] not in ("succeeded", "running"):
        return ZerotuiError(f"{plan['reason']} {_advice(plan)}".strip())
    return None


def root_for(mux: Mux, caller: Caller, given: str, doing: str = "make plans") -> str:
    """Resolve the folder that a caller names.

    Previews and a model's answers tell what is in files, so an agent stays in its workspace.
    """
    root = caller.path(given)
    program_launch.check_folder(root)
    if caller.agent:
        pane = mux.tree.panes.get(caller.pane or "")
        if pane is None or not is_within(root, mux.tree.tab_of(pane).workspace.folder):
            raise RefusedError(f"Agents may {doing} only inside their own workspace.")
    return root


@_plan_verb(schema.PLAN_PHOTOS, Risk.READS, EVERYONE, show=show_plan)
async def photos(
    plans: PlanService,
    mux: Mux,
    caller: Caller,
    progress: Progress,
    /,
    folder: Annotated[str, Arg("The folder that holds the photos.", Ref("DIR"))],
    deduplicate: Annotated[bool, Opt("Put byte-identical copies in _duplicates.")] = False,
) -> PlanDetails:
    """Plan to move a folder's photos into a folder for each month, and print the preview."""
    zone = caller.environment.get("TZ")
    arguments = PhotosArguments(root=root_for(mux, caller, folder), zone=zone, deduplicate=deduplicate)
    return await plans.make(operations.PHOTOS, caller, arguments, progress.show)


@_plan_verb("plan create", Risk.READS, EVERYONE, show=show_plan)
async def create(
    plans: PlanService,
    mux: Mux,
    caller: Caller,
    progress: Progress,
    /,
    file: Annotated[str, Arg("The steps, in JSON.", Ref("FILE"))],
    root: Root = ".",
) -> PlanDetails:
    """Plan the steps in a file, and print the preview."""
    text = await trio.to_thread.run_sync(read_text, Path(caller.path(file)), _MAX_PROPOSAL)
    arguments = operations.CreateArguments(root=root_for(mux, caller, root), text=text, name=printable(file))
    return await plans.make(operations.CREATE, caller, arguments, progress.show)


def _show_view(view: FileListing) -> str:
    rows = [("PATH", "KIND", "VERSION", "OPERATIONS", "LAST PLAN")]
    for each in view["resources"]:
        path = printable(each["path"])
        allowed = " ".join(each["operations"])
        rows.append((path, each["kind"], each["version"] or "", allowed, each["plan"] or ""))
    return table(rows) + (f"\nand {view['more']:,} more" if view["more"] else "")


@_plan_verb("plan view", Risk.READS, EVERYONE, show=_show_view)
async def view(
    plans: PlanService,
    mux: Mux,
    caller: Caller,
    /,
    path: Annotated[str, Arg("A file, or a folder to list.", "PATH")] = "",
    root: Root = ".",
) -> FileListing:
    """Show files' versions, which a step can cite, and the plan that last changed each."""
    arguments = operations.ViewArguments(root=root_for(mux, caller, root), path="" if path == "." else path)
    return await plans.perform(operations.VIEW, caller, arguments)


@_plan_verb(schema.APPLY_PLAN, Risk.RUNS, PEOPLE, show=_show_summary, shortfall=_failure)
async def apply(
    plans: PlanService,
    caller: Caller,
    progress: Progress,
    /,
    name: PlanId,
    digest: Annotated[str, Opt("The digest in its preview. This is what you approve.", "DIGEST")],
    detach: Annotated[bool, Opt("Return as soon as it has started.")] = False,
) -> PlanSummary:
    """Approve a plan and run it, once. Ctrl+C stops it between two steps."""
    if detach:
        return await plans.start(caller, name, digest)
    return await plans.apply(caller, name, digest, progress.show)


def _spellings(caller: Caller, paths: list[str] | None) -> list[tuple[str, str]]:
    return [(path, caller.path(path)) for path in paths or ()]


@_plan_verb(schema.UNDO_PLAN, Risk.WRITES, PEOPLE, show=show_plan, shortfall=_failure)
async def undo(
    plans: PlanService,
    caller: Caller,
    progress: Progress,
    /,
    name: PlanId,
    yes: Yes = False,
    only: Only = None,
    skip_conflicts: SkipConflicts = False,
) -> PlanDetails:
    """Plan to take back what a plan did, and print the preview. Later work is left alone."""
    arguments = FollowUpArguments(plan=name, only=_spellings(caller, only), skip_conflicts=skip_conflicts)
    plan = await plans.make(operations.UNDO, caller, arguments, progress.show)
    return {**plan, **await plans.apply(caller, plan["id"], plan["digest"], progress.show)} if yes else plan


@_plan_verb(schema.RESUME_PLAN, Risk.RUNS, PEOPLE, show=show_plan, shortfall=_failure)
async def resume(
    plans: PlanService,
    caller: Caller,
    progress: Progress,
    /,
    name: PlanId,
    yes: Yes = False,
    skip_conflicts: SkipConflicts = False,
) -> PlanDetails:
    """Plan the steps of a plan that are not in effect, after a crash, a failure or an undo."""
    arguments = FollowUpArguments(plan=name, only=[], skip_conflicts=skip_conflicts)
    plan = await plans.make(operations.RESUME, caller, arguments, progress.show)
    return {**plan, **await plans.apply(caller, plan["id"], plan["digest"], progress.show)} if yes else plan


@verb(schema.FIND_CONFLICTS, Risk.READS, PEOPLE, section=None, recorded=False)
async def conflicts(
    plans: PlanService,
    caller: Caller,
    /,
    job: Annotated[FollowUpKind, Arg("What would be planned.")],
    name: PlanId,
    only: Only = None,
) -> Conflicts:
    """List what is in the way of an undo or a resumption, and say whether skipping it leaves any step."""
    operation = operations.REHEARSE_UNDO if job == "undo" else operations.REHEARSE_RESUME
    arguments = FollowUpArguments(plan=name, only=_spellings(caller, only), skip_conflicts=False)
    return await plans.perform(operation, None, arguments)


def _show_list(found: list[PlanSummary]) -> str:
    rows = [("ID", "STATE", "STEPS", "MADE", "TITLE")]
    for each in found:
        steps = f"{each['done']}/{each['total']}"
        made = f"{duration(time.time() - each['created'])} ago"
        rows.append((each["id"], formatting.standing(each), steps, made, shorten(each["title"], 60)))
    return table(rows)


@_plan_verb(schema.LIST_PLANS, Risk.READS, EVERYONE, show=_show_list)
async def ls(plans: PlanService, caller: Caller, /) -> list[PlanSummary]:
    """List the plans, oldest first. An agent sees only its own."""
    return await plans.perform(operations.LIST, caller, None)


@_plan_verb(schema.SHOW_PLAN, Risk.READS, EVERYONE, show=lambda plan: show_plan(plan, None))
async def show(plans: PlanService, caller: Caller, /, name: PlanId) -> PlanDetails:
    """Print all of a plan's steps, with their receipts."""
    return await plans.perform(operations.SHOW, caller, OnePlan(plan=name))


def _show_cancelled(plan: PlanSummary) -> str:
    return "stopping" if plan["state"] == "running" else "cancelled"


@_plan_verb(schema.CANCEL_PLAN, Risk.WRITES, EVERYONE, show=_show_cancelled)
async def cancel(plans: PlanService, caller: Caller, /, name: PlanId) -> PlanSummary:
    """Withdraw a plan that waits, or stop one that runs before its next step."""
    return await plans.cancel(caller, name)
