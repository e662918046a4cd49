"""These functions work out the settings that give an agent zerotui's hooks and MCP server."""

import json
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
