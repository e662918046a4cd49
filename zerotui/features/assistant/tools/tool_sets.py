"""This module groups the workspace's tools into sets, and tells the person of each call."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import trio

from zerotui.config.settings import Settings
from zerotui.errors import ZerotuiError
from zerotui.features.assistant import pane_list
from zerotui.features.assistant.consent import DeclinedError, RiskLevel
from zerotui.features.assistant.pane_list import PaneEntry
from zerotui.features.assistant.schema import ToolRow
from zerotui.features.assistant.settings import CoderSettings
from zerotui.features.assistant.tool_families import ToolFamily, ToolKit, kit
from zerotui.features.assistant.toolbox import Tool, Toolbox, ToolStep, ask_user, done
from zerotui.features.assistant.tools import files, pane_tools, photos, secret_guard, shell_command, web
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.tools.extensions import ExtensionTool
from zerotui.features.assistant.tools.lessons import remember
from zerotui.features.desktop import display_server
from zerotui.features.memory.settings import MemorySettings
from zerotui.llm.chat_types import Prompt
from zerotui.llm.service import Model
from zerotui.runtime.services import Services
from zerotui.runtime.verbs import Risk
from zerotui.text.strings import one_line, shorten, table

_FILES = (files.list_files, files.find_files, files.grep, files.read_file, files.write_file, files.edit_file)
_WORK = (*_FILES, shell_command.run_command, photos.organise_photos)
NAMES = [tool.name for tool in (*pane_tools.TOOLS, *_WORK, web.web_read, web.web_search, remember, ask_user)]
_names_a_file = re.compile(r"\w\.[A-Za-z]\w{0,7}\b|\b(README|LICEN[SC]E|[Mm]akefile|Dockerfile)\b").search
_names_the_desktop = re.compile(
    r"(?i)\b(desktop|screenshot|scrap|dpi|os_[a-z_]+|scrap_[a-z]+)\b(?![./]\w)"
    "|바탕 ?화면|데스크톱|스크린샷|스크랩"
).search


def work_family(text: str, work: ToolKit) -> ToolFamily:
    """Return the family for work on files, which limits the first call.

    Left to itself, a small model edits files that it has not seen, even to answer a question.
    """
    foreign = [tool for tool in work.tools if isinstance(tool, ExtensionTool)]
    look = [files.read_file] if _names_a_file(text) else [files.grep]
    openers: dict[str, Sequence[Tool]] = {
        "question": look,
        "edit": look,
        "list": [files.list_files, files.find_files],
        "create": [files.write_file],
        "run": [shell_command.run_command],
        "web": [web.web_read, web.web_search],
        "other": [done, ask_user, photos.organise_photos, files.list_files],
    }
    harmless = [*(tool for tool in work.tools if tool.risk is Risk.READS), *foreign]
    within = [
        ToolFamily(name, work, [*offered, *foreign], harmless if name in ("question", "list") else [])
        for name, tools in openers.items()
        if (offered := [tool for tool in tools if tool in work.tools])
    ]
    return ToolFamily("files", work, within=within)


def for_route(route: str | None, settings: Settings, foreign: Sequence[Tool]) -> list[Tool]:
    """Return a route's tools. Plugins and MCP servers may work on files or the web, so they go with both."""
    can_search = settings.of(CoderSettings).search_provider != "none"
    on_the_web = [web.web_read, web.web_search] if can_search else [web.web_read]
    by_route = {None: [*_WORK, *on_the_web], "work_in_workspace": [*_WORK], "search_web": on_the_web}
    always = [remember, ask_user] if settings.of(MemorySettings).memory else [ask_user]
    return [*by_route[route], *foreign, *always] if route in by_route else []


def desktop_tools() -> Sequence[Tool]:
    from zerotui.features.assistant.tools.desktop import TOOLS

    return TOOLS


def for_desktop(text: str, environment: Mapping[str, str], model: Model) -> Sequence[Tool]:
    """Return the desktop's tools only where they can work or are asked for, since they lengthen prompts."""
    is_wanted = model.has_native_calls and (_names_the_desktop(text) or display_server.is_ready(environment))
    return desktop_tools() if is_wanted else ()


def is_about_desktop(text: str, entries: list[PaneEntry]) -> bool:
    """Tell whether a request is about the desktop, and not a layout in some file or a task for some pane."""
    is_for_pane = pane_list.named_in(text, entries) and not re.match(r"(?i)\s*(please )?scrap", text)
    return bool(_names_the_desktop(text) and not _names_a_file(text) and not is_for_pane)


def _level_of(tool: Tool) -> RiskLevel:
    """Return a tool's level for a listing. Each act is judged by itself."""
    if isinstance(tool, ExtensionTool):
        return tool.level
    by_risk = {Risk.READS: RiskLevel.LOW, Risk.WRITES: RiskLevel.MEDIUM, Risk.RUNS: RiskLevel.HIGH}
    return RiskLevel.MEDIUM if tool is web.web_read else by_risk[tool.risk]


def tool_rows(tools: Sequence[Tool]) -> list[ToolRow]:
    return [
        {
            "name": tool.name,
            "arguments": list(tool.tool_schema()["properties"]),
            "risk": _level_of(tool).word,
            "about": tool.help,
            "schema": tool.tool_schema(),
        }
        for tool in (*tools, *pane_tools.TOOLS)
        if tool is not done
    ]


def show_tools(tools: list[ToolRow]) -> str:
    def gist(about: str) -> str:
        return shorten(one_line(about).partition(". ")[0].rstrip("."), 100)

    return table([("TOOL", "RISK", "ABOUT"), *((t["name"], t["risk"], gist(t["about"])) for t in tools)])


def work_kit(system: str, tools: Sequence[Tool], *, is_native: bool) -> ToolKit:
    """Return the kit for work in a workspace. Under a grammar, even the answer is a call."""
    whole = kit("work", [*tools, done] if tools and not is_native else [*tools])
    return replace(whole, system=system, examples=whole.examples if files.read_file in tools else ())


class ReportingToolbox(Toolbox):
    """This toolbox tells the person of each call, except those of pane tools, which do so themselves."""

    def __init__(self, context: ToolContext, services: Services) -> None:
        super().__init__(context.request.caller, context.list_panes)
        self._context = context
        self._services = services

    def note_request(self, prompt: Prompt) -> None:
        self._context.conversation.seen.note_request(prompt)

    async def run(self, step: ToolStep) -> str:
        is_whole_file = step.tool in (files.read_file, files.write_file)
        self._context.conversation.seen.note_call(step.arguments["path"] if is_whole_file else None)
        call = partial(self._services.call, step.tool.function, self._context, **step.arguments)
        if step.tool in pane_tools.TOOLS:
            return secret_guard.hide(self._context, await call())
        started = trio.current_time()
        self._context.remark = ""
        try:
            result: str = await call()
        except ZerotuiError as error:
            if not isinstance(error, DeclinedError):  # which has been told of
                self._tell(step, started, one_line(str(error)), is_ok=False)
            raise
        self._tell(step, started, self._context.remark, is_ok=True)
        return result

    def _tell(self, step: ToolStep, started: float, remark: str, *, is_ok: bool) -> None:
        text = ": ".join(filter(None, (step.summary, remark)))
        seconds = trio.current_time() - started
        self._context.request.report("step", text, tool=step.tool.name, ok=is_ok, seconds=round(seconds, 2))
