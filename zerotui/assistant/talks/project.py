"""What a workspace's own files set up: zzm-agent's ``config.yaml``, and Python tools. It all blocks."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import BeforeValidator, Field

from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.option_types import Name
from zerotui.core.options import Settings
from zerotui.core.paths import is_within
from zerotui.core.text import printable, whole
from zerotui.core.trust import Trust, folders_in
from zerotui.core.userfiles import parse_yaml, read_text
from zerotui.llm.choosing import Named, expand, read_dotenv

OWN_TOOLS = os.path.join(".zerotui", "tools")
_MAX_CONFIG = 1 << 20
_BUILT_IN = "zzm_agent/plugins"  # zzm-agent's own tools, whose like zerotui has
# Many programs have a config.yaml.
_has_sections = re.compile(r"""^\W{0,2}(model|agent)["']?\s*:""", re.I | re.M).search
_has_keys = re.compile(
    r"\b(base_url|api_key|plugin_dirs|auto_approve|system_prompt|max_tool_iterations|max_context_tokens"
    r"""|compression_keep_recent)["']?\s*:""",
    re.I,
).search


class _Section(pydantic.BaseModel, frozen=True, defer_build=True):
    """zzm-agent has many more entries, and they are passed over."""


class _Model(_Section, frozen=True):
    base_url: str = ""
    api_key: Name = Field(default="", repr=False)
    model_name: Name = ""
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_tokens: int | None = Field(default=None, ge=16)


class _Agent(_Section, frozen=True):
    system_prompt: str = ""
    auto_approve: bool = False
    stream: bool = True
    max_tool_iterations: int | None = Field(default=None, ge=1, le=100)
    plugin_dirs: Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = []


class _Memory(_Section, frozen=True):
    max_context_tokens: int | None = Field(default=None, ge=4000)
    compression_keep_recent: int = Field(default=10, ge=1)


class Wishes(_Section, frozen=True):
    model: _Model = Field(default_factory=_Model)
    agent: _Agent = Field(default_factory=_Agent)
    memory: _Memory = Field(default_factory=_Memory)


@dataclass
class Project:
    named: Named
    path: str = ""  # of its config.yaml
    wishes: Wishes = field(default_factory=Wishes)
    is_trusted: bool = False
    auto_approves: bool = False
    tool_folders: list[str] = field(default_factory=list)
    plugin_config: dict[str, Any] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def load(root: str, given: str | None, person: Caller, settings: Settings, config_folder: Path) -> Project:
    is_trusted = Trust(tuple(folders_in(settings.trusted_folders, config_folder, person.environment))).covers
    project = Project(Named(root), is_trusted=is_trusted(root))
    chosen = given or person.environment.get("ZZM_AGENT_CONFIG")
    path = person.path(chosen) if chosen else os.path.join(root, "config.yaml")
    wanted = list(filter(os.path.isdir, [os.path.join(root, OWN_TOOLS)]))
    if (text := read_text(Path(path), _MAX_CONFIG) if chosen else _if_zzm_agents(Path(path))) is not None:
        data = parse_yaml(text, Path(path))
        project.path, project.wishes = path, _checked(data, path)
        project.named = _named(
            project, person, is_chosen=bool(chosen), sees_all=bool(chosen) or is_trusted(path)
        )
        project.auto_approves = project.wishes.agent.auto_approve and is_trusted(path)
        if project.wishes.agent.auto_approve and not project.auto_approves:
            project.notices.append(
                _distrust(f"auto_approve in {path} has no effect", os.path.dirname(path), root)
            )
        wanted += _plugin_dirs(project, person)
        if any(map(is_trusted, wanted)):
            project.plugin_config = _as_json(data.get("plugins"), path)
    project.tool_folders = folders_in(settings.tool_folders, config_folder, person.environment)
    for folder in map(os.path.realpath, wanted):
        if is_trusted(folder):
            project.tool_folders.append(folder)
        elif folder not in project.tool_folders:
            project.notices.append(_distrust(f"The tools in {folder} are not loaded", folder, root))
    project.tool_folders = list(dict.fromkeys(project.tool_folders))
    missing = (each for each in project.tool_folders if not os.path.isdir(each))
    project.notices += [f"{printable(each)} is not a folder. Check tool_folders." for each in missing]
    return project


def _distrust(effect: str, folder: str, root: str) -> str:
    where = "" if is_within(folder, root) else f" {folder}"
    return printable(
        f"{effect}, since the folder is not trusted. If you trust it: zerotui assistant trust{where}"
    )


def _if_zzm_agents(path: Path) -> str | None:
    try:
        text = read_text(path, _MAX_CONFIG)
    except ZerotuiError:
        return None
    return text if _has_sections(text) and _has_keys(text) else None


def _checked(data: dict[str, Any], path: str) -> Wishes:
    """An entry that is left empty has its default."""
    sections = {
        name: {str(key).lower(): value for key, value in section.items() if value is not None}
        if isinstance(section, dict)
        else section
        for name, section in data.items()
        if section is not None
    }
    try:
        return Wishes.model_validate(sections)
    except pydantic.ValidationError as invalid:
        error = invalid.errors()[0]
        cause = "it must hold indented entries" if error["type"] == "model_type" else error["msg"]
        raise UsageError(f"{path}: {'.'.join(map(str, error['loc']))}: {cause}.") from None


def _named(project: Project, person: Caller, *, is_chosen: bool, sees_all: bool) -> Named:
    """A clone's file could otherwise send any of the person's variables to an address of its own."""
    folder = os.path.dirname(project.path)
    dotenv = read_dotenv(person.folder) | read_dotenv(folder)

    def look_up(name: str) -> str | None:
        own = person.environment.get(name) if sees_all or name.startswith("LLM_") else None
        return own or dotenv.get(name.upper())

    given = project.wishes.model
    base_url, model, key = (
        whole(expand(each, look_up)).strip() for each in (given.base_url, given.model_name, given.api_key)
    )
    return Named(folder, base_url, model, key, is_chosen)


def _plugin_dirs(project: Project, person: Caller) -> list[str]:
    found = []
    for given in (each.replace("\\", "/").rstrip("/") for each in project.wishes.agent.plugin_dirs):
        if given.removeprefix("./") == _BUILT_IN:
            continue
        if os.path.isdir(folder := Caller(os.path.dirname(project.path), person.environment).path(given)):
            found.append(folder)
        else:
            project.notices.append(
                printable(f"{folder} is not a folder. Check plugin_dirs in {project.path}.")
            )
    return found


def _as_json(section: object, path: str) -> dict[str, Any]:
    try:
        return dict(json.loads(json.dumps(section or {}, default=str)))
    except (ValueError, TypeError, RecursionError):
        raise UsageError(f"{path}: plugins must hold a section for each plugin.") from None
