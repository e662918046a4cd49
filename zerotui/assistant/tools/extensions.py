"""The tools of Python plugins and MCP servers, as the server sees them. Their code runs in workers."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast
from urllib.parse import urlsplit

import trio

from zerotui.assistant.consent import Act, Level
from zerotui.assistant.office import Office
from zerotui.assistant.tools import secrecy
from zerotui.assistant.tools.bench import Bench
from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.redaction import redact_keys
from zerotui.core.text import one_line, quoted, whole
from zerotui.core.verbs import Risk
from zerotui.core.workers import Worker
from zerotui.llm import keys
from zerotui.llm.dotenv_file import expand

MAX_TOOLS = 100  # OpenAI takes 128 in all
_IDLE_SECONDS, _LOAD_SECONDS, _CLOSE_SECONDS = 1800, 60, 10
_MAX_NAME, _MAX_HELP = 64, 1000


@dataclass(frozen=True)
class _Host:
    worker: Worker
    setup: dict[str, Any]  # sent with each request, since the worker may have left meanwhile


@dataclass(frozen=True)
class ForeignTool:
    name: str
    help: str
    level: Level
    source: str
    schema: Mapping[str, Any]
    own_name: str  # where it comes from
    code: str = ""  # a digest, to tell when it has changed
    host: _Host | None = field(default=None, compare=False)

    @property
    def risk(self) -> Risk:
        return Risk.READS if self.level is Level.LOW else Risk.RUNS

    def tool_schema(self) -> dict[str, Any]:
        declared = self.schema.get("properties") or {}
        properties = {name: each if isinstance(each, dict) else {} for name, each in declared.items()}
        required = [name for name in properties if name in (self.schema.get("required") or ())]
        return {**self.schema, "type": "object", "properties": properties, "required": required}

    def check(self, caller: Caller, arguments: Mapping[str, Any]) -> dict[str, Any]:
        for name in (name for name in self.tool_schema()["required"] if name not in arguments):
            raise UsageError(f"`{self.name}` needs the argument {name!r}.")
        return dict(arguments)

    async def run(self, services: Mapping[type, object], checked: Mapping[str, Any]) -> str:
        bench = cast("Bench", services[Bench])
        call = f"{self.name} {json.dumps(checked, ensure_ascii=False)}"
        if self.level > Level.LOW:
            secrecy.refuse_placeholders(bench, call)
        await bench.consent.require(Act(f"use {call}", self.level, kind=f"the tool {self.name}"))
        if self.level > Level.LOW:
            await bench.conversation.note_irreversible(call)
        assert self.host
        seconds = bench.office.config.settings.command_seconds
        with trio.move_on_after(seconds):
            request = {
                "setup": self.host.setup,
                "source": self.source,
                "tool": self.own_name,
                "arguments": checked,
            }
            result = whole(await self.host.worker.call(request))
            return quoted(self.name, redact_keys(result, bench.own_secrets), "contents")
        raise ZerotuiError(f"It was stopped after {seconds:g} s (command_seconds).")


async def _close(worker: Worker) -> None:
    with trio.move_on_after(_CLOSE_SECONDS), suppress(ZerotuiError):
        if worker.pid:
            await worker.call({"is_last": True})
    worker.rest()


class Extensions:
    """Of one conversation. With none set up, no process starts."""

    def __init__(self, office: Office) -> None:
        self.tools: list[ForeignTool] = []
        self.problems: list[str] = []
        self._office = office
        self._hosts: list[_Host] = []
        self._wanted: object = None

    def close(self) -> None:
        for host in self._hosts:
            self._office.supervisor.start("closing tools", partial(_close, host.worker), restart=False)
        self._hosts, self._wanted = [], None

    async def load(
        self,
        root: str,
        folders: Sequence[str],
        plugin_config: Mapping[str, Any],
        environment: Mapping[str, str],
        taken: Sequence[str],
        *,
        is_trusted: bool,
    ) -> None:
        """Only at first, and when what is set up has changed."""
        servers = self._office.config.settings.mcp
        if (wanted := (root, folders, plugin_config, servers, is_trusted)) == self._wanted:
            return
        self.close()
        self.tools, self.problems = [], []
        common = {
            "root": root,
            "environment": {name: v for name, v in environment.items() if name != "LLM_API_KEY"},
        }
        if folders:
            await self._list(
                "plugins", "plugin_worker", {**common, "folders": folders, "config": plugin_config}, taken
            )
        if servers:
            described = await trio.to_thread.run_sync(self._servers, environment)
            folder = root if is_trusted else await trio.to_thread.run_sync(self._neutral_folder)
            setup = {**common, "root": folder, "servers": described}
            before = len(self.problems)
            await self._list("MCP servers", "mcp_worker", setup, taken)
            if not is_trusted and len(self.problems) > before:
                self.problems.append("MCP servers start outside this folder until you run `zerotui trust`.")
        self._wanted = wanted

    def _neutral_folder(self) -> str:
        """An empty folder to start in. `npx` and `python -m` run what they find where they start."""
        folder = self._office.mux.paths.state_folder / "mcp"
        with suppress(OSError):  # each server's failure is then told
            folder.mkdir(mode=0o700, exist_ok=True)
        return str(folder)

    def _servers(self, environment: Mapping[str, str]) -> dict[str, Any]:
        described = {}
        for name, server in self._office.config.settings.mcp.items():
            url = server.command[0] if re.match("https?://", server.command[0]) else ""
            try:
                key = keys.key_for(self._office.mux.paths.keys, urlsplit(url).netloc) if url else ""
            except (ZerotuiError, ValueError) as error:
                self.problems.append(f"The MCP server {name} is left out: {error}")
                continue
            added = {variable: expand(value, environment.get) for variable, value in server.env.items()}
            described[name] = {
                "command": server.command,
                "url": url,
                "key": key,
                "env": added,
                "risk": server.risk,
            }
        return described

    async def _list(self, what: str, module: str, setup: dict[str, Any], taken: Sequence[str]) -> None:
        worker = Worker(what, f"{__package__}.{module}", self._office.supervisor, lambda: _IDLE_SECONDS)
        self._office.delegates.workers.add(worker)
        self._hosts.append(host := _Host(worker, setup))
        listed = {"tools": [], "problems": [f"The {what} took more than {_LOAD_SECONDS} s to load."]}
        try:
            with trio.move_on_after(_LOAD_SECONDS):
                listed = await worker.call({"setup": setup})
        except ZerotuiError as error:
            listed["problems"] = [str(error)]
        self.problems += map(one_line, listed["problems"])
        entries: list[Any] = listed["tools"]
        for each in entries:
            name = re.sub(r"[^\w-]", "_", each["name"], flags=re.ASCII)[:_MAX_NAME]
            if name in (*taken, *(tool.name for tool in self.tools)):
                self.problems.append(
                    f"{name} of {each['source']} is left out, since that name is taken. Rename it."
                )
            elif len(self.tools) == MAX_TOOLS:
                self.problems.append(
                    f"Some tools of {each['source']} are left out, since {MAX_TOOLS} is the limit."
                )
                break
            else:
                about, level = each["about"][:_MAX_HELP], Level[each["risk"].upper()]
                self.tools.append(
                    ForeignTool(
                        name,
                        about,
                        level,
                        each["source"],
                        each["schema"],
                        each["own_name"],
                        each["code"],
                        host,
                    )
                )
