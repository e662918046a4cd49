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
        self._folders: set[str] = set()
        self._deleted: set[str] = set()  # folders whose watches have ended with them
        self._watches: dict[tuple[str, int], ObservedWatch] = {}
        self._loop = trio.lowlevel.current_trio_token()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path)]
        has_lost_folder = event.event_type == events.EVENT_TYPE_DELETED and paths[0] in self._folders
        if has_lost_folder:
            self._deleted.add(paths[0])
        if has_lost_folder or not self._subjects.isdisjoint([*paths, *map(os.path.dirname, paths)]):
            with suppress(trio.RunFinishedError):
                self._loop.run_sync_soon(lambda: self.changed.set())

    def aim(self, paths: Sequence[Path]) -> None:
        """Watch the folders around the paths, and look again in case one was made before its watch began."""
        has_new_watch = True
        while has_new_watch:
            self._subjects, self._folders = _subjects_and_folders(paths)
            has_new_watch = self._update_watches()

    def _update_watches(self) -> bool:
        """Watch the present folders and no others. Return whether any watch is new."""
        # By inode too, for a folder that has been replaced. A deleted one's inode is often given out again.
        wanted = {(folder, os.stat(folder).st_ino) for folder in self._folders}
        deleted = self._deleted.copy()
        self._deleted -= deleted
        for key in [key for key in self._watches if key not in wanted or key[0] in deleted]:
            self.observer.unschedule(self._watches.pop(key))
        added = wanted - self._watches.keys()
        for key in added:
            self._watches[key] = self.observer.schedule(self, key[0], event_filter=_KINDS)
        return bool(added)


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


def _subjects_and_folders(paths: Sequence[Path]) -> tuple[set[str], set[str]]:
    """Return the names whose changes matter, and the folders to watch for them, since editors replace files.

    A link is followed too, as to a dotfiles repository.
    """
    folders = {os.path.realpath(path) for path in paths if path.is_dir()}
    files = [*paths, *(file for folder in folders for file in Path(folder).iterdir())]
    subjects = {_first_missing(path.parent.resolve() / path.name) for path in files}
    subjects |= {_first_missing(Path(os.path.realpath(path))) for path in files}
    return subjects, folders | set(map(os.path.dirname, subjects))


def _first_missing(path: Path) -> str:
    """Return the path, or the folder on the way to it that has yet to be made."""
    return str(next(each for each in (path, *path.parents) if each.parent.is_dir()))
