"""The verbs of ``os`` and ``scrap`` as the assistant's tools."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from zerotui.assistant.consent import Act, Level
from zerotui.assistant.toolbox import Tool
from zerotui.assistant.tools.bench import Bench
from zerotui.assistant.tools.changing import carry_out
from zerotui.core import plan_text
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, UsageError
from zerotui.core.text import abridge, printable, quoted
from zerotui.core.verbs import EVERYONE, Arg, Progress, Risk, Verb, verb, verbs_in
from zerotui.desktop import scrap_verbs, session, verbs
from zerotui.desktop.service import GATE_DENIED, Desktop
from zerotui.mux.service import Mux

_NO_RETRY = " Do not try again; tell the user."


def _desktop(bench: Bench) -> Desktop:
    """Input can do all that a command can, so it needs the same approval, besides the gate."""

    async def permit(level: Level, kind: str, caller: Caller, wish: str) -> None:
        await bench.consent.require(Act(wish, level, kind=kind))

    office = bench.office
    return Desktop(
        office.mux.paths,
        office.supervisor,
        office.bus,
        lambda caller: "assistant",
        partial(permit, Level.HIGH, "desktop input"),
        partial(permit, Level.MEDIUM, "scrolling panes"),
        partial(permit, Level.MEDIUM, "reading windows"),
    )


@dataclass(frozen=True)
class DesktopTool:
    verb: Verb

    @property
    def name(self) -> str:
        return self.verb.name.replace(" ", "_").replace("-", "_").replace("keypress", "key_press")

    @property
    def help(self) -> str:
        return self.verb.help

    @property
    def risk(self) -> Risk:
        return self.verb.risk

    def tool_schema(self) -> dict[str, Any]:
        return self.verb.tool_schema()

    def check(self, caller: Caller, arguments: Mapping[str, Any]) -> dict[str, Any]:
        for name in arguments.keys() - self.tool_schema()["properties"].keys():
            raise UsageError(f"`{self.name}` has no argument {name!r}.")  # least of all allow_input
        return self.verb.check(caller, arguments)

    async def run(self, services: Mapping[type, object], checked: Mapping[str, Any]) -> str:
        bench = services[Bench]
        assert isinstance(bench, Bench)
        own = {Desktop: _desktop(bench), Mux: bench.office.mux, Caller: bench.person, Progress: Progress()}
        try:
            result = await self.verb.run(own, checked)
            if self.verb is scrap_verbs.capture:
                lines = await scrap_verbs.read.run(own, {"name": result["name"]})
                heading = [f"Saved as {result['name']}, {result['lines']} lines.", *result["notes"]]
                text = "\n".join([" ".join(heading), *lines["lines"]])
            else:
                text = self.verb.show(result) or json.dumps(result)
        except RefusedError as error:
            raise RefusedError(GATE_DENIED + _NO_RETRY) if str(error) == GATE_DENIED else error from None
        return quoted(self.name, abridge(bench.request.redact(text), bench.room))


@verb("os_edit", Risk.RUNS, EVERYONE, section=None)
async def edit(
    bench: Bench,
    /,
    path: Annotated[str, Arg("A text file. It stays as it is.")],
    copy: Annotated[str, Arg("The new file.")],
    new: Annotated[str, Arg("The new text. Without old, it is added at the end.")],
    old: Annotated[str, Arg("The text that it replaces.")] = "",
) -> str:
    """Open a file in a desktop editor, edit it there, and save a copy. Only if the user asks for that."""
    desktop, fields = _desktop(bench), {"old": old, "new": new}
    with desktop.recording(bench.person, "edit", file=path, copy=copy):
        if not session.allows_input(bench.environment):
            raise RefusedError(GATE_DENIED + _NO_RETRY)
        for end, given in (("from", path), ("to", copy)):
            fields[end] = os.path.join(bench.root, (await bench.look("locate", path=given))["path"])
        prepare = partial(
            verbs.prepare_edit, desktop, bench.office.plans, bench.person, bench.root, fields, ""
        )
        preview = "\n".join(plan_text.preview(plan := await prepare()))
        act = Act(f"save an edited copy of {printable(path)} with a desktop editor", Level.HIGH, "", preview)
        await carry_out(bench, plan, act, prepare, copy)
    return f"The editor saved {copy}, which holds what was planned. {path} is unchanged."


TOOLS: tuple[Tool, ...] = (
    *(DesktopTool(each) for each in verbs_in(verbs).values() if each is not verbs.edit),
    edit,
    *map(DesktopTool, (scrap_verbs.capture, scrap_verbs.read, scrap_verbs.ls)),
)
