"""This module offers the verbs of ``os`` and ``scrap`` as the assistant's tools."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from zerotui.agents.approvals.permissions import DESKTOP, Permission
from zerotui.errors import RefusedError, UsageError
from zerotui.features.assistant.consent import Act, RiskLevel
from zerotui.features.assistant.toolbox import Tool
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.tools.file_edit import carry_out
from zerotui.features.desktop import display_server, scrap_verbs, verbs
from zerotui.features.desktop.grants import READING, SCROLLING, DesktopGrants
from zerotui.features.desktop.service import GATE_DENIED, Desktop
from zerotui.features.plans import formatting
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import Services
from zerotui.runtime.verbs import EVERYONE, Arg, Progress, Risk, Verb, verb, verbs_in
from zerotui.text.strings import abridge, printable, quoted

_NO_RETRY = " Do not try again; tell the user."


# Input can do all that a command can, so it needs the same approval, besides the gate.
_ACTS = {
    DESKTOP: (RiskLevel.HIGH, "desktop input"),
    SCROLLING: (RiskLevel.MEDIUM, "scrolling panes"),
    READING: (RiskLevel.MEDIUM, "reading windows"),
}


class _AssistantGrants(DesktopGrants):
    """The assistant asks for each act, where an agent asks once for a grant."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context

    def name_of(self, caller: Caller) -> str:
        return "assistant"

    async def require(self, permission: Permission, caller: Caller, wish: str) -> None:
        level, kind = _ACTS[permission]
        await self._context.consent.require(Act(wish, level, kind=kind))


class DesktopTool:
    """A desktop tool runs one of the desktop's verbs for a model."""

    def __init__(self, wrapped: Verb) -> None:
        self.verb = wrapped
        self.name = wrapped.name.replace(" ", "_").replace("-", "_").replace("keypress", "key_press")
        self.help = wrapped.help
        self.risk = wrapped.risk
        self.tool_schema = wrapped.tool_schema

    def check(self, caller: Caller, arguments: Mapping[str, Any]) -> dict[str, Any]:
        if strays := arguments.keys() - self.tool_schema()["properties"].keys():
            raise UsageError(f"`{self.name}` has no argument {strays.pop()!r}.")  # least of all allow_input
        return self.verb.check(caller, arguments)

    async def function(self, context: ToolContext, shared: Services, /, **checked: object) -> str:
        desktop = replace(shared.get(Desktop), grants=_AssistantGrants(context))
        services = Services(desktop, context.person, Progress(), shared=shared)
        try:
            result = await services.call(self.verb.function, **checked)
            if self.verb is scrap_verbs.capture:
                lines = await services.call(scrap_verbs.read.function, name=result["name"])
                heading = [f"Saved as {result['name']}, {result['lines']} lines.", *result["notes"]]
                text = "\n".join([" ".join(heading), *lines["lines"]])
            else:
                text = self.verb.show(result) or json.dumps(result)
        except RefusedError as error:
            raise RefusedError(GATE_DENIED + _NO_RETRY) if str(error) == GATE_DENIED else error from None
        return quoted(self.name, abridge(context.request.redact(text), context.room))


@verb("os_edit", Risk.RUNS, EVERYONE, section=None)
async def edit(
    context: ToolContext,
    desktop: Desktop,
    /,
    path: Annotated[str, Arg("A text file. It stays as it is.")],
    copy: Annotated[str, Arg("The new file.")],
    new: Annotated[str, Arg("The new text. Without old, it is added at the end.")],
    old: Annotated[str, Arg("The text that it replaces.")] = "",
) -> str:
    """Open a file in a desktop editor, edit it there, and save a copy. Only if the user asks for that."""
    desktop = replace(desktop, grants=_AssistantGrants(context))
    fields = {"old": old, "new": new}
    with desktop.recording(context.person, "edit", file=path, copy=copy):
        if not display_server.allows_input(context.environment):
            raise RefusedError(GATE_DENIED + _NO_RETRY)
        for end, given in (("from", path), ("to", copy)):
            fields[end] = os.path.join(context.root, (await context.locate(given))["path"])
        prepare = partial(
            verbs.prepare_edit, desktop, context.plans, context.person, context.root, fields, ""
        )
        plan = await prepare()
        preview = "\n".join(formatting.preview(plan))
        words = f"save an edited copy of {printable(path)} with a desktop editor"
        act = Act(words, RiskLevel.HIGH, preview=preview)
        await carry_out(context, plan, act, prepare, copy)
    return f"The editor saved {copy}, which holds what was planned. {path} is unchanged."


TOOLS: tuple[Tool, ...] = (
    *(DesktopTool(each) for each in verbs_in(verbs).values() if each is not verbs.edit),
    edit,
    *map(DesktopTool, (scrap_verbs.capture, scrap_verbs.read, scrap_verbs.ls)),
)
