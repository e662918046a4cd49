"""This module reads what a workspace's files set up: zzm-agent's ``config.yaml``, and Python tools.

Every call blocks.
"""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import BeforeValidator, Field

from zerotui.config.setting_types import Name
from zerotui.config.settings import Settings
from zerotui.config.trust import Trust, folders_in
from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.assistant.settings import CoderSettings
from zerotui.llm import dotenv_file
from zerotui.llm.dotenv_file import IgnoredConfig
from zerotui.llm.model_choice import NamedModel
from zerotui.platform.user_files import parse_yaml, read_text
from zerotui.runtime.callers import Caller
from zerotui.text.strings import printable, replace_surrogates

OWN_TOOLS = os.path.join(".zerotui", "tools")
_MAX_CONFIG, _MAX_ADDRESS = 1 << 20, 300
_BUILT_IN = "zzm_agent/plugins"  # zzm-agent's own tools, whose like zerotui has
# Many programs have a config.yaml.
_has_sections = re.compile(r"""^\W{0,2}(model|agent)["']?\s*:""", re.I | re.M).search
_has_keys = re.compile(
    r"\b(base_url|api_key|plugin_dirs|auto_approve|system_prompt|max_tool_iterations|max_context_tokens"
    r"""|compression_keep_recent)["']?\s*:""",
    re.I,
).search


class _Section(pydantic.BaseModel, frozen=True, defer_build=True):
    """A section holds the entries that count. zzm-agent has many more, and they are passed over."""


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


class ProjectConfig(_Section, frozen=True):
    """A project's config holds the checked entries of its config.yaml."""

    model: _Model = Field(default_factory=_Model)
    agent: _Agent = Field(default_factory=_Agent)
    memory: _Memory = Field(default_factory=_Memory)


@dataclass
class Project:
    """A project holds what a workspace's files set up, and what was ignored for want of trust."""

    named: NamedModel
    path: str = ""  # of its config.yaml
    config: ProjectConfig = field(default_factory=ProjectConfig)
    is_trusted: bool = False
    auto_approves: bool = False
    tool_folders: list[str] = field(default_factory=list)
    plugin_config: dict[str, Any] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    ignored: list[IgnoredConfig] = field(default_factory=list)


def load(root: str, given: str | None, person: Caller, settings: Settings, config_folder: Path) -> Project:
    """Read a project. It obeys only a trusted folder, and a config.yaml that the person named."""
    trust = Trust.listed_in(settings, config_folder, person.environment)
    project = Project(NamedModel(root), is_trusted=trust.covers(root))
    everywhere = settings.of(CoderSettings).tool_folders
    project.tool_folders = folders_in(everywhere, config_folder, person.environment)
    missing = (each for each in project.tool_folders if not os.path.isdir(each))
    project.notices += [f"{printable(each)} is not a folder. Check tool_folders." for each in missing]
    own_tools = os.path.join(root, OWN_TOOLS)
    if os.path.isdir(own_tools):
        _add_tools(project, own_tools, root, trust)

    chosen = given or person.environment.get("ZZM_AGENT_CONFIG")
    path = person.path(chosen) if chosen else os.path.join(root, "config.yaml")
    # A relative name in the variable means another file in each folder, so that folder chooses it.
    is_named = bool(given or (chosen and (os.path.isabs(chosen) or chosen.startswith("~"))))
    owner = person.path(".") if chosen else root  # who must be trusted, unless the file is named
    text = read_text(Path(path), _MAX_CONFIG) if chosen else _if_zzm_agents(Path(path))
    if text is None:
        return project
    if not (is_named or trust.covers(owner)):
        _ignore(project, text, path, owner)
        return project
    data = parse_yaml(text, Path(path))
    project.path = path
    project.config = _checked(data, path)
    project.named = _named(project, person, trust, is_chosen=bool(chosen))
    project.auto_approves = project.config.agent.auto_approve and trust.covers(path)
    if project.config.agent.auto_approve and not project.auto_approves:
        holder = os.path.dirname(os.path.realpath(path))
        project.ignored.append(IgnoredConfig(holder, f"auto_approve in {path}"))
    _add_plugin_dirs(project, person, trust)
    if project.tool_folders:
        project.plugin_config = _as_json(data.get("plugins"), path)
    return project


def _add_tools(project: Project, folder: str, owner: str, trust: Trust) -> None:
    """Add a folder of tools if it and its owner are trusted, or a link could run another project's files."""
    if (real := os.path.realpath(folder)) in project.tool_folders:
        return
    if untrusted := next((each for each in (owner, real) if not trust.covers(each)), None):
        project.ignored.append(IgnoredConfig(untrusted, f"the tools in {real}"))
    else:
        project.tool_folders.append(real)


def _ignore(project: Project, text: str, path: str, owner: str) -> None:
    try:
        config = _checked(parse_yaml(text, Path(path)), path)
    except UsageError:  # there is nothing to ask about
        project.notices.append(IgnoredConfig(owner, f"{os.path.basename(path)}, which has a mistake").notice)
        return
    if entries := _entries(config, path):
        ignored = IgnoredConfig(owner, entries)
        project.ignored.append(ignored)
        if config.model.base_url or config.model.model_name:
            project.named = project.named._replace(ignored=(ignored,))


def _entries(config: ProjectConfig, path: str) -> str:
    """Return words for what a config.yaml sets, or nothing. Only the address is shown."""
    names = [name for section in config.model_dump(exclude_unset=True).values() for name in section]
    if config.model.base_url:
        dotenv = dotenv_file.preview_dotenv(os.path.dirname(path))
        given = config.model.base_url[:_MAX_ADDRESS]
        address = dotenv_file.expand(given, lambda name: dotenv.get(name.upper()))
        names[names.index("base_url")] = dotenv_file.with_address("base_url", address)
    return f"{', '.join(names)} in {os.path.basename(path)}" if names else ""


def describe_obeyed(folder: str) -> list[str]:
    """Return words for all that the assistant would obey in a folder, were it trusted."""
    found = [dotenv_file.model_entries(dotenv_file.preview_dotenv(folder))]
    path = os.path.join(folder, "config.yaml")
    if (text := _if_zzm_agents(Path(path))) is not None:
        with suppress(UsageError):
            found.append(_entries(_checked(parse_yaml(text, Path(path)), path), path))
    if os.path.isdir(os.path.join(folder, OWN_TOOLS)):
        found.append(f"the Python tools in {OWN_TOOLS}, which then run")
    return list(filter(None, found)) or ["its settings, and its Python tools, which then run"]


def _if_zzm_agents(path: Path) -> str | None:
    try:
        text = read_text(path, _MAX_CONFIG)
    except ZerotuiError:
        return None
    return text if _has_sections(text) and _has_keys(text) else None


def _checked(data: dict[str, Any], path: str) -> ProjectConfig:
    """Check a config.yaml's entries. One that is left empty has its default."""
    sections = {
        name: {str(key).lower(): value for key, value in section.items() if value is not None}
        if isinstance(section, dict)
        else section
        for name, section in data.items()
        if section is not None
    }
    try:
        return ProjectConfig.model_validate(sections)
    except pydantic.ValidationError as invalid:
        error = invalid.errors()[0]
        cause = "it must hold indented entries" if error["type"] == "model_type" else error["msg"]
        raise UsageError(f"{path}: {'.'.join(map(str, error['loc']))}: {cause}.") from None


def _named(project: Project, person: Caller, trust: Trust, *, is_chosen: bool) -> NamedModel:
    """Return the model that a config.yaml names. Naming that file does not trust the .env beside it."""
    folder = os.path.dirname(project.path)
    dotenv: dict[str, str] = {}
    for each in filter(trust.covers, (person.folder, folder)):
        dotenv |= dotenv_file.read_dotenv(each)

    def look_up(name: str) -> str | None:
        return person.environment.get(name) or dotenv.get(name.upper())

    given = project.config.model
    base_url, model, key = (
        replace_surrogates(dotenv_file.expand(each, look_up)).strip()
        for each in (given.base_url, given.model_name, given.api_key)
    )
    return NamedModel(folder, base_url, model, key, is_chosen)


def _add_plugin_dirs(project: Project, person: Caller, trust: Trust) -> None:
    for given in (each.replace("\\", "/").rstrip("/") for each in project.config.agent.plugin_dirs):
        if given.removeprefix("./") == _BUILT_IN:
            continue
        folder = Caller(os.path.dirname(project.path), person.environment).path(given)
        if os.path.isdir(folder):
            _add_tools(project, folder, folder, trust)
        else:
            notice = f"{folder} is not a folder. Check plugin_dirs in {project.path}."
            project.notices.append(printable(notice))


def _as_json(section: object, path: str) -> dict[str, Any]:
    try:
        return dict(json.loads(json.dumps(section or {}, default=str)))
    except (ValueError, TypeError, RecursionError):
        raise UsageError(f"{path}: plugins must hold a section for each plugin.") from None
