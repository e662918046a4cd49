"""This module loads theme files: the built-in ones, and the user's own."""

import re
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from zerotui.errors import ZerotuiError
from zerotui.platform.paths import shipped
from zerotui.platform.user_files import parse_toml, read_text
from zerotui.text.strings import suggestion

AUTO = "auto"

_BASIC = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
ANSI_NAMES = (*_BASIC, *(f"bright_{name}" for name in _BASIC))


@dataclass(frozen=True)
class Theme:
    """A theme is a named set of colours. Each is ``#rrggbb``, an ANSI name, or ``default``."""

    name: str
    dark: bool = True
    background: str = "default"
    foreground: str = "default"
    surface: str = "default"
    highlight: str = "default"  # behind what is selected; ``default`` means an underline
    border: str = "default"
    muted: str = "default"
    primary: str = "default"
    success: str = "default"
    warning: str = "default"
    error: str = "default"
    palette: tuple[str, ...] = ()  # replaces the 16 ANSI colours for text on the theme's background


def sgr_of(color: str, *, background: bool = False) -> str:
    offset = 10 if background else 0
    if color.startswith("#"):
        return ";".join(map(str, (38 + offset, 2, *bytes.fromhex(color[1:]))))
    if color == "default":
        return ""
    index = ANSI_NAMES.index(color)
    return str((30 if index < 8 else 82) + index + offset)


def is_dark(color: str) -> bool:
    red, green, blue = bytes.fromhex(color[1:])
    return 0.299 * red + 0.587 * green + 0.114 * blue < 128


def theme_files(user_folder: Path) -> list[Path]:
    # A wheel has the built-in ones inside the package; a checkout has them beside it.
    built_in = shipped("themes")
    return [path for folder in (built_in, user_folder) for path in sorted(folder.glob("*.[tT][oO][mM][lL]"))]


def load_themes(user_folder: Path) -> tuple[dict[str, Theme], list[str]]:
    """Return the themes by name, and what is wrong with those that were left out."""
    themes: dict[str, Theme] = {}
    problems: list[str] = []
    for path in theme_files(user_folder):
        try:
            themes[path.stem.lower()] = _theme(path, parse_toml(read_text(path), path), themes)
        except ZerotuiError as error:
            problems.append(str(error))
    return themes, problems


def _theme(path: Path, data: dict[str, Any], known: dict[str, Theme]) -> Theme:
    """Check a theme's file. What it leaves out comes from the dark or the light theme."""
    keys = [field.name for field in fields(Theme)][1:]
    values: dict[str, Any] = {}
    for key, value in data.items():
        if key not in keys:
            raise ZerotuiError(f"{path}: {key!r} is not part of a theme. {suggestion(key, keys)}")
        if key == "dark":
            if not isinstance(value, bool):
                raise ZerotuiError(f"{path}: dark must be true or false, without quotes.")
            values[key] = value
        elif key == "palette":
            if not isinstance(value, list) or len(value) not in (0, len(ANSI_NAMES)):
                raise ZerotuiError(f"{path}: palette must be a list of 16 colours, or empty.")
            values[key] = tuple(_color(path, key, entry) for entry in value)
        else:
            values[key] = _color(path, key, value)
    if values.get("background", "").startswith("#"):
        values.setdefault("dark", is_dark(values["background"]))
    base = known.get("dark" if values.get("dark", True) else "light", Theme(""))
    return replace(base, name=path.stem.lower(), **values)


def _color(path: Path, key: str, value: object) -> str:
    color = re.sub("[- ]", "_", str(value).strip().lower())
    if re.fullmatch("#[0-9a-f]{3}", color):
        return "#" + "".join(digit * 2 for digit in color[1:])
    if re.fullmatch("#[0-9a-f]{6}", color) or color in ("default", *ANSI_NAMES):
        return color
    raise ZerotuiError(
        f'{path}: {key} = {value!r} is not a colour. Use "#rrggbb", "default" or a name such as "red".'
    )
