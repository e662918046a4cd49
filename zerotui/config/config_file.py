"""This module reads and changes ``config.toml``."""

import logging
import re
import time
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, get_args

import pydantic
import trio

from zerotui.config.held_edits import Edit, HeldEdits
from zerotui.config.loosening_guard import closed, despite_mistakes, restrain
from zerotui.config.settings import S, Settings, all_settings
from zerotui.config.themes import AUTO, theme_files
from zerotui.errors import UsageError, ZerotuiError
from zerotui.platform.paths import Paths
from zerotui.platform.user_files import (
    encoding_of,
    parse_toml,
    plain_toml,
    read_bytes,
    read_text,
    replace_file,
    write_whole,
)
from zerotui.protocol.events import Event
from zerotui.runtime.bus import Bus
from zerotui.text.strings import is_unicode, suggestion

log = logging.getLogger(__name__)

_SAVE_SECONDS = 0.3
_KEY_TABLES = ("keys", "direct_keys")


class SettingsChanged(Event):
    """This event tells that the settings, or a theme, may have changed."""


def parse(text: str, path: Path, before: Settings | None = None) -> tuple[Settings, list[str]]:
    """Return the settings and what is wrong with them. A wrong entry is left out, and loosens nothing.

    ``before`` are the settings in force, if any are known.
    """
    data = {key.replace("-", "_"): value for key, value in parse_toml(text, path).items()}
    problems: list[str] = []
    wrong_names: list[str] = []
    while True:
        try:
            settings = all_settings().model_validate(data)
        except pydantic.ValidationError as invalid:
            place, complaint = _first_complaint(invalid)
        else:
            if (clash := next(_clashes(settings, data, path), None)) is None:
                return (despite_mistakes(settings, before, wrong_names) if problems else settings), problems
            place, complaint = clash
        problems.append(f"{path}{line_of(text, place)}: {'.'.join(place)}: {complaint}")
        table = data[place[0]] if len(place) > 1 else data
        wrong = place[min(len(place), 2) - 1].replace("_", "-")
        left_out = table.pop(next(key for key in table if key.replace("_", "-") == wrong))
        is_a_record = len(place) > 1 and isinstance(left_out, dict)  # named by the person, as in [mcp.memory]
        wrong_names += [*(place[2:] if is_a_record else place), *_names_in(left_out)]


def _names_in(value: object) -> Iterator[str]:
    """Yield every key inside a value. An entry written below a table's heading belongs to that table."""
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield name
        yield from _names_in(inner)


def _entry_model(table: str) -> Any:
    """Return the type of a table's entries. For any other setting it is nothing of use."""
    field = all_settings().model_fields.get(table)
    return next(reversed(get_args(field and field.annotation)), None)


def _first_complaint(invalid: pydantic.ValidationError) -> tuple[list[str], str]:
    error = invalid.errors()[0]
    place = [
        part for n, part in enumerate(error["loc"]) if isinstance(part, str) and (n, part) != (2, "[key]")
    ]
    if error["type"] == "extra_forbidden":
        known = (_entry_model(place[0]) if len(place) > 1 else all_settings()).model_fields
        return place, f"not a setting. {suggestion(place[-1], known) or 'See `zerotui config show`.'}"
    if error["type"] == "missing":
        needed = (name for name, field in _entry_model(place[0]).model_fields.items() if field.is_required())
        return place, f"Field required. Give the entry whole, as in {{ {' = …, '.join(needed)} = … }}."
    complaint = error["msg"].removeprefix("Value error, ").rstrip(". ")
    return place, complaint if complaint.endswith("?") else complaint + "."


def _clashes(settings: Settings, data: dict[str, Any], path: Path) -> Iterator[tuple[list[str], str]]:
    """Yield what is wrong although each entry has passed its own check."""
    for name, value in data.items():
        if isinstance(value, bool) and type(getattr(settings, name)) in (int, float):  # false would be 0
            yield [name], "Input should be a number."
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


class _Reading(NamedTuple):
    settings: Settings
    problems: list[str]
    held: list[Edit]


class Config:
    """This service holds the settings in force. A copy in ``spare`` tells the next server what they were."""

    def __init__(self, path: Path, bus: Bus, spare: Path | None = None) -> None:
        self.path = path
        self.settings = all_settings()()
        self.holds = HeldEdits(spare.with_name("held-edits.json") if spare else None)
        self._spare = spare
        self._saved: bytes | None = None  # the settings in force as the spare has them, once any are known
        if spare:
            with suppress(OSError, ValueError):
                saved = spare.read_bytes()
                self.settings, self._saved = all_settings().model_validate_json(saved), saved
        self.problems: list[str] = []
        self._bus = bus
        self._was_blank = False
        self._file = trio.Lock()  # held until a reading is applied, so that an older one never wins

    def of(self, section: type[S]) -> S:
        """Return the settings in force as one feature's section types them."""
        return self.settings.of(section)

    async def reload(self) -> None:
        """Read the file again. If it cannot be read at all, the present settings stay."""
        async with self._file:
            self._apply(await trio.to_thread.run_sync(self._read))

    async def change(self, name: str, spelling: str | None) -> None:
        """Change one entry for a person, or with None remove it. The file keeps its comments."""
        async with self._file:
            self._apply(await trio.to_thread.run_sync(self._write, name, spelling))

    def _text(self) -> str:
        text = self._text_now()
        # An editor empties or moves the file before it writes, and no limit may lapse meanwhile.
        if not text and not self._was_blank and self.settings != all_settings()():
            time.sleep(_SAVE_SECONDS)
            text = self._text_now()
        self._was_blank = not text
        return text

    def _text_now(self) -> str:
        return read_text(self.path) if self.path.exists() else ""

    def read(self) -> tuple[Settings, list[str]]:
        """Return what a reload would put in force, and what is wrong with the file."""
        return self._read()[:2]

    def _read(self) -> _Reading:
        is_known = self._saved is not None
        try:
            wanted, problems = parse(self._text(), self.path, self.settings if is_known else None)
        except ZerotuiError as error:
            return _Reading(
                self.settings if is_known else closed(), [str(error)], self.holds.edits("settings")
            )
        settings, held = restrain(self.settings, wanted, self.holds.stops)
        return _Reading(settings, problems, held)

    def _write(self, name: str, spelling: str | None) -> _Reading:
        from zerotui.text import toml_edit  # tomlkit is slow to load, and seldom needed

        if not is_unicode(name + (spelling or "")):
            raise UsageError("A setting must be UTF-8 text.")
        before = self._text()
        known = [problem.partition(": ")[2] for problem in parse(before, self.path)[1]]
        plain = plain_toml(before)
        parts = _as_spelled(toml_edit.parts_of(name), tomllib.loads(plain))
        value = None if spelling is None else _value(spelling, keep_text=_plain(parts[0]) in _KEY_TABLES)
        text = toml_edit.with_entry(plain, parts, value)
        if text == plain and _plain(parts[0]) not in all_settings().model_fields:
            raise UsageError(
                f"{name!r} is not a setting. {suggestion(parts[0], all_settings().model_fields)}"
            )
        settings, problems = parse(text, self.path)
        for problem in (problem.partition(": ")[2] for problem in problems):
            if problem not in known or _plain(problem).startswith(_plain(".".join(parts)) + ":"):
                raise UsageError(problem)
        mark, encoding = encoding_of(read_bytes(self.path) if self.path.exists() else b"")
        replace_file(
            self.path, mark + (text.replace("\n", "\r\n") if "\r\n" in before else text).encode(encoding)
        )
        self._was_blank = not text
        # Only this entry is the person's. The rest of the file is judged as at any other reading.
        accepted = _with_entry_of(settings, self.settings, parts, is_removed=spelling is None)
        wanted, _ = parse(text, self.path, accepted)
        settings, held = restrain(accepted, wanted, self.holds.stops)
        return _Reading(settings, problems, held)

    def announce(self) -> None:
        self._bus.publish(SettingsChanged())

    def _apply(self, reading: _Reading) -> None:
        is_news = reading[:2] != (self.settings, self.problems)
        self.settings, self.problems = reading.settings, reading.problems
        self.holds.note_edits("settings", reading.held)
        if (saved := self.settings.model_dump_json(exclude_unset=True).encode()) != self._saved:
            self._saved = saved
            if self._spare:
                with suppress(OSError):
                    write_whole(self._spare, saved)
        if is_news:
            for problem in self.problems:
                log.warning("%s", problem)
            self.announce()


def _with_entry_of(source: Settings, settings: Settings, parts: list[str], *, is_removed: bool) -> Settings:
    """Copy one entry, however deep, from ``source``. If it cannot stand alone, nothing is copied."""
    path = [_plain(parts[0]), *map(str.lower, parts[1:2]), *map(_plain, parts[2:3]), *parts[3:]]
    if len(path) == 3:
        path[2] = getattr(_entry_model(path[0]), "other_spellings", {}).get(path[2], path[2])
    data = table = settings.model_dump(exclude_unset=True)
    given = source.model_dump(exclude_unset=True)
    for part in path[:-1]:
        table, given = table.setdefault(part, {}), given.get(part, {})
        if not (isinstance(table, dict) and isinstance(given, dict)):  # a part of a wrong entry has gone
            return settings
    if is_removed or path[-1] not in given:
        table.pop(path[-1], None)
    else:
        table[path[-1]] = given[path[-1]]
    if len(path) > 2 and not data[path[0]][path[1]]:  # a table goes with its last entry
        del data[path[0]][path[1]]
    try:
        return all_settings().model_validate(data)
    except pydantic.ValidationError:
        return settings


def read_settings(paths: Paths) -> Settings:
    """Read the settings for a command outside the server. It lets in nothing that the server would not."""
    return Config(paths.config, Bus(), paths.last_settings).read()[0]


def _plain(key: str) -> str:
    return key.lower().replace("-", "_")


def _as_spelled(parts: list[str], table: Any) -> list[str]:
    """Spell the parts of a name as the file has them.

    A name of the person's own keeps its dashes, and a variable's its case too.
    """
    spelled: list[str] = []
    for part in parts:
        is_ours = len(spelled) != 1 or _plain(parts[0]) in _KEY_TABLES
        form = str if len(spelled) > 2 else _plain if is_ours else str.lower
        table = table if isinstance(table, dict) else {}
        spelled.append(next((key for key in table if form(key) == form(part)), part))
        table = table.get(spelled[-1])
    return spelled


def _value(spelling: str, *, keep_text: bool) -> object:
    """Read numbers, booleans and lists as in TOML. Anything else is text that needs no quotes."""
    try:
        value = tomllib.loads(f"value = {spelling}")["value"]
    except (ValueError, RecursionError):
        return spelling
    return spelling if keep_text and not isinstance(value, list) else value
