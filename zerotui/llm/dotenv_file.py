"""This module reads a folder's ``.env``, and says what was ignored for want of trust. Its calls block."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.platform import shells
from zerotui.platform.user_files import read_text
from zerotui.text.redaction import redact
from zerotui.text.strings import printable

MODEL_VARIABLES = ("LLM_BASE_URL", "LLM_MODEL_NAME", "LLM_API_KEY")
_MAX_FILE, _MAX_VALUE = 1 << 20, 300


@dataclass(frozen=True)
class IgnoredConfig:
    """This is something in a folder that would have had an effect, had the folder been trusted."""

    folder: str
    what: str

    @property
    def notice(self) -> str:
        command = shells.join(["zerotui", "trust", self.folder])
        return printable(f"Ignored {self.what}, since the folder is not trusted. If you trust it: {command}")


class UntrustedError(RefusedError):
    """Only an untrusted folder names a model."""

    def __init__(self, ignored: list[IgnoredConfig]) -> None:
        super().__init__("\n".join([*(each.notice for each in ignored), "No other model is set up."]))
        self.ignored = ignored


def read_dotenv(folder: str, longest: int = _MAX_FILE) -> dict[str, str]:
    """Return a folder's variables, in capitals, with each value cut to ``longest``."""
    from dotenv.parser import parse_stream  # `dotenv_values` would log the lines that it cannot read

    try:
        text = read_text(Path(folder, ".env"), _MAX_FILE).replace("\xa0", " ")
    except ZerotuiError:
        return {}  # it is more likely the project's than ours
    found: dict[str, str] = {}
    for name, value, *_ in parse_stream(io.StringIO(text, newline=None)):
        if name and value:
            found[name.upper()] = expand(value[:longest], lambda other: found.get(other.upper()))[:longest]
    return found


def preview_dotenv(folder: str) -> dict[str, str]:
    """Return an untrusted folder's variables, to be shown. They are cut, since references can multiply."""
    return read_dotenv(folder, _MAX_VALUE)


def expand(text: str, look_up: Callable[[str], str | None]) -> str:
    """Fill in ``${NAME}`` and ``${NAME:-DEFAULT}``."""
    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", lambda found: look_up(found[1]) or found[2] or "", text)


def with_address(name: str, address: str) -> str:
    return f"{name} ({redact(address[:_MAX_VALUE])})"


def model_entries(variables: Mapping[str, str], names: tuple[str, ...] = MODEL_VARIABLES) -> str:
    """Name those of these entries that a ``.env`` has, if any. Only the address's value is shown."""
    found = [
        with_address(name, variables[name]) if name == "LLM_BASE_URL" else name
        for name in names
        if name in variables
    ]
    return f"{', '.join(found)} in .env" if found else ""
