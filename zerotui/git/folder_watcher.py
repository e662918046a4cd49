"""This module reports changes in many folders at once, with inotify.

``zerotui.platform.file_watcher`` cannot do this job: watchdog takes a thread for each folder (8,000 cost
170 MB), or else all that is below it, ``node_modules`` included. Nor can watchfiles do both jobs: it wakes
20 times a second at rest, cannot add a folder to a running watcher, and fails on a name that is not UTF-8.
"""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress

import trio

MAX_FOLDERS = 8000
_GATHER_SECONDS = 0.1


class FolderWatcher:
    """A folder watcher reports changes in a set of folders.

    Only Linux has it. Where it is missing or full, :meth:`watch_only` says so and the caller polls.
    """

    def __init__(self) -> None:
        self._by_number: dict[int, str] = {}
        self.folders: dict[str, int] = {}  # those that are watched, with inotify's number for each
        self._inotify = None
        if sys.platform == "linux":
            from inotify_simple import INotify, flags

            self._mask = flags.CREATE | flags.DELETE | flags.MODIFY | flags.ATTRIB | flags.ONLYDIR
            self._mask |= flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
            self._gone = flags.IGNORED | flags.MOVE_SELF
            with suppress(OSError):
                self._inotify = INotify(nonblocking=True)

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()

    async def watch_only(self, folders: Iterable[str]) -> bool:
        """Watch these folders and no others, and return whether that worked for all that exist."""
        wanted = set(folders)
        if self._inotify is None:
            return not wanted
        for folder in self.folders.keys() - wanted:
            self._forget(self.folders[folder])
        for count, folder in enumerate(sorted(wanted - self.folders.keys(), key=len), 1):
            if len(self.folders) >= MAX_FOLDERS:
                return False
            try:
                number = self._inotify.add_watch(folder, self._mask)
                self.folders[folder] = number
                self._by_number[number] = folder
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                pass
            except OSError:
                return False
            if count % 50 == 0:
                await trio.lowlevel.checkpoint()
        return True

    def _forget(self, number: int) -> None:
        self.folders.pop(self._by_number.pop(number, ""), None)
        if self._inotify:
            with suppress(OSError):
                self._inotify.rm_watch(number)

    async def listen(self, changed: Callable[[str | None], None]) -> None:
        """Report each changed path, or None if some were missed."""
        while self._inotify:
            await trio.lowlevel.wait_readable(self._inotify.fileno())
            for count, (number, mask, _, name) in enumerate(self._inotify.read(timeout=0), 1):
                if number < 0:
                    changed(None)
                elif number in self._by_number:
                    changed(os.path.join(self._by_number[number], name))
                if mask & self._gone:
                    self._forget(number)
                if count % 200 == 0:
                    await trio.lowlevel.checkpoint()
            await trio.sleep(_GATHER_SECONDS)
