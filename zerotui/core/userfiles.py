"""Reading the TOML files that people write, however their editor saved them."""

import codecs
import tomllib
from pathlib import Path
from typing import Any

from zerotui.core.errors import ZerotuiError


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode(
            "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        )
    except OSError as error:
        raise ZerotuiError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise ZerotuiError(f"{path} is not UTF-8. Save it as UTF-8.") from None


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    """Parse, and put every key in lower case."""
    try:
        return _lower_keys(tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n")))
    except tomllib.TOMLDecodeError as error:
        raise ZerotuiError(f"{path} is not valid TOML: {error}. Text values need quotes.") from None


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {
        key.lower(): _lower_keys(value) if isinstance(value, dict) else value for key, value in table.items()
    }
