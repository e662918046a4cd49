"""Telling a UI when the note that it shows, or the list around it, has changed."""

import logging
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import trio

from zerotui.assistant.office import Office
from zerotui.core import watching
from zerotui.core.callers import Caller
from zerotui.core.supervisor import Task
from zerotui.workbench.events import NoteChanged
from zerotui.workbench.notes.files import is_note

log = logging.getLogger(__name__)


class Following:
    def __init__(self, office: Office) -> None:
        self._office = office
        self._tasks: dict[Caller, Task] = {}
        office.mux.observers.add(self._drop_those_gone)

    def aim(self, caller: Caller, paths: list[Path]) -> None:
        """In place of what that UI followed before."""
        if before := self._tasks.pop(caller, None):
            before.scope.cancel()
        if paths and self._office.viewers.own(caller):
            self._tasks[caller] = self._office.supervisor.start("notes", partial(self._follow, paths))

    def _drop_those_gone(self) -> None:
        for caller in [each for each in self._tasks if not self._office.viewers.own(each)]:
            self.aim(caller, [])

    async def _follow(self, paths: list[Path]) -> None:
        seen: object = None

        async def react() -> None:
            nonlocal seen
            if seen != (now := await trio.to_thread.run_sync(_notes_in, paths)):
                seen = now
                self._office.bus.publish(NoteChanged())

        try:
            await watching.follow(paths, react)
        except OSError as error:
            log.warning("Notes will not follow changes: %s", error)


def _notes_in(paths: list[Path]) -> object:
    found = {}
    for folder in paths:
        with suppress(OSError):
            for path in folder.iterdir() if folder.is_dir() else [folder]:
                with suppress(OSError):
                    facts = os.stat(path) if is_note(path.name) else None
                    found[path] = facts and (facts.st_mtime_ns, facts.st_size)
    return {path: mark for path, mark in found.items() if mark}
