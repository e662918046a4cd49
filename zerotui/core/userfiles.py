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
    """Parse, and put keys in lower case down to the third level. Deeper ones name variables."""
    # No-break spaces come with text pasted from web pages.
    plain = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    try:
        return _lower_keys(tomllib.loads(plain))
    except tomllib.TOMLDecodeError as error:
        raise ZerotuiError(f'{path} is not valid TOML: {error}. Write entries as: name = "text"') from None


def _lower_keys(table: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    return {
        key.lower(): _lower_keys(value, depth + 1) if isinstance(value, dict) and depth < 2 else value
        for key, value in table.items()
    }
