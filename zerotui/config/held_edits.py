"""An edit that loosens a setting or a profile while agents run is held until a person approves it.

An agent can write those files as well as a person can, and nothing shows who did.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import psutil
import pydantic

from zerotui.platform.user_files import write_whole
from zerotui.runtime.bus import Signal

Source = Literal["settings", "profiles"]


@dataclass(frozen=True)
class Edit:
    """An edit is one entry that a file would loosen. Its values are spelled for a person."""

    name: str
    before: str
    after: str


class _Saved(pydantic.BaseModel, defer_build=True):
    agents: list[int] = []  # process ids
    waiting: dict[Source, list[Edit]] = {}
    denied: list[Edit] = []
    launch_keys: dict[str, dict[str, Any]] = {}


class HeldEdits:
    """This object knows which edits are held, and whether agents run.

    It is saved, so that a restart lets nothing in.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.changed = Signal()
        self.approved: set[Edit] = set()  # until the files have been read again
        self.commands = 0  # that the assistant is running
        self._path = path
        self._saved = _Saved()
        if path:
            with suppress(OSError, ValueError):
                self._saved = _Saved.model_validate_json(path.read_bytes())
        self._saved.agents = [pid for pid in self._saved.agents if psutil.pid_exists(pid)]

    @property
    def agents(self) -> list[int]:
        return self._saved.agents

    @property
    def launch_keys(self) -> dict[str, dict[str, Any]]:
        """The keys in force that say what runs, for each of the user's profiles."""
        return self._saved.launch_keys

    def edits(self, source: Source | None = None) -> list[Edit]:
        return [
            edit for each, edits in self._saved.waiting.items() if source in (None, each) for edit in edits
        ]

    def stops(self, edit: Edit) -> bool:
        """Tell whether an edit must wait. Once held it stays held, or an agent need only exit."""
        was_held = any(each.name == edit.name for each in self.edits())
        return edit not in self.approved and (was_held or bool(self.agents))

    def is_denied(self, edit: Edit) -> bool:
        return edit in self._saved.denied

    def note_agents(self, pids: Iterable[int]) -> None:
        self._update(agents=sorted(pids))

    @contextmanager
    def assistant_at_work(self) -> Iterator[None]:
        """Count the server itself as an agent while the assistant runs a command."""
        self.commands += 1
        self.note_agents({*self.agents, os.getpid()})
        try:
            yield
        finally:
            self.commands -= 1
            self.changed.fire()

    def note_launch_keys(self, launch_keys: dict[str, dict[str, Any]]) -> None:
        self._update(launch_keys=launch_keys)

    def note_edits(self, source: Source, edits: list[Edit]) -> None:
        if edits != self.edits(source):
            gone = set(self.edits(source)) - set(edits)
            denied = [edit for edit in self._saved.denied if edit not in gone]
            self._update(waiting=self._saved.waiting | {source: edits}, denied=denied)
            self.changed.fire()

    def deny(self, edit: Edit) -> None:
        self._update(denied=[*self._saved.denied, edit])

    def _update(self, **changes: Any) -> None:
        if (saved := self._saved.model_copy(update=changes)) != self._saved:
            self._saved = saved
            if self._path:
                with suppress(OSError):
                    write_whole(self._path, saved.model_dump_json().encode())
