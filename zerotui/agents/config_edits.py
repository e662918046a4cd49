"""Putting an addition into the text of a CLI's settings, and taking it out again. No files here."""

import json
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from zerotui.core import jsonc
from zerotui.core.jsonc import Edit, leaves

Addition = dict[str, Any]
Piece = tuple[Sequence[str], Any]  # where it goes, and an entry or the items of a list


class ConflictError(ValueError):
    """The text already has something else where the addition would go."""


class Format(Protocol):
    def data(self, text: str) -> Any:
        """Raises ``ValueError`` if the text is malformed."""

    def next_edit(self, text: str, addition: Addition) -> Edit | None:
        """One insertion toward having the addition, or None once it is all there."""

    def remove(self, text: str, pieces: list[Piece], created: list[list[str]]) -> str:
        """``created`` are the containers that were not there before. They go too, if they are empty."""


def value_at(data: Any, path: Sequence[str]) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def missing(data: Any, addition: Addition) -> Iterator[Piece]:
    """The pieces that the data lacks. An entry of the same name counts, however it was edited."""
    for path, value in leaves(addition):
        present = value_at(data, path)
        if present is None:
            yield path, value
        elif type(present) is not type(value):
            raise ConflictError(f"its {'.'.join(path)} is not of the usual kind")
        elif isinstance(value, list) and (absent := [item for item in value if item not in present]):
            yield path, absent


class Json:
    def data(self, text: str) -> Any:
        return jsonc.parse(text).value if text.strip("\ufeff \t\r\n") else {}

    def next_edit(self, text: str, addition: Addition) -> Edit | None:
        if not text.strip("\ufeff \t\r\n"):
            return len(text), "{}\n"
        root = jsonc.parse(text)
        for path, value in missing(root.value, addition):
            if found := root.at(path):
                if not isinstance(found.value, list):
                    raise ConflictError(f"its {'.'.join(path)} is null")
                return jsonc.appending(text, found, None, value[0])
            parent = root.at(path[:-1])
            key, value = (path[-1], value) if parent else (path[0], {path[-1]: value})
            if not isinstance((parent or root).value, dict):
                raise ConflictError(f"{'.'.join(path[:-1]) or 'it'} is not an object")
            return jsonc.appending(text, parent or root, key, value)
        return None

    def remove(self, text: str, pieces: list[Piece], created: list[list[str]]) -> str:
        for path, value in pieces:
            for item in value if isinstance(value, list) else ():
                while isinstance(present := value_at(self.data(text), path), list) and item in present:
                    text = jsonc.without(text, (*path, present.index(item)))
            if not isinstance(value, list) and value_at(self.data(text), path) is not None:
                text = jsonc.without(text, path)
        for container in sorted(created, key=len, reverse=True):
            if value_at(self.data(text), container) in ({}, []):
                text = jsonc.without(text, container)
        return text


class Toml:
    """Additions are whole tables, which go at the end."""

    def data(self, text: str) -> Any:
        return tomllib.loads(text.removeprefix("\ufeff"))

    def next_edit(self, text: str, addition: Addition) -> Edit | None:
        newline = "\r\n" if "\r\n" in text else "\n"
        for path, table in missing(self.data(text), addition):
            entries = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items())
            gap = [""] * (0 if not text else 1 if text.endswith("\n") else 2)
            block = newline.join([*gap, f"[{'.'.join(path)}]", *entries, ""])
            try:
                self.data(text + block)
            except tomllib.TOMLDecodeError:
                raise ConflictError(f"its {path[0]} is an inline table") from None
            return len(text), block
        return None

    def remove(self, text: str, pieces: list[Piece], created: list[list[str]]) -> str:
        import tomlkit  # slow to load, and seldom needed

        mark = "\ufeff" * text.startswith("\ufeff")
        document = tomlkit.parse(text.removeprefix(mark))
        for path, _ in pieces:
            if value_at(document, path) is not None:
                del value_at(document, path[:-1])[path[-1]]
        return mark + tomlkit.dumps(document)
