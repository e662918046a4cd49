"""These functions give an agent zerotui's settings for one launch, beside those that the user gives it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zerotui.agents import cli_folders
from zerotui.agents.cli_config import launch_files
from zerotui.agents.cli_config.command_words import before_dashes, values_of
from zerotui.agents.cli_config.hook_and_mcp_entries import addition
from zerotui.agents.cli_config.text_edits import Addition, JsonFormat, value_at
from zerotui.agents.profile import ConfigPart, Profile
from zerotui.errors import ZerotuiError
from zerotui.platform.paths import Paths
from zerotui.platform.user_files import read_text
from zerotui.text import json_edit

Settings = dict[str, Any]  # in the shape of the CLI's own

_MAX_BYTES = 2 << 20


@dataclass(frozen=True)
class Launch:
    """A launch is the start of one agent: its words, its folder and its pane's environment."""

    words: Sequence[str]
    folder: str
    environment: Mapping[str, str]
    paths: Paths

    def write_file(self, name: str, settings: Settings) -> Path:
        """Write a file that only the user can read, and that lasts as long as the agent."""
        return launch_files.write(self.paths.launch_files, self.environment["ZEROTUI_PANE"], name, settings)


def variables_for(profile: Profile, zerotui: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables to set. What the user has in one stays."""
    variables = {}
    for part in profile.config:
        if part.variable:
            own = environment.get(part.variable, "")
            with suppress(ValueError, RecursionError):  # it goes as it is, for the CLI to judge
                variables[part.variable] = _text_with(own, addition(profile, part, zerotui), zerotui)
    return variables


def _text_with(text: str, added: Addition, zerotui: Path) -> str:
    """Add to JSON as text, since the CLI may fill in placeholders of its own before it parses."""
    json_format = JsonFormat()
    for path, _ in json_edit.leaves(added):
        # One that was inherited from another pane may name another home's server.
        if zerotui.name in json.dumps(value_at(json_format.data(text), path)):
            text = json_edit.without_entry(text, path)
    while edit := json_format.next_edit(text, added):
        offset, inserted = edit
        text = text[:offset] + inserted + text[offset:]
    return text


def add_flags(
    profile: Profile, paths: Paths, argv: list[str], folder: str, environment: Mapping[str, str]
) -> list[str]:
    """Return the command with the flags that carry zerotui's settings."""
    program, *words = argv
    for part in reversed(profile.config):
        added = addition(profile, part, paths.connector)
        if part.flag and part.merge:
            words = _with_merged_flag(part, added, Launch(words, folder, environment, paths))
        elif part.flag:
            words.insert(0, f"{part.flag}={json.dumps(added)}")  # with =, it cannot swallow the next word
        elif part.override_flag:
            place = _after_whole_tables(words, added)
            words[place:place] = [word for each in _dotted(added) for word in (part.override_flag, each)]
    return [program, *words]


def _with_merged_flag(part: ConfigPart, added: Addition, launch: Launch) -> list[str]:
    """Put one flag with both sets of settings in place of the user's last, which is the one that counts."""
    cli = cli_folders.module_of(part.merge, "settings_flag")
    value, place = [("{}", slice(0, 0)), *values_of(part.flag, launch.words)][-1]
    is_inline = value.lstrip().startswith("{")
    if is_inline:
        source = f"The JSON after {part.flag}"
        own = parse_settings(value, source)
    else:
        file = Path(launch.folder, value)
        source = str(file)
        own = cli.with_absolute_paths(read_settings(file), file.resolve().parent)
    settings = _joined(own, added, source) | cli.settings_for_launch(own, launch)
    value = json.dumps(settings) if is_inline else str(launch.write_file("settings", settings))
    words = list(launch.words)
    words[place] = [f"{part.flag}={value}"]
    return words


def read_settings(file: Path) -> Settings:
    return parse_settings(read_text(file, _MAX_BYTES), str(file))


def parse_settings(text: str, source: str) -> Settings:
    """Parse a JSON object. An error never quotes the text, which may hold a key."""
    try:
        settings = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise ZerotuiError(f"{source} is not valid JSON: {error}. Correct it and try again.") from None
    if not isinstance(settings, dict):
        raise ZerotuiError(f"{source} does not hold settings. Write them as a JSON object.")
    return settings


def _joined(own: Settings, added: Addition, source: str) -> Settings:
    """Join tables and lists at every depth. Of two plain values, the user's stays."""
    joined = dict(own)
    for key, value in added.items():
        present = own.get(key)
        if present is None:
            joined[key] = value
        elif isinstance(value, dict) and isinstance(present, dict):
            joined[key] = _joined(present, value, source)
        elif isinstance(value, list) and isinstance(present, list):
            joined[key] = present + [item for item in value if item not in present]
        elif isinstance(value, dict | list):
            kind = "an object" if isinstance(value, dict) else "a list"
            raise ZerotuiError(f"{source} has a wrong {key!r}. Make it {kind} and try again.")
    return joined


def _after_whole_tables(words: Sequence[str], added: Addition) -> int:
    """Find the place for our overrides. One that sets a whole table would replace ours if it came later."""
    sets_table = re.compile(rf"(-[\w-]+=?)?({'|'.join(map(re.escape, added))}) *=").match
    return max((place + 1 for place, word in enumerate(before_dashes(words)) if sets_table(word)), default=0)


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={json.dumps(value, ensure_ascii=False)}"  # the same in TOML
