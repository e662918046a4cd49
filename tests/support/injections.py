"""Tests change the programs that a home starts in two ways: by named deadlines, and by injected functions."""

import functools
import importlib.util
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from tests.support import needs

STARTUP_FOLDER = Path(__file__).with_name("startup")


@functools.cache
def _deadline_names() -> set[str]:
    sources = (path.read_text() for path in (needs.ROOT / "zerotui").rglob("*.py"))
    return {name for source in sources for name in re.findall(r"""\bdeadline\(\s*["'](\w+)""", source)}


def deadline_variable(name: str) -> str:
    assert name in _deadline_names(), f"zerotui has no deadline {name!r}, only {sorted(_deadline_names())}"
    return f"ZEROTUI_DEADLINE_{name.upper()}"


class Injections:
    """These are the calls that ``startup/sitecustomize.py`` makes as each of a home's programs starts."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._active: list[dict[str, object]] = []
        self._marks: list[Path] = []

    def add(
        self, function: Callable[..., None], arguments: Sequence[object], programs: Sequence[str]
    ) -> None:
        for program in programs:
            assert importlib.util.find_spec(program), f"there is no program {program}"
        mark = self.folder / f"{len(self._marks)}-{function.__name__}"
        self._marks.append(mark)
        self._active.append(
            {
                "root": str(needs.ROOT),
                "module": function.__module__,
                "function": function.__name__,
                "arguments": arguments,
                "programs": programs,
                "mark": str(mark),
            }
        )
        self._write()

    def clear(self) -> None:
        self._active.clear()
        self._write()

    def _write(self) -> None:
        self.folder.mkdir(exist_ok=True)
        draft = self.folder / "list.new"
        draft.write_text(json.dumps(self._active, default=str))
        draft.replace(self.folder / "list.json")  # a program may be starting just now

    def check(self) -> None:
        """Fail if an injected function raised an error, or if no program ever ran it."""
        failures = self.folder / "failures"
        assert not failures.exists(), f"an injection failed:\n{failures.read_text()}"
        unused = [mark.name for mark in self._marks if not mark.exists()]
        assert not unused, f"no program started with these injections: {unused}"
