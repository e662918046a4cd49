"""Captures are saved as files, named by their time and source. These calls block."""

import itertools
import re
from datetime import datetime
from pathlib import Path

from zerotui.errors import ZerotuiError
from zerotui.features.desktop.schema import ScrapRow
from zerotui.platform.user_files import os_errors_as
from zerotui.text.strings import suggestion, without_controls

_STAMP = "%Y-%m-%d-%H-%M-%S"
_named = re.compile(r"(\d{4}(?:-\d\d){5})-(.+)").fullmatch


def save(folder: Path, source: str, lines: list[str]) -> Path:
    slug = re.sub(r"[\W_]+", "-", source)[:40].strip("-")
    stem = f"{datetime.now():{_STAMP}}-{slug or 'scrap'}"
    with os_errors_as(f"Cannot save the capture in {folder}"):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        paths = (folder / (f"{stem}-{n}.txt" if n > 1 else f"{stem}.txt") for n in itertools.count(1))
        path = next(each for each in paths if not each.exists())
        path.touch(0o600)
        path.write_text("".join(f"{line}\n" for line in lines), "utf-8", "replace")
    return path


def all_scraps(folder: Path) -> list[ScrapRow]:
    """List the saved captures, oldest first."""
    found = []
    for path in folder.glob("*.txt"):
        if parts := _named(path.stem):
            facts = path.stat()
            time = "{}-{}-{} {}:{}:{}".format(*parts[1].split("-"))
            entry = ScrapRow(name=path.stem, time=time, source=parts[2], bytes=facts.st_size, path=str(path))
            found.append((time, facts.st_mtime_ns, entry))
    return [entry for *_, entry in sorted(found, key=lambda each: each[:2])]


def find(folder: Path, name: str) -> ScrapRow:
    """Find a capture by its name, or else the latest that has this in its name."""
    known = all_scraps(folder)
    wanted = Path(name).name.removesuffix(".txt").casefold()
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
