"""These functions work out the settings that give an agent zerotui's hooks and MCP server."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from zerotui.agents.profile import ConfigPart, Profile
from zerotui.platform import shells


def addition(profile: Profile, part: ConfigPart, zerotui: Path) -> dict[str, Any]:
    """Return what one part of a profile adds to the CLI's settings."""
    entry = {"hooks": [{"type": "command", "command": f"{shells.for_any_shell(str(zerotui))} hook"}]}
    hooks = {"hooks": {event: [entry] for event in profile.hooks}} if part.hooks else {}
    return {**hooks, **fill_placeholders(part.add, zerotui)}


def fill_placeholders(value: Any, zerotui: Path) -> Any:
    """Put the path of zerotui in place of its placeholders, at any depth."""
    if isinstance(value, dict):
        return {key: fill_placeholders(item, zerotui) for key, item in value.items()}
    if isinstance(value, list):
        return [fill_placeholders(item, zerotui) for item in value]
    if isinstance(value, str):
        return value.replace("{zerotui_json}", json.dumps(str(zerotui))).replace("{zerotui}", str(zerotui))
    return value


def launch_flags_and_variables(
    profile: Profile, zerotui: Path, environment: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Return the flags and variables for one launch. A variable that the user has set is left alone."""
    flags, variables = [], {}
    for part in profile.config:
        added = addition(profile, part, zerotui)
        if part.flag:
            flags.append(f"{part.flag}={json.dumps(added)}")  # with =, it cannot swallow the next word
        elif part.override_flag:
            flags += [word for setting in _dotted(added) for word in (part.override_flag, setting)]
        elif part.variable and part.variable not in environment:
            variables[part.variable] = json.dumps(added)
    return flags, variables


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={json.dumps(value, ensure_ascii=False)}"  # the same in TOML
