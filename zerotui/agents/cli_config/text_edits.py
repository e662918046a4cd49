"""These classes put an addition into the text of a CLI's settings and take it out. They touch no file.

They raise ``ValueError`` if the text is malformed, or has something else where the addition would go.
"""

import json
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

from zerotui.text import json_edit
from zerotui.text.json_edit import Edit, leaves

Addition = dict[str, Any]  # in the shape of the CLI's own settings, which its profile gives
Piece = tuple[Sequence[str], Any]  # where it goes, and an entry or the items of a list


def value_at(data: Any, path: Sequence[str]) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def missing(data: Any, addition: Addition) -> Iterator[Piece]:
    """Yield the pieces that the data lacks. An entry of the same name counts, however it was edited."""
    for path, value in leaves(addition):
        present = value_at(data, path)
        if present is None:
            yield path, value
        elif type(present) is not type(value):
            raise ValueError(f"its {'.'.join(path)} is not of the usual kind")
        elif isinstance(value, list) and (absent := [item for item in value if item not in present]):
            yield path, absent


class JsonFormat:
    """This format edits JSON with comments in place, and leaves the rest of the text as it is."""

    def data(self, text: str) -> Any:
        return json_edit.parse(text).value if text.strip("\ufeff \t\r\n") else {}

    def next_edit(self, text: str, addition: Addition) -> Edit | None:
        """Return one insertion toward having the addition, or None once it is all there."""
        if not text.strip("\ufeff \t\r\n"):
            return len(text), "{}\n"
        root = json_edit.parse(text)
        for path, value in missing(root.value, addition):
            if found := root.at(path):
                if not isinstance(found.value, list):
                    raise ValueError(f"its {'.'.join(path)} is null")
                return json_edit.append_edit(text, found, None, value[0])
            parent = root.at(path[:-1])
            key, value = (path[-1], value) if parent else (path[0], {path[-1]: value})
            if not isinstance((parent or root).value, dict):
                raise ValueError(f"{'.'.join(path[:-1]) or 'it'} is not an object")
            return json_edit.append_edit(text, parent or root, key, value)
        return None

    def remove(self, text: str, pieces: list[Piece], created: list[list[str]]) -> str:
        """Take the pieces out, and also each container in ``created`` that is then empty."""
        for path, value in pieces:
            if isinstance(value, list):
                for item in value:
                    while isinstance(present := value_at(self.data(text), path), list) and item in present:
                        text = json_edit.without_entry(text, (*path, present.index(item)))
            elif value_at(self.data(text), path) is not None:
                text = json_edit.without_entry(text, path)
        for container in sorted(created, key=len, reverse=True):
            if value_at(self.data(text), container) in ({}, []):
                text = json_edit.without_entry(text, container)
        return text


class TomlFormat:
    """This format edits TOML as :class:`JsonFormat` does JSON. It adds whole tables, at the end."""

    def data(self, text: str) -> Any:
        return tomllib.loads(text.removeprefix("\ufeff"))

    def next_edit(self, text: str, addition: Addition) -> Edit | None:
        newline = "\r\n" if "\r\n" in text else "\n"
        for path, table in missing(self.data(text), addition):
            entries = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items())
            block = newline.join([f"[{'.'.join(path)}]", *entries, ""])
            if text:  # a blank line sets it apart
                block = newline * (1 if text.endswith("\n") else 2) + block
            try:
                self.data(text + block)
            except tomllib.TOMLDecodeError:
                raise ValueError(f"its {path[0]} is an inline table") from None
            return len(text), block
        return None

    def remove(self, text: str, pieces: list[Piece], created: list[list[str]]) -> str:
        import tomlkit  # slow to load, and seldom needed

        mark = "\ufeff" if text.startswith("\ufeff") else ""
        document = tomlkit.parse(text.removeprefix(mark))
        for path, _ in pieces:
            if value_at(document, path) is not None:
                del value_at(document, path[:-1])[path[-1]]
        return mark + tomlkit.dumps(document)
