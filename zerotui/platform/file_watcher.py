"""The file watcher hears from the system of changes to the files that people edit, with no polling."""

import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

import trio
from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch

_SETTLE_SECONDS = 0.1  # an editor may take several steps to save
_KINDS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]


class _Handler(events.FileSystemEventHandler):
    def __init__(self) -> None:
        self.subjects: set[str] = set()
        self.changed = trio.Event()
        self._loop = trio.lowlevel.current_trio_token()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path)]
        if not self.subjects.isdisjoint([*paths, *map(os.path.dirname, paths)]):
            with suppress(trio.RunFinishedError):
                self._loop.run_sync_soon(lambda: self.changed.set())


async def follow(paths: Sequence[Path], react: Callable[[], Awaitable[object]]) -> None:
    """React now, and whenever one of these files or folders changes. They need not exist yet."""
    handler, observer = _Handler(), Observer()
    watches: dict[tuple[str, int], ObservedWatch] = {}
    observer.start()
    try:
        while True:
            handler.changed = trio.Event()
            try:
                await trio.to_thread.run_sync(_aim, observer, handler, watches, paths)
            except FileNotFoundError:  # a folder went while it was looked at
                handler.changed.set()
            await react()
            await handler.changed.wait()
            await trio.sleep(_SETTLE_SECONDS)
    finally:
        observer.stop()


def _aim(
    observer: BaseObserver,
    handler: _Handler,
    watches: dict[tuple[str, int], ObservedWatch],
    paths: Sequence[Path],
) -> None:
    """Watch folders, since editors replace files. A link is followed too, as into a dotfiles repository."""
    folders = [os.path.realpath(path) for path in paths if path.is_dir()]
    files = [*paths, *(file for folder in folders for file in Path(folder).iterdir())]
    subjects = {_first_missing(path.parent.resolve() / path.name) for path in files}
    subjects |= {_first_missing(Path(os.path.realpath(path))) for path in files}
    handler.subjects = subjects
    # By inode too, for a folder that has been replaced.
    wanted = {(folder, os.stat(folder).st_ino) for folder in (*folders, *map(os.path.dirname, subjects))}
    for key in watches.keys() - wanted:
        observer.unschedule(watches.pop(key))
    for key in wanted - watches.keys():
        watches[key] = observer.schedule(handler, key[0], event_filter=_KINDS)


def _first_missing(path: Path) -> str:
    """The path, or the folder on the way to it that has yet to be made."""
    return str(next(each for each in (path, *path.parents) if each.parent.is_dir()))
