"""This service holds the notes' worker, and watches the notes that UIs show."""

import logging
from contextlib import suppress
from functools import partial
from pathlib import Path

import trio

from zerotui.diagrams.worker_client import DrawingWorker
from zerotui.features.notes.files import is_note
from zerotui.features.notes.schema import NoteChanged
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.platform import file_watcher
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import Supervisor, Task

log = logging.getLogger(__name__)


class NoteService:
    """This service draws notes, and tells a UI when its note, or the list around it, has changed."""

    def __init__(self, mux: Mux, viewers: Viewers, supervisor: Supervisor, bus: Bus) -> None:
        self.drawings = DrawingWorker("notes", "zerotui.features.notes.worker", supervisor)
        self._viewers = viewers
        self._supervisor = supervisor
        self._bus = bus
        self._tasks: dict[Caller, Task] = {}
        mux.changed.listeners.add(self._drop_detached)

    def follow(self, caller: Caller, paths: list[Path]) -> None:
        """Follow these paths for a UI, in place of what it followed before."""
        if before := self._tasks.pop(caller, None):
            before.scope.cancel()
        if paths and self._viewers.own(caller):
            self._tasks[caller] = self._supervisor.start("notes", partial(self._publish_changes, paths))

    def _drop_detached(self) -> None:
        for caller in [each for each in self._tasks if not self._viewers.own(each)]:
            self.follow(caller, [])

    async def _publish_changes(self, paths: list[Path]) -> None:
        seen: object = None

        async def react() -> None:
            nonlocal seen
            now = await trio.to_thread.run_sync(_versions_in, paths)
            if seen != now:
                seen = now
                self._bus.publish(NoteChanged())

        try:
            await file_watcher.follow(paths, react)
        except OSError as error:
            log.warning("Notes will not follow changes: %s", error)


def _versions_in(paths: list[Path]) -> object:
    found = {}
    for folder in paths:
        with suppress(OSError):
            for path in folder.iterdir() if folder.is_dir() else [folder]:
                with suppress(OSError):
                    if is_note(path.name):
                        facts = path.stat()
                        found[path] = facts.st_mtime_ns, facts.st_size
    return found
