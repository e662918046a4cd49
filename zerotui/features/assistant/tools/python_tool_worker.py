"""This worker loads Python plugins and runs their tools."""

import asyncio
import hashlib
import importlib.util
import inspect
import json
import os
import sys
import traceback
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import docstring_parser
import pydantic

from zerotui import tools
from zerotui.errors import ZerotuiError
from zerotui.features.assistant.tools import operations
from zerotui.features.assistant.tools.operations import DeclaredTool, ExtensionSetup, ToolListing
from zerotui.platform.user_files import read_text
from zerotui.runtime import worker_main
from zerotui.runtime.worker_operations import Request, Result
from zerotui.text import json_edit
from zerotui.text.strings import abridge, replace_surrogates

_MAX_RESULT = 1 << 20
_Manifest = dict[str, Any]  # what a plugin.json holds


def _stand_in_for_zzm_agent() -> None:
    for name in ("zzm_agent", "zzm_agent.core"):
        sys.modules[name] = ModuleType(name)
    for name in ("zzm_agent.core.tool_registry", "zzm_agent.core.plugin"):
        sys.modules[name] = tools


def _import(path: Path) -> ModuleType:
    name = f"_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path, submodule_search_locations=[str(path.parent)])
    if not (spec and spec.loader):
        raise ZerotuiError(f"{path} is not a Python file")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    # Not from cached bytecode, which misses an edit made within the second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _described(error: BaseException, folder: Path | None = None) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if folder and frame.filename.startswith(str(folder))]
    words = str(error) if isinstance(error, ZerotuiError) else f"{type(error).__name__}: {error}"
    return words.rstrip(".") + (f" (line {own[-1].lineno})" if own else "")


class PythonPlugins:
    """This class loads the plugins once, and runs all their code in one thread."""

    def __init__(self) -> None:
        self._listing: ToolListing | None = None
        self._functions: dict[tuple[str, str], pydantic.TypeAdapter[Any]] = {}
        self._plugins: list[tools.BasePlugin] = []
        self._thread = ThreadPoolExecutor(1)  # always the same one, as SQLite wants

    def in_thread(self, job: Callable[[Request], Result], request: Request) -> Generator[None, None, Result]:
        """Run a job in the plugins' thread. Cancelling it ends the process."""
        try:
            return (yield from worker_main.wait_for_future(self._thread.submit(job, request)))
        except GeneratorExit:
            os._exit(0)  # nothing else stops a function

    def shut_down(self, request: object) -> None:
        for plugin in reversed(self._plugins):
            with suppress(Exception):
                plugin.shutdown()

    def list_tools(self, setup: ExtensionSetup) -> ToolListing:
        if self._listing is None:
            self._listing = self._load(setup)
        return self._listing

    def call_tool(self, request: operations.ToolCallRequest) -> str:
        self.list_tools(request["setup"])
        if (function := self._functions.get((request["source"], request["tool"]))) is None:
            raise ZerotuiError("That tool is gone. The user can run /reload.")
        try:
            result = function.validate_python(request["arguments"])
            result = asyncio.run(result) if inspect.iscoroutine(result) else result
            text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
        except (Exception, SystemExit) as error:
            raise ZerotuiError(replace_surrogates(abridge(_described(error), 2000))) from None
        return replace_surrogates(abridge(text, _MAX_RESULT))

    def _load(self, setup: ExtensionSetup) -> ToolListing:
        root = setup["root"]
        os.environ.clear()
        os.environ.update(setup["environment"], ZEROTUI_WORKSPACE=root, ZZM_AGENT_WORKSPACE_ROOT=root)
        os.chdir(root)
        sys.dont_write_bytecode = True
        sys.path += setup["folders"]
        _stand_in_for_zzm_agent()
        listing = ToolListing(tools=[], problems=[])
        for folder in map(Path, setup["folders"]):
            manifests = [folder / "plugin.json"] if (folder / "plugin.json").exists() else []
            found = manifests or sorted([*folder.glob("[!_.]*.py"), *folder.glob("[!_.]*/plugin.json")])
            for path in found:
                try:
                    listing["tools"] += self._load_one(path, setup["config"])
                except (Exception, SystemExit) as error:
                    cause = _described(error, folder)
                    listing["problems"].append(f"{path} is left out: {cause}. Mend it, and /reload.")
        return listing

    def _load_one(self, path: Path, config: Mapping[str, Any]) -> list[DeclaredTool]:
        registry = tools._registry
        manifest = {}
        entry = path
        registry._declared.clear()
        if path.suffix == ".json":
            given = json_edit.read(read_text(path), path.name).value
            if not isinstance(given, dict):
                raise ZerotuiError("it must be a JSON object")
            manifest = {name.lower(): value for name, value in given.items()}
            entry = (path.parent / (manifest.get("entry") or "__init__.py")).resolve()
            if not entry.is_relative_to(path.parent.resolve()):
                raise ZerotuiError("its entry must be inside its folder")
        module = _import(entry)
        name = str(manifest.get("name") or (path.parent.name if manifest else path.stem))
        plugin = module.get_plugin() if hasattr(module, "get_plugin") else getattr(module, "plugin", None)
        if isinstance(plugin, tools.BasePlugin):
            own_config = config.get(manifest.get("config_key") or name) or {}
            words = (str(manifest.get(key) or "") for key in ("version", "namespace", "group"))
            version, namespace, group = words
            risk = manifest.get("risk_level")
            plugin.initialize(
                tools.PluginContext(name, version, path.parent, own_config, manifest, namespace, group, risk)
            )
            self._plugins.append(plugin)
            plugin.register_tools(registry)
        return [self._declare(name, manifest, *each) for each in registry._declared]

    def _declare(
        self, source: str, manifest: _Manifest, function: Callable[..., Any], about: str, risk: str | None
    ) -> DeclaredTool:
        risk = str(risk or manifest.get("risk_level") or "low").lower()
        if risk not in ("low", "medium", "high"):
            raise ZerotuiError(f"the risk of {function.__name__} must be low, medium or high")
        adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(cast("Any", function))
        schema = adapter.json_schema()
        if schema.get("type") != "object":
            raise ZerotuiError(f"{function.__name__} must take all its arguments by name")
        text = inspect.getdoc(function) or ""
        # Under a heading on its first line, a docstring has lost the indent that marks the entries.
        if text.startswith("Args:"):
            text = "\n" + text.replace("\n", "\n    ")
        manual = docstring_parser.parse(text)
        meanings = {each.arg_name: each.description for each in manual.params if each.description}
        for name, member in schema["properties"].items():
            member.pop("title", None)
            member |= {"description": meanings[name]} if name in meanings else {}
        code = ""
        with suppress(OSError, TypeError):
            code = hashlib.sha256(inspect.getsource(function).encode()).hexdigest()
        self._functions[source, function.__name__] = adapter
        return {
            "name": "_".join(filter(None, (manifest.get("namespace"), function.__name__))),
            "own_name": function.__name__,
            "about": about or manual.short_description or "",
            "risk": risk,
            "source": source,
            "schema": schema,
            "code": code,
        }


if __name__ == "__main__":
    plugins = PythonPlugins()
    worker_main.serve(
        operations.LIST_TOOLS.streamed_by(lambda setup: plugins.in_thread(plugins.list_tools, setup)),
        operations.CALL_TOOL.streamed_by(lambda request: plugins.in_thread(plugins.call_tool, request)),
        operations.SHUT_DOWN.streamed_by(lambda request: plugins.in_thread(plugins.shut_down, request)),
    )
