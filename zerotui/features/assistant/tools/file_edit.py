"""A file is changed as a plan: prepared from the version that the model saw, approved and applied."""

import os
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import trio

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.assistant.consent import Act, DeclinedError, RiskLevel
from zerotui.features.assistant.loop_limits import StaleError
from zerotui.features.assistant.project_config import OWN_TOOLS
from zerotui.features.assistant.seen_lines import SeenPart, digest_of
from zerotui.features.assistant.tools import risky_commands, secret_files, secret_guard
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.plans.operations import CANCEL, CHANGE, ChangeArguments, OnePlan
from zerotui.features.plans.schema import PlanDetails, StepRow
from zerotui.platform.paths import is_within
from zerotui.text.redaction import remember
from zerotui.text.strings import one_line, printable

_SPARE_SECONDS = 5


async def change(context: ToolContext, given: str, fields: dict[str, str]) -> str:
    conversation = context.conversation
    found = await context.locate(given)
    path = found["path"]
    shown = printable(path)
    is_new = found["nature"] == "nothing"
    stale = StaleError(
        f"{shown} has changed since you saw it, so nothing was written. Read it, and try again."
    )
    if found["nature"] in ("folder", "other"):
        raise ZerotuiError(f"{printable(given)} is not a plain file.")
    if conversation.versions.get(path, found["version"]) != found["version"] and not is_new:
        raise stale
    if is_new and "content" not in fields:
        raise ZerotuiError(f"There is no {shown}. Use write_file to create it.")
    is_replaced = "content" in fields and not found["is_empty"]
    is_own = conversation.seen.made.get(path) == found["version"]
    if is_replaced and not (is_own or conversation.seen.has_read_through(path)):
        raise unseen_error(context, path)
    if found["is_secret"] and not found["is_empty"]:  # whether an edit applies tells what the file holds
        await secret_guard.allow_reading(context, path, found["version"] or "")
    target = {"write": path} if is_new else {"edit": path, "version": found["version"] or ""}
    doing = f"{'create' if is_new else 'edit'} {shown}"
    title = one_line(f"Assistant: {doing}", 200)
    step = target | fields
    arguments = ChangeArguments(step=step, root=context.root, title=title, conversation=conversation.id)
    prepare = partial(context.plans.perform, CHANGE, None, arguments)

    try:
        plan = await prepare()
        if not plan["actions"]:
            await context.plans.perform(CANCEL, None, OnePlan(plan=plan["id"]))
            return f"{shown} is already like that."
        action = plan["actions"][-1]
        diff = action["diff"] or []
        if found["is_secret"]:  # the diff is stored in the dock's chat
            remember(secret_files.values_in("\n".join(line[1:] for line in diff)))
        try:
            _check_diff(context, path, diff, is_replaced=is_replaced and not is_own)
        except RefusedError:
            await context.plans.perform(CANCEL, None, OnePlan(plan=plan["id"]))
            raise
        await carry_out(context, plan, _act(context, doing, action), prepare, shown)
    except ZerotuiError as error:
        if not isinstance(error, DeclinedError) and await context.locate(given) != found:
            raise stale from None
        raise
    version = action["after"] or ""
    conversation.note_version(path, version, is_own_edit="content" not in fields)
    if "content" in fields:
        conversation.seen.add(SeenPart(path, version, 1, 1, 1, digest_of(fields["content"])))
        conversation.seen.note_whole(path)
    if found["is_secret"]:
        conversation.grants.secret_files.add((path, version))
    return f"{'Created' if is_new else 'Edited'} {shown}."


def unseen_error(context: ToolContext, path: str) -> RefusedError:
    """Return the refusal to replace a file. From now on, a command that would remove it needs a yes."""
    seen = context.conversation.seen
    seen.incomplete.add(path)
    if path in seen.redacted:
        return RefusedError(
            f"{printable(path)} holds secrets that were hidden from you, so it was not replaced. "
            "Use edit_file on pieces that have no secret, or ask the user to change it."
        )
    line = seen.first_unseen(path)
    return RefusedError(
        f"You have not seen all of {printable(path)}, so it was not replaced. "
        f"Change a piece with edit_file, or read it from line {line} to its end first."
    )


def _check_diff(context: ToolContext, path: str, diff: list[str], *, is_replaced: bool) -> None:
    added, removed, kept = ([line[1:] for line in diff if line.startswith(sign)] for sign in "+- ")
    secret_guard.refuse_placeholders(context, "\n".join(added), "\n".join(removed))
    # A file that outgrows the context can be replaced by another, but not written again from memory.
    is_shortened = kept and len(added) < len(removed)
    if is_replaced and is_shortened and context.conversation.seen.first_unseen(path):
        context.conversation.seen.incomplete.add(path)
        raise RefusedError(
            f"Not all of {printable(path)} fits in your context, so it was not replaced. Use edit_file."
        )


def _act(context: ToolContext, doing: str, action: StepRow) -> Act:
    path = action["path"] or ""
    diff = action["diff"] or []
    warning = _warning(context, path, diff)
    heading = ["--- " + (path if action["before"] else "/dev/null"), f"+++ {path}"]
    preview = "\n".join(map(printable, [*heading, *diff]))
    return Act(doing, RiskLevel.RISKY if warning else RiskLevel.MEDIUM, warning, preview, "edits")


def _warning(context: ToolContext, path: str, diff: list[str]) -> str:
    """Return a warning if a write would amount to approving a command, or to approving oneself."""
    paths = context.paths
    project = context.conversation.project
    full = os.path.join(context.root, path)
    if any(line.startswith("-") and context.request.redact(line) != line for line in diff):
        return "It changes the line with your API key, which the model cannot see."
    if ".git" in path.lower().split("/"):
        return "git runs what its own folder says."
    if any(is_within(full, os.path.realpath(own)) for own in (paths.config_folder, paths.state_folder)):
        return "It is one of zerotui's own files."
    tool_folders = *project.tool_folders, os.path.join(context.root, OWN_TOOLS)
    if any(is_within(full, folder) for folder in tool_folders):
        return "It would run as one of the assistant's tools."
    is_steered = os.path.basename(path).lower() in risky_commands.SETTINGS_FILES and any(
        risky_commands.steers_the_assistant(line) for line in diff if line.startswith(("+", "-"))
    )
    return "It changes the assistant's own settings." if is_steered or full == project.path else ""


async def carry_out(
    context: ToolContext,
    plan: PlanDetails,
    act: Act,
    prepare: Callable[[], Awaitable[PlanDetails]],
    subject: str,
) -> None:
    shown = plan["actions"]
    try:
        await context.consent.require(act)
        if plan["expires"] < time.time() + _SPARE_SECONDS:  # the person took their time
            plan = await prepare()
        if plan["actions"] != shown:
            raise StaleError("The files changed while the user was asked, so nothing was done. Try again.")
        # First, so that a crash leaves it within reach of /undo.
        await context.conversation.note_plan(plan["id"], subject)
    except BaseException:
        with trio.CancelScope(shield=True), suppress(ZerotuiError):
            await context.plans.perform(CANCEL, None, OnePlan(plan=plan["id"]))
        raise

    def show(doing: str, done: int, total: int) -> None:
        if total > 1:
            context.request.display.acting(f"{doing} {done:,} of {total:,}")

    result = await context.plans.apply(context.person, plan["id"], plan["digest"], show, is_news=False)
    if result["state"] != "succeeded":
        raise RefusedError(f"The plan {plan['id']} did not succeed. {result['reason']}")
