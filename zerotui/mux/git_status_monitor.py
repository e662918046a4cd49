"""This module keeps each workspace's branch and counts up to date, and warns of overlaps."""

import itertools
import logging
import math
import os
from contextlib import closing
from dataclasses import dataclass

import trio

from zerotui.config.config_file import SettingsChanged
from zerotui.config.trust import Trust
from zerotui.errors import ZerotuiError
from zerotui.git.checkouts import Checkout, Overlap, OverlapFinder, checkout_at, checkouts_of, uncommitted
from zerotui.git.commands import Git, checkout_around
from zerotui.git.folder_watcher import FolderWatcher
from zerotui.mux.pane_tree import Workspace
from zerotui.mux.schema import OverlapFound
from zerotui.mux.service import Mux
from zerotui.platform.paths import is_within
from zerotui.protocol.wire import GitState
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.services import ServerEnvironment
from zerotui.text.strings import one_line

log = logging.getLogger(__name__)

_REST_SECONDS, _REST_FACTOR = 0.5, 10  # between two refreshes, so that they take at most a tenth of the time
_POLL_SECONDS = 5.0
_TIMEOUT_SECONDS = 60.0
_MAX_NAMED = 100
_MAX_NEW_FOLDERS = 100


@dataclass
class _Status:
    checkout: Checkout
    main: Checkout
    folders: set[str]  # in which a change could matter


class GitStatusMonitor:
    """This monitor follows the git status of every workspace.

    Nobody has asked for it, so only trust lifts git's guard.
    """

    def __init__(self, mux: Mux, bus: Bus, environment: ServerEnvironment) -> None:
        self._mux = mux
        self._bus = bus
        self._environment = environment
        self._trust = Trust()
        self._roots: dict[Workspace, str | None] = {}
        self._statuses: dict[str, _Status] = {}
        self._stale: set[str] = set()
        self._is_due = False
        self._wake = Signal()
        self._overlaps = OverlapFinder()
        self._reported: set[tuple[frozenset[str], str]] | None = None
        mux.changed.listeners.add(self._follow_tree)

    def _follow_tree(self) -> None:
        if list(self._roots) != self._mux.tree.workspaces:
            self._request_refresh()

    async def _follow_trust(self, task_status: trio.TaskStatus[None]) -> None:
        with self._bus.subscribe(SettingsChanged) as changes:
            self._trust = Trust.of(self._mux.config, self._environment)
            task_status.started()
            async for _ in changes:
                if (trust := Trust.of(self._mux.config, self._environment)) != self._trust:
                    self._trust = trust
                    self._stale.update(filter(None, self._roots.values()))
                    self._request_refresh()

    def _git(self, folder: str) -> Git:
        return Git(folder, self._environment, trusts=lambda path: self._trust.covers(path))

    def _request_refresh(self) -> None:
        self._is_due = True
        self._wake.fire()

    def _path_changed(self, path: str | None) -> None:
        folder, name = os.path.split(path or "")
        for root, status in self._statuses.items():
            if path is None or folder in status.folders:
                self._stale.add(root)
        if self._stale or name in (".git", "HEAD"):
            self._request_refresh()

    async def run(self) -> None:
        while not self._mux.tree.workspaces:
            self._reported = set()
            await self._wake.wait()
        with closing(FolderWatcher()) as watcher:
            async with trio.open_nursery() as nursery:
                await nursery.start(self._follow_trust)
                nursery.start_soon(watcher.listen, self._path_changed)
                while True:
                    await self._refresh_and_wait(watcher)

    async def _refresh_and_wait(self, watcher: FolderWatcher) -> None:
        began = trio.current_time()
        self._is_due = False
        await self._refresh()
        watched = set(watcher.folders)
        # A plain folder is watched too, for `git init`.
        wanted = {path for each in self._roots for path in (each.folder, os.path.join(each.folder, ".git"))}
        wanted.update(*(status.folders for status in self._statuses.values()))
        is_complete = await watcher.watch_only(wanted)
        for folder in watcher.folders.keys() - watched:  # it may have changed before it was watched
            self._path_changed(os.path.join(folder, "HEAD"))
        rest = max(_REST_SECONDS, _REST_FACTOR * (trio.current_time() - began))
        with trio.move_on_after(rest):
            await self._wake.until(lambda: list(self._roots) != self._mux.tree.workspaces)
        with trio.move_on_after(math.inf if is_complete else _POLL_SECONDS):
            await self._wake.until(lambda: self._is_due)
        if not is_complete:
            self._stale |= self._statuses.keys()

    async def _refresh(self) -> None:
        workspaces = self._mux.tree.workspaces[:]
        roots = await trio.to_thread.run_sync(lambda: [checkout_around(each.folder) for each in workspaces])
        self._roots = dict(zip(workspaces, roots, strict=True))
        self._statuses = {root: status for root, status in self._statuses.items() if root in roots}
        up_to_date = self._statuses.keys() - self._stale
        due = [root for root in dict.fromkeys(roots) if root and root not in up_to_date]
        self._stale.clear()
        for root in due:
            try:
                with trio.fail_after(_TIMEOUT_SECONDS):
                    self._statuses[root] = await self._read_status(self._git(root))
            except (ZerotuiError, trio.TooSlowError) as error:
                log.debug("No git status for %s: %s", root, error)
                self._statuses.pop(root, None)
        overlaps = await self._find_overlaps()
        states = [self._state_of(root, overlaps) for root in roots]
        if states != [workspace.git for workspace in workspaces]:
            for workspace, state in zip(workspaces, states, strict=True):
                workspace.git = state
            self._mux.changed.fire()
        self._warn(overlaps)

    @staticmethod
    async def _read_status(git: Git) -> _Status:
        # As in a home folder that is a repository of dotfiles, where looking for them would never end.
        untracked = await git.attempt("config", "status.showUntrackedFiles") not in ("no", "false")
        # Before HEAD is read, or a commit between the two would hide its files, and they would be news again.
        changed = await uncommitted(git, untracked=untracked)
        checkouts = await checkouts_of(git)
        own = checkout_at(git.folder, checkouts)
        own.changed = changed
        history = await git.text("rev-parse", "--absolute-git-dir")
        others = ("--others", "--exclude-standard", "--directory") if untracked else ()
        files = await git.output("ls-files", "-z", "--cached", *others)
        folders = await trio.to_thread.run_sync(_folders, git.folder, files, own.changed)
        return _Status(own, checkouts[0], folders | {history, os.path.join(history, "logs")})

    async def _find_overlaps(self) -> list[Overlap]:
        found = []
        for folder in {status.main.folder for status in self._statuses.values()}:
            family = [status for status in self._statuses.values() if status.main.folder == folder]
            main = self._statuses[folder].checkout if folder in self._statuses else family[0].main
            git = self._git(family[0].checkout.folder)
            found += await self._overlaps.among(git, [status.checkout for status in family], main)
        return found

    def _state_of(self, root: str | None, overlaps: list[Overlap]) -> GitState | None:
        status = self._statuses.get(root or "")
        if status is None:
            return None
        own = status.checkout
        parents = [each for each, other in self._roots.items() if other == status.main.folder]
        parent = None if own.is_main else min(parents, key=lambda each: len(each.folder), default=None)
        return GitState(
            branch=one_line(own.label),
            changed=len(own.changed),
            overlaps=len({file for each in overlaps if own in each.pair for file in each.files}),
            parent=parent.id if parent else None,
        )

    def _warn(self, overlaps: list[Overlap]) -> None:
        """Warn once of each file, until it stops being shared. What an earlier server left is no news."""
        before = self._reported
        self._reported = set()
        for overlap in overlaps:
            first, second = overlap.pair
            pair = frozenset((first.folder, second.folder))
            self._reported |= {(pair, file) for file in overlap.files}
            files = [file for file in overlap.files if before is not None and (pair, file) not in before]
            if files:
                self._bus.publish(OverlapFound((first.label, second.label), files[:_MAX_NAMED]))


def _folders(root: str, files: bytes, changed: set[str]) -> set[str]:
    """Return the folders that hold a file that git does not ignore, and the empty ones, which soon may."""
    names = [*os.fsdecode(files).split("\0"), *changed]
    found = {root}
    for folder in {os.path.join(root, name.rpartition("/")[0]).rstrip(os.sep) for name in names}:
        while folder not in found and is_within(folder, root):
            found.add(folder)
            folder = os.path.dirname(folder)
    for name in names:
        if name.endswith("/"):  # git names only the top of a new tree
            below = os.walk(os.path.join(root, name[:-1]))
            found.update(path for path, _, _ in itertools.islice(below, _MAX_NEW_FOLDERS))
    return found
