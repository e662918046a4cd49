"""This module loads the profiles in force: the built-in ones, with the user's files laid over them."""

import logging
import tomllib
from functools import cache
from pathlib import Path

import pydantic
import trio

from zerotui.agents import cli_folders, profile_safety
from zerotui.agents.profile import (
    BackgroundRule,
    BoxRule,
    ConfigPart,
    LimitRule,
    Profile,
    ResumeRule,
    StateRule,
    TranscriptRule,
)
from zerotui.agents.profile_safety import ProfileTable
from zerotui.config.config_file import line_of
from zerotui.config.held_edits import Edit, HeldEdits
from zerotui.errors import UsageError, ZerotuiError
from zerotui.platform.user_files import parse_toml, read_text
from zerotui.text.strings import suggestion

log = logging.getLogger(__name__)

GENERIC = "generic"
_MODELS: dict[str, type[pydantic.BaseModel]] = {
    "background": BackgroundRule,
    "box": BoxRule,
    "limit": LimitRule,
    "rules": StateRule,
    "config": ConfigPart,
    "resume": ResumeRule,
    "transcript": TranscriptRule,
}


@cache
def _built_in() -> dict[str, ProfileTable]:
    files = cli_folders.files_called("profile.toml")
    tables = {name: tomllib.loads(file.read_text("utf-8")) for name, file in files.items()}
    return {name: tables[GENERIC] | table for name, table in tables.items()}


@cache
def _built_in_profiles() -> dict[str, Profile]:
    return {name: Profile.model_validate({**table, "name": name}) for name, table in _built_in().items()}


def load_profiles(folder: Path) -> tuple[dict[str, Profile], list[str]]:
    """Return the profiles and what is wrong. A wrong file is left out, and the built-in one stays."""
    _, profiles, problems = _read_folder(folder)
    return _built_in_profiles() | profiles, problems


def _read_folder(folder: Path) -> tuple[dict[str, ProfileTable | None], dict[str, Profile], list[str]]:
    """Return each file's table, or None if it is wrong, the profiles that they make, and what is wrong."""
    tables: dict[str, ProfileTable | None] = {}
    profiles, problems = {}, []
    for path in sorted(folder.glob("*.[tT][oO][mM][lL]")):
        name = path.stem.lower()
        try:
            text = read_text(path)
            own = parse_toml(text, path, keep_case=("env", "hooks", "add"))
            own = {key.replace("-", "_"): value for key, value in own.items()}
            profiles[name] = _from_table(own, path, text)
            tables[name] = own
        except ZerotuiError as error:
            tables[name] = None
            problems.append(str(error))
    return tables, profiles, problems


def _from_table(own: ProfileTable, path: Path, text: str = "") -> Profile:
    name = path.stem.lower()
    own = dict(own)
    base = str(own.pop("extends", name if name in _built_in() else GENERIC)).lower()
    if base not in _built_in():
        raise UsageError(f"{path}: extends: {base!r} is not built in. {suggestion(base, _built_in())}")
    inherited = _built_in()[base]
    table = inherited | own | {"name": name}
    # A built-in command cannot be deleted.
    table["command"] = table.get("command") or inherited.get("command", [])
    if base != name:  # or it would claim the processes and reports of the profile that it extends
        table |= {key: own.get(key, []) for key in ("processes", "apps")}
    for part in ("background", "box", "limit", "resume"):
        if isinstance(own.get(part), dict):
            table[part] = inherited.get(part, {}) | own[part]
    if isinstance(own.get("rules"), list):
        table["rules"] = own["rules"] + inherited["rules"]
    try:
        return Profile.model_validate(table)
    except pydantic.ValidationError as invalid:
        error = invalid.errors()[0]
        place = [part for part in error["loc"] if isinstance(part, str)]
        complaint = error["msg"].removeprefix("Value error, ").rstrip(".") + "."
        if error["type"] == "extra_forbidden":
            known = (_MODELS[place[0]] if len(place) > 1 else Profile).model_fields
            complaint = f"not a key of a profile. {suggestion(place[-1], known) or 'See docs/profiles.md.'}"
        raise UsageError(f"{path}{line_of(text, place)}: {'.'.join(place)}: {complaint}") from None


class Profiles:
    """This service holds the profiles in force, and finds one by name, program or reported app."""

    def __init__(self, folder: Path, holds: HeldEdits | None = None) -> None:
        self.by_name: dict[str, Profile] = {}
        self.problems: list[str] = []
        self._folder = folder
        self._holds = holds or HeldEdits()
        self._files = trio.Lock()

    async def reload(self) -> None:
        async with self._files:
            before = self.problems
            self.by_name, self.problems, tables, held = await trio.to_thread.run_sync(self._read)
            self._holds.note_launch_keys(profile_safety.launch_keys_of(tables))
            self._holds.note_edits("profiles", held)
        if self.problems != before:
            for problem in self.problems:
                log.warning("%s", problem)

    def _read(self) -> tuple[dict[str, Profile], list[str], dict[str, ProfileTable], list[Edit]]:
        found, profiles, problems = _read_folder(self._folder)
        tables, held = profile_safety.tables_in_force(found, self._holds.launch_keys, self._holds.stops)
        for name, table in tables.items():
            if table != found.get(name):
                profiles.pop(name, None)
                try:
                    profiles[name] = _from_table(table, self._folder / f"{name}.toml")
                except ZerotuiError as error:
                    problems.append(str(error))
        return _built_in_profiles() | profiles, problems, tables, held

    @property
    def generic(self) -> Profile:
        return self.by_name[GENERIC]

    def named(self, name: str) -> Profile:
        if (name := name.lower()) not in self.by_name:
            raise UsageError(f"No profile is called {name!r}. {suggestion(name, self.by_name)}")
        return self.by_name[name]

    def of_program(self, program: str) -> Profile | None:
        return next((each for each in self.by_name.values() if program in each.processes), None)

    def of_app(self, app: str) -> Profile | None:
        return next((each for each in self.by_name.values() if app in (each.name, *each.apps)), None)
