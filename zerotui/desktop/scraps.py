"""Captures as files, named by their time and source. These calls block."""

import itertools
import re
from datetime import datetime
from pathlib import Path
from typing import Any

from zerotui.core.errors import ZerotuiError
from zerotui.core.text import suggestion, without_controls

_STAMP = "%Y-%m-%d-%H-%M-%S"
_named = re.compile(r"(\d{4}(?:-\d\d){5})-(.+)").fullmatch


def save(folder: Path, source: str, lines: list[str]) -> Path:
    slug = re.sub(r"[\W_]+", "-", source)[:40].strip("-")
    stem = f"{datetime.now():{_STAMP}}-{slug or 'scrap'}"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for number in itertools.count(1):
            if not (path := folder / f"{stem}{f'-{number}' * (number > 1)}.txt").exists():
                break
        path.touch(0o600)
        path.write_text("".join(f"{line}\n" for line in lines), "utf-8", "replace")
    except OSError as error:
        raise ZerotuiError(f"Cannot save the capture in {folder}: {error.strerror}.") from None
    return path


def every(folder: Path) -> list[dict[str, Any]]:
    """Oldest first."""
    found = []
    for path in folder.glob("*.txt"):
        if parts := _named(path.stem):
            facts, time = path.stat(), "{}-{}-{} {}:{}:{}".format(*parts[1].split("-"))
            entry = {"name": path.stem, "time": time, "source": parts[2], "bytes": facts.st_size}
            found.append((time, facts.st_mtime_ns, entry | {"path": str(path)}))
    return [entry for *_, entry in sorted(found, key=lambda each: each[:2])]


def find(folder: Path, name: str) -> dict[str, Any]:
    """By its name, or else the latest that has this in its name."""
    known, wanted = every(folder), Path(name).name.removesuffix(".txt").casefold()
    exact = [each for each in known if each["name"].casefold() == wanted]
    if found := exact or [each for each in known if wanted in each["name"].casefold()]:
        return found[-1]
    if not known:
        raise ZerotuiError("Nothing has been captured yet. Run `zerotui scrap capture TARGET`.")
    advice = suggestion(name, [each["name"] for each in known[-100:]]) or "See `zerotui scrap ls`."
    raise ZerotuiError(f"No capture is called {name!r}. {advice}")


def read(path: str) -> list[str]:
    text = without_controls(Path(path).read_text("utf-8-sig", "replace"))
    return text.removesuffix("\n").split("\n") if text else []
