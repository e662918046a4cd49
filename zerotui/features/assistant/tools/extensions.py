"""This module is the server's side of Python tools and MCP servers. Their code runs in workers."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import trio

from zerotui.agents.tool_processes import ToolProcesses
from zerotui.config.config_file import Config
from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.assistant.consent import Act, RiskLevel
from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.schema import JsonSchema
from zerotui.features.assistant.settings import McpSettings
from zerotui.features.assistant.tools import operations, secret_guard
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.tools.operations import DeclaredTool, ExtensionSetup, ToolListing
from zerotui.llm import api_keys
from zerotui.llm.dotenv_file import expand
from zerotui.platform.paths import Paths
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.verbs import Risk
from zerotui.runtime.workers import Worker
from zerotui.text.redaction import redact_keys
from zerotui.text.strings import one_line, quoted, replace_surrogates

MAX_TOOLS = 100  # OpenAI takes 128 in all
_IDLE_SECONDS, _LOAD_SECONDS, _CLOSE_SECONDS = 1800, 60, 10
_MAX_NAME, _MAX_HELP = 64, 1000


@dataclass(frozen=True)
class ExtensionTool:
    """An extension's tool belongs to a Python file or an MCP server, and runs in its worker."""

    name: str
    help: str
    level: RiskLevel
    declared: DeclaredTool
    worker: Worker = field(compare=False)
    setup: ExtensionSetup = field(compare=False)

    @property
    def risk(self) -> Risk:
        return Risk.READS if self.level is RiskLevel.LOW else Risk.RUNS

    def tool_schema(self) -> JsonSchema:
        schema = self.declared["schema"]
        given = schema.get("properties") or {}
        properties = {name: each if isinstance(each, dict) else {} for name, each in given.items()}
        required = [name for name in properties if name in (schema.get("required") or ())]
        return {**schema, "type": "object", "properties": properties, "required": required}

    def check(self, caller: Caller, arguments: Mapping[str, Any]) -> dict[str, Any]:
        if missing := [name for name in self.tool_schema()["required"] if name not in arguments]:
            raise UsageError(f"`{self.name}` needs the argument {missing[0]!r}.")
        return dict(arguments)

    async def function(self, context: ToolContext, /, **checked: object) -> str:
        call = f"{self.name} {json.dumps(checked, ensure_ascii=False)}"
        if self.level > RiskLevel.LOW:
            secret_guard.refuse_placeholders(context, call)
        await context.consent.require(Act(f"use {call}", self.level, kind=f"the tool {self.name}"))
        if self.level > RiskLevel.LOW:
            await context.conversation.note_irreversible(call)
        source, tool = self.declared["source"], self.declared["own_name"]
        request = operations.ToolCallRequest(setup=self.setup, source=source, tool=tool, arguments=checked)
        seconds = context.settings.command_seconds
        with trio.move_on_after(seconds):
            result = replace_surrogates(await self.worker.run(operations.CALL_TOOL, request))
            return quoted(self.name, redact_keys(result, context.own_secrets), "contents")
        raise ZerotuiError(f"It was stopped after {seconds:g} s (command_seconds).")


async def _close(worker: Worker) -> None:
    with trio.move_on_after(_CLOSE_SECONDS), suppress(ZerotuiError):
        if worker.pid:
            await worker.run(operations.SHUT_DOWN, {})
    worker.rest()


@dataclass(eq=False)
class Extensions:
    """These are one conversation's Python tools and MCP servers. With none set up, no process starts."""

    _taken: Sequence[str]  # the names of the built-in tools
    _config: Config
    _paths: Paths
    _supervisor: Supervisor
    _tool_processes: ToolProcesses
    tools: list[ExtensionTool] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    _workers: list[Worker] = field(default_factory=list)
    _wanted: object = None

    def close(self) -> None:
        for worker in self._workers:
            self._supervisor.start("closing tools", partial(_close, worker), restart=False)
        self._workers = []
        self._wanted = None

    async def load(self, conversation: Conversation, environment: Mapping[str, str]) -> None:
        """Load the tools, unless what is set up is as it was the last time."""
        root = conversation.root
        project = conversation.project
        servers = self._config.of(McpSettings).mcp
        wanted = root, project.tool_folders, project.plugin_config, servers, project.is_trusted
        if wanted == self._wanted:
            return
        self.close()
        self.tools = []
        self.problems = []
        variables = {name: value for name, value in environment.items() if name != "LLM_API_KEY"}
        if project.tool_folders:
            setup = ExtensionSetup(
                root=root, environment=variables, folders=project.tool_folders, config=project.plugin_config
            )
            await self._list("plugins", "zerotui.features.assistant.tools.python_tool_worker", setup)
        if servers:
            described = await trio.to_thread.run_sync(self._servers, environment)
            folder = root if project.is_trusted else await trio.to_thread.run_sync(self._neutral_folder)
            setup = ExtensionSetup(root=folder, environment=variables, servers=described)
            before = len(self.problems)
            await self._list("MCP servers", "zerotui.features.assistant.tools.mcp_worker", setup)
            if not project.is_trusted and len(self.problems) > before:
                self.problems.append("MCP servers start outside this folder until you run `zerotui trust`.")
        self._wanted = wanted

    def _neutral_folder(self) -> str:
        """Return an empty folder to start in. `npx` and `python -m` run what they find where they start."""
        folder = self._paths.state_folder / "mcp"
        with suppress(OSError):  # each server's failure is then told
            folder.mkdir(mode=0o700, exist_ok=True)
        return str(folder)

    def _servers(self, environment: Mapping[str, str]) -> dict[str, operations.McpServerSetup]:
        described = {}
        for name, server in self._config.of(McpSettings).mcp.items():
            url = server.command[0] if re.match("https?://", server.command[0]) else ""
            try:
                key = api_keys.key_for(self._paths.keys, urlsplit(url).netloc) if url else ""
            except (ZerotuiError, ValueError) as error:
                self.problems.append(f"The MCP server {name} is left out: {error}")
                continue
            added = {variable: expand(value, environment.get) for variable, value in server.env.items()}
            described[name] = operations.McpServerSetup(
                command=server.command, url=url, key=key, env=added, risk=server.risk
            )
        return described

    async def _list(self, what: str, module: str, setup: ExtensionSetup) -> None:
        worker = Worker(what, module, self._supervisor, lambda: _IDLE_SECONDS)
        self._tool_processes.workers.add(worker)
        self._workers.append(worker)
        listed = ToolListing(tools=[], problems=[f"The {what} took more than {_LOAD_SECONDS} s to load."])
        try:
            with trio.move_on_after(_LOAD_SECONDS):
                listed = await worker.run(operations.LIST_TOOLS, setup)
        except ZerotuiError as error:
            listed["problems"] = [str(error)]
        self.problems += map(one_line, listed["problems"])
        for each in listed["tools"]:
            source = each["source"]
            name = each["name"] = re.sub(r"[^\w-]", "_", each["name"], flags=re.ASCII)[:_MAX_NAME]
            about = each["about"] = each["about"][:_MAX_HELP]
            if name in (*self._taken, *(tool.name for tool in self.tools)):
                self.problems.append(f"{name} of {source} is left out, since that name is taken. Rename it.")
            elif len(self.tools) == MAX_TOOLS:
                self.problems.append(f"Some tools of {source} are left out, since {MAX_TOOLS} is the limit.")
                break
            else:
                level = RiskLevel[each["risk"].upper()]
                self.tools.append(ExtensionTool(name, about, level, each, worker, setup))
