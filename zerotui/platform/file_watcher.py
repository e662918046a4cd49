"""The file watcher hears from the system of changes to the files that people edit, with no polling."""

import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

import trio
from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

_SETTLE_SECONDS = 0.1  # an editor may take several steps to save
_KINDS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]


class _PathWatcher(events.FileSystemEventHandler):
    """This watches the folders around some paths, and passes over changes to anything else there."""

    def __init__(self) -> None:
        self.observer = Observer()
        self.changed = trio.Event()
        self._subjects: set[str] = set()
        self._watches: dict[tuple[str, int], ObservedWatch] = {}
        self._loop = trio.lowlevel.current_trio_token()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path)]
        if not self._subjects.isdisjoint([*paths, *map(os.path.dirname, paths)]):
            with suppress(trio.RunFinishedError):
                self._loop.run_sync_soon(lambda: self.changed.set())

    def aim(self, paths: Sequence[Path]) -> None:
        """Watch folders, since editors replace files. A link is followed too, as to a dotfiles repository."""
        folders = [os.path.realpath(path) for path in paths if path.is_dir()]
        files = [*paths, *(file for folder in folders for file in Path(folder).iterdir())]
        subjects = {_first_missing(path.parent.resolve() / path.name) for path in files}
        self._subjects = subjects | {_first_missing(Path(os.path.realpath(path))) for path in files}
        # By inode too, for a folder that has been replaced.
        wanted = {(each, os.stat(each).st_ino) for each in (*folders, *map(os.path.dirname, self._subjects))}
        for key in self._watches.keys() - wanted:
            self.observer.unschedule(self._watches.pop(key))
        for key in wanted - self._watches.keys():
            self._watches[key] = self.observer.schedule(self, key[0], event_filter=_KINDS)


async def follow(paths: Sequence[Path], react: Callable[[], Awaitable[object]]) -> None:
    """React now, and whenever one of these files or folders changes. They need not exist yet."""
    watcher = _PathWatcher()
    watcher.observer.start()
    try:
        while True:
            watcher.changed = trio.Event()
            try:
                await trio.to_thread.run_sync(watcher.aim, paths)
            except FileNotFoundError:  # a folder went while it was looked at
                watcher.changed.set()
            await react()
            await watcher.changed.wait()
            await trio.sleep(_SETTLE_SECONDS)
    finally:
        watcher.observer.stop()


def _first_missing(path: Path) -> str:
    """Return the path, or the folder on the way to it that has yet to be made."""
    return str(next(each for each in (path, *path.parents) if each.parent.is_dir()))
