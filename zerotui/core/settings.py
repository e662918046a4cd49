"""Reading and changing ``config.toml``."""

import logging
import re
import time
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic
import trio

from zerotui.core.bus import Bus, Event
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.option_types import Definition, Host, McpServer, Price
from zerotui.core.options import Settings
from zerotui.core.paths import Paths
from zerotui.core.text import is_unicode, suggestion
from zerotui.core.themes import AUTO, theme_files
from zerotui.core.userfiles import (
    encoding_of,
    parse_toml,
    plain_toml,
    read_bytes,
    read_text,
    replace_file,
    write_whole,
)

log = logging.getLogger(__name__)

# Their defaults could reveal or destroy history, spend money, or open the microphone.
_NEVER_BY_MISTAKE = (
    "save_history",
    "history_lines",
    "llm_daily_requests",
    "llm_daily_usd",
    "voice_muted",
    "plan_keep_days",
    "plan_quota_mb",
)
_SAVE_SECONDS = 0.3
_KEY_TABLES = ("keys", "direct_keys")
_RECORDS: dict[str, type[pydantic.BaseModel]] = {
    "cli": Definition,
    "prices": Price,
    "mcp": McpServer,
    "hosts": Host,
}


@dataclass(frozen=True)
class SettingsChanged(Event):
    pass


def parse(text: str, path: Path, before: Settings | None = None) -> tuple[Settings, list[str]]:
    """Return the settings and what is wrong with them. A wrong entry is left out; the rest apply."""
    data = {key.replace("-", "_"): value for key, value in parse_toml(text, path).items()}
    problems: list[str] = []
    while True:
        try:
            settings = Settings.model_validate(data)
        except pydantic.ValidationError as invalid:
            place, complaint = _first_complaint(invalid)
        else:
            if (clash := next(_clashes(settings, path), None)) is None:
                return settings, problems
            place, complaint = clash
        problems.append(f"{path}{line_of(text, place)}: {'.'.join(place)}: {complaint}")
        table = data[place[0]] if len(place) > 1 else data
        wrong = place[min(len(place), 2) - 1].replace("_", "-")
        del table[next(key for key in table if key.replace("_", "-") == wrong)]
        if before and place[0] in _NEVER_BY_MISTAKE:
            data[place[0]] = getattr(before, place[0])


def _first_complaint(invalid: pydantic.ValidationError) -> tuple[list[str], str]:
    error = invalid.errors()[0]
    place = [
        part for n, part in enumerate(error["loc"]) if isinstance(part, str) and (n, part) != (2, "[key]")
    ]
    if error["type"] == "extra_forbidden":
        known = (_RECORDS[place[0]] if len(place) > 1 else Settings).model_fields
        return place, f"not a setting. {suggestion(place[-1], known) or 'See `zerotui config show`.'}"
    if error["type"] == "missing" and place[0] in _RECORDS:
        needed = (name for name, field in _RECORDS[place[0]].model_fields.items() if field.is_required())
        return place, f"Field required. Give the entry whole, as in {{ {' = …, '.join(needed)} = … }}."
    complaint = error["msg"].removeprefix("Value error, ").rstrip(". ")
    return place, complaint if complaint.endswith("?") else complaint + "."


def _clashes(settings: Settings, path: Path) -> Iterator[tuple[list[str], str]]:
    """What is wrong only in the light of other entries and files."""
    themes = [AUTO, *(file.stem.lower() for file in theme_files(path.with_name("themes")))]
    if settings.theme.lower() not in themes:
        yield (
            ["theme"],
            f"no theme is called {settings.theme!r}. {suggestion(settings.theme.lower(), themes)}",
        )
    for table, bindings in (("keys", settings.keys), ("direct_keys", settings.direct_keys)):
        taken = {settings.prefix: "the prefix"}
        for action, keys in bindings.items():
            for key in keys:
                if taken.setdefault(key, action) != action:
                    yield [table, action], f"{key!r} is already the key of {taken[key]}. Choose another."


def line_of(text: str, place: list[str]) -> str:
    position = 0
    for name in place:
        pattern = "[-_]".join(map(re.escape, re.split("[-_]", name)))
        if found := re.compile(rf"^[^#\n]*?\b(?={pattern}\b)", re.I | re.M).search(text, position):
            position = found.start()
    return f", line {len(text[:position].splitlines()) + 1}"


class Config:
    """The settings in force. A copy in ``spare`` keeps them so for a server that starts on a broken file."""

    def __init__(self, path: Path, bus: Bus, spare: Path | None = None) -> None:
        self.path = path
        self.settings = Settings()
        self._spare = spare
        if spare:
            with suppress(OSError, ValueError):
                self.settings = Settings.model_validate_json(spare.read_bytes())
        self.problems: list[str] = []
        self._bus = bus
        self._file = trio.Lock()  # held until a reading is applied, so that an older one never wins

    async def reload(self) -> None:
        """If the file cannot be read at all, the present settings stay."""
        async with self._file:
            self._apply(*await trio.to_thread.run_sync(self.read))

    async def change(self, name: str, spelling: str | None) -> None:
        """Change one entry, or with None remove it, keeping the file's comments and order."""
        async with self._file:
            self._apply(*await trio.to_thread.run_sync(self._write, name, spelling))

    def _text(self) -> str:
        # An editor empties the file before it writes, and no limit may lapse meanwhile.
        with suppress(OSError):
            if not self.path.stat().st_size and self.settings != Settings():
                time.sleep(_SAVE_SECONDS)
        return read_text(self.path) if self.path.exists() else ""

    def read(self) -> tuple[Settings, list[str]]:
        try:
            return parse(self._text(), self.path, self.settings)
        except ZerotuiError as error:
            return self.settings, [str(error)]

    def _write(self, name: str, spelling: str | None) -> tuple[Settings, list[str]]:
        from zerotui.core import toml_edit  # tomlkit is slow to load, and seldom needed

        if not is_unicode(name + (spelling or "")):
            raise UsageError("A setting must be UTF-8 text.")
        before = self._text()
        known = [problem.partition(": ")[2] for problem in parse(before, self.path)[1]]
        plain = plain_toml(before)
        parts = _as_spelled(toml_edit.parts_of(name), tomllib.loads(plain))
        value = None if spelling is None else _value(spelling, keep_text=_plain(parts[0]) in _KEY_TABLES)
        text = toml_edit.with_entry(plain, parts, value)
        if text == plain and _plain(parts[0]) not in Settings.model_fields:
            raise UsageError(f"{name!r} is not a setting. {suggestion(parts[0], Settings.model_fields)}")
        settings, problems = parse(text, self.path)
        for problem in (problem.partition(": ")[2] for problem in problems):
            if problem not in known or _plain(problem).startswith(_plain(".".join(parts)) + ":"):
                raise UsageError(problem)
        mark, encoding = encoding_of(read_bytes(self.path) if self.path.exists() else b"")
        replace_file(
            self.path, mark + (text.replace("\n", "\r\n") if "\r\n" in before else text).encode(encoding)
        )
        return settings, problems

    def announce(self) -> None:
        self._bus.publish(SettingsChanged())

    def _apply(self, settings: Settings, problems: list[str]) -> None:
        if (settings, problems) != (self.settings, self.problems):
            if self._spare and settings != self.settings:
                with suppress(OSError):
                    write_whole(self._spare, settings.model_dump_json(exclude_defaults=True).encode())
            self.settings, self.problems = settings, problems
            for problem in problems:
                log.warning("%s", problem)
            self.announce()


def read_settings(paths: Paths) -> Settings:
    """For a command outside the server. While the file is broken, it goes by the server's last good ones."""
    return Config(paths.config, Bus(), paths.last_settings).read()[0]


def _plain(key: str) -> str:
    return key.lower().replace("-", "_")


def _as_spelled(parts: list[str], table: Any) -> list[str]:
    """As the file has them. A name of the person's own keeps its dashes, and a variable's its case too."""
    spelled: list[str] = []
    for part in parts:
        is_ours = len(spelled) != 1 or _plain(parts[0]) in _KEY_TABLES
        form = str if len(spelled) > 2 else _plain if is_ours else str.lower
        table = table if isinstance(table, dict) else {}
        spelled.append(next((key for key in table if form(key) == form(part)), part))
        table = table.get(spelled[-1])
    return spelled


def _value(spelling: str, *, keep_text: bool) -> object:
    """Numbers, booleans and lists as in TOML; anything else is text that needs no quotes."""
    try:
        value = tomllib.loads(f"value = {spelling}")["value"]
    except (ValueError, RecursionError):
        return spelling
    return spelling if keep_text and not isinstance(value, list) else value
