"""Making, approving, inspecting and undoing plans."""

import os
import time
from pathlib import Path
from typing import Annotated, Any, Literal

import trio

from zerotui.core import plan_text
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.paths import is_within
from zerotui.core.text import duration, printable, shorten, table
from zerotui.core.userfiles import read_text
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Risk, verb
from zerotui.mux import launching
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.plans.service import Plans

SECTION = "Plans"

PlanId = Annotated[str, Arg("A plan's id, such as p3.", "ID", complete="plan ls")]
Root = Annotated[str, Opt("The folder that its paths start from, and stay inside.", "DIR")]
Yes = Annotated[bool, Opt("Approve it at once, without a look at its preview.")]
Only = Annotated[
    list[str] | None, Opt("Only this file or folder, and what builds on it. It can be repeated.", "PATH")
]
SkipConflicts = Annotated[bool, Opt("Leave what has been changed since, and do the rest.")]

_MAX_PROPOSAL = 32 << 20
_FIRST_MOVES = 40


def _advice(plan: dict[str, Any]) -> str:
    first, state = plan["of"] or plan["id"], plan_text.standing(plan)
    if state == "ready" and plan["total"]:
        left = duration(plan["expires"] - time.time())
        command = f"zerotui plan apply {plan['id']} --digest {plan['digest']}"
        return f"Nothing has changed yet. To approve it, within {left}:\n{command}"
    if state in ("failed", "cancelled", "interrupted") and plan["approved"]:
        if plan["kind"] == "undo":
            return f"`zerotui plan undo {first}` goes on with it."
        return f"`zerotui plan resume {first}` does the rest, and `zerotui plan undo {first}` takes it back."
    return ""


def _heading(plan: dict[str, Any]) -> str:
    steps = f", {plan['done']:,} of {plan['total']:,} steps applied" * bool(
        plan["finished"] and plan["approved"]
    )
    return f"{plan['id']} {plan['title']}{plan_text.proposed_by(plan)}: {plan_text.standing(plan)}{steps}"


def show_plan(plan: dict[str, Any], most_moves: int | None = _FIRST_MOVES) -> str:
    lines = plan_text.preview(plan, most_moves) if "actions" in plan else []
    is_failure = _failure(plan) is not None  # which says the rest
    again = "It had been applied before, and did not run again." * (plan.get("ran") is False)
    return "\n".join(
        filter(None, (_heading(plan), *lines, again, *(plan["reason"], _advice(plan)) * (not is_failure)))
    )


def _failure(plan: dict[str, Any]) -> ZerotuiError | None:
    if "ran" in plan and plan["state"] not in ("succeeded", "running"):
        return ZerotuiError(f"{plan['reason']} {_advice(plan)}".strip())
    return None


def root_for(mux: Mux, caller: Caller, given: str, doing: str = "make plans") -> str:
    """Previews and a model's answers tell what is in files, so an agent stays in its workspace."""
    launching.check_folder(root := caller.path(given))
    if caller.agent:
        pane = mux.tree.panes.get(caller.pane or "")
        if pane is None or not is_within(root, mux.tree.tab_of(pane).workspace.folder):
            raise RefusedError(f"Agents may {doing} only inside their own workspace.")
    return root


def proposer_of(mux: Mux, caller: Caller) -> str:
    """How a plan names the agent that proposes it. Empty for a person's."""
    if caller.agent and (pane := mux.tree.panes.get(caller.pane or "")):
        return f"{pane.name} in {mux.tree.tab_of(pane).workspace.name}"
    return ""


def offer(plans: Plans, mux: Mux, viewers: Viewers, caller: Caller, plan: dict[str, Any]) -> dict[str, Any]:
    def person() -> Caller:
        """Never with the agent's environment, which could make a command mean something else."""
        return Caller(plan["root"], viewers.leader.environment if viewers.leader else {"PATH": os.defpath})

    if caller.agent and (pane := mux.tree.panes.get(caller.pane or "")):
        plans.propose(plan, caller, pane.name, person)
    return plan


@verb("plan photos", Risk.READS, EVERYONE, section=SECTION, show=show_plan)
async def photos(
    plans: Plans,
    mux: Mux,
    viewers: Viewers,
    caller: Caller,
    progress: Progress,
    /,
    folder: Annotated[str, Arg("The folder that holds the photos.", "DIR")],
    deduplicate: Annotated[bool, Opt("Put byte-identical copies in _duplicates.")] = False,
) -> dict[str, Any]:
    """Plan to move a folder's photos into a folder for each month, and print the preview."""
    fields = {
        "root": root_for(mux, caller, folder),
        "zone": caller.environment.get("TZ"),
        "deduplicate": deduplicate,
        "proposer": proposer_of(mux, caller),
    }
    return offer(plans, mux, viewers, caller, await plans.prepare("photos", caller, progress.show, **fields))


@verb("plan create", Risk.READS, EVERYONE, section=SECTION, show=show_plan)
async def create(
    plans: Plans,
    mux: Mux,
    viewers: Viewers,
    caller: Caller,
    progress: Progress,
    /,
    file: Annotated[str, Arg("The steps, in JSON.", "FILE")],
    root: Root = ".",
) -> dict[str, Any]:
    """Plan the steps in a file, and print the preview."""
    text = await trio.to_thread.run_sync(read_text, Path(caller.path(file)), _MAX_PROPOSAL)
    fields = {"root": root_for(mux, caller, root), "text": text, "name": printable(file)}
    fields["proposer"] = proposer_of(mux, caller)
    return offer(plans, mux, viewers, caller, await plans.prepare("create", caller, progress.show, **fields))


def _show_view(view: dict[str, Any]) -> str:
    rows = [
        (
            printable(each["path"]),
            each["kind"],
            each["version"] or "",
            " ".join(each["operations"]),
            each["plan"] or "",
        )
        for each in view["resources"]
    ]
    return table(
        [("PATH", "KIND", "VERSION", "OPERATIONS", "LAST PLAN"), *rows]
    ) + f"\nand {view['more']:,} more" * bool(view["more"])


@verb("plan view", Risk.READS, EVERYONE, section=SECTION, show=_show_view)
async def view(
    plans: Plans,
    mux: Mux,
    caller: Caller,
    /,
    path: Annotated[str, Arg("A file, or a folder to list.", "PATH")] = "",
    root: Root = ".",
) -> Any:
    """Show files' versions, which a step can cite, and the plan that last changed each."""
    return await plans.ask("view", caller, root=root_for(mux, caller, root), path="" if path == "." else path)


@verb("plan apply", Risk.RUNS, PEOPLE, section=SECTION, show=show_plan, shortfall=_failure)
async def apply(
    plans: Plans,
    caller: Caller,
    progress: Progress,
    /,
    name: PlanId,
    digest: Annotated[str, Opt("The digest in its preview. This is what you approve.", "DIGEST")],
    detach: Annotated[bool, Opt("Return as soon as it has started.")] = False,
) -> dict[str, Any]:
    """Approve a plan and run it, once. Ctrl+C stops it between two steps."""
    if detach:
        started = await plans.start(caller, name, digest)
        return {key: value for key, value in started.items() if key != "ran"}
    return await plans.apply(caller, name, digest, progress.show)


def _spellings(caller: Caller, paths: list[str] | None) -> list[tuple[str, str]]:
    return [(path, caller.path(path)) for path in paths or ()]


async def _follow_up(
    job: str, plans: Plans, caller: Caller, progress: Progress, *, yes: bool, **fields: object
) -> dict[str, Any]:
    plan = await plans.prepare(job, caller, progress.show, **fields)
    return plan | await plans.apply(caller, plan["id"], plan["digest"], progress.show) if yes else plan


@verb("plan undo", Risk.WRITES, PEOPLE, section=SECTION, show=show_plan, shortfall=_failure)
async def undo(
    plans: Plans,
    caller: Caller,
    progress: Progress,
    /,
    name: PlanId,
    yes: Yes = False,
    only: Only = None,
    skip_conflicts: SkipConflicts = False,
) -> dict[str, Any]:
    """Plan to take back what a plan did, and print the preview. Later work is left alone."""
    paths = _spellings(caller, only)
    return await _follow_up(
        "undo", plans, caller, progress, yes=yes, plan=name, only=paths, skip_conflicts=skip_conflicts
    )


@verb("plan resume", Risk.RUNS, PEOPLE, section=SECTION, show=show_plan, shortfall=_failure)
async def resume(
    plans: Plans,
    caller: Caller,
    progress: Progress,
    /,
    name: PlanId,
    yes: Yes = False,
    skip_conflicts: SkipConflicts = False,
) -> dict[str, Any]:
    """Plan the steps of a plan that are not in effect, after a crash, a failure or an undo."""
    return await _follow_up(
        "resume", plans, caller, progress, yes=yes, plan=name, skip_conflicts=skip_conflicts
    )


@verb("plan-conflicts", Risk.READS, PEOPLE, section=None, recorded=False)
async def conflicts(
    plans: Plans,
    caller: Caller,
    /,
    job: Annotated[Literal["undo", "resume"], Arg("What would be planned.")],
    name: PlanId,
    only: Only = None,
) -> dict[str, Any]:
    """List what is in the way of an undo or a resumption, and say whether skipping it leaves any step."""
    return (await plans.rehearse(job, name, _spellings(caller, only)))._asdict()


def _show_list(found: list[dict[str, Any]]) -> str:
    rows = [
        (
            each["id"],
            plan_text.standing(each),
            f"{each['done']}/{each['total']}",
            f"{duration(time.time() - each['created'])} ago",
            shorten(each["title"], 60),
        )
        for each in found
    ]
    return table([("ID", "STATE", "STEPS", "MADE", "TITLE"), *rows])


@verb("plan ls", Risk.READS, EVERYONE, section=SECTION, show=_show_list)
async def ls(plans: Plans, caller: Caller, /) -> Any:
    """List the plans, oldest first. An agent sees only its own."""
    return await plans.ask("ls", caller)


@verb("plan show", Risk.READS, EVERYONE, section=SECTION, show=lambda plan: show_plan(plan, None))
async def show(plans: Plans, caller: Caller, /, name: PlanId) -> Any:
    """Print all of a plan's steps, with their receipts."""
    return await plans.ask("show", caller, plan=name)


@verb(
    "plan cancel",
    Risk.WRITES,
    EVERYONE,
    section=SECTION,
    show=lambda plan: "stopping" if plan["state"] == "running" else "cancelled",
)
async def cancel(plans: Plans, caller: Caller, /, name: PlanId) -> dict[str, Any]:
    """Withdraw a plan that waits, or stop one that runs before its next step."""
    return await plans.cancel(caller, name)
