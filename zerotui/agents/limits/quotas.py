"""This module keeps the latest known quota windows of each account."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import trio

from zerotui.agents import cli_folders, transcripts
from zerotui.agents.limits.accounts import Account
from zerotui.agents.profile import Profile, TranscriptRule
from zerotui.agents.profile_paths import expand_path
from zerotui.agents.quota_windows import QuotaWindow
from zerotui.runtime.bus import Signal
from zerotui.runtime.services import BackgroundService
from zerotui.runtime.store import Store, StoreError

_DOCUMENT = "quotas"
_KEPT_SECONDS = 14 * 86_400  # after the last of an account's windows has ended
_RECENT_SECONDS = 32 * 86_400  # an older transcript has no window that still runs
_MOST_FILES = 10
_MOST_SESSIONS = 500
_SAME_RESET_SECONDS = 120  # a provider's time for one reset can differ a little between replies

_ByMinutes = dict[int, QuotaWindow]


class Quotas(BackgroundService):
    """This service holds the quota windows that the CLIs last wrote or handed over, and stores them."""

    def __init__(self, store: Store) -> None:
        self.changed = Signal()  # a window's numbers are new
        self._store = store
        self._windows: dict[Account, _ByMinutes] = {}
        self._handed_over: dict[tuple[str, str], _ByMinutes] = {}  # the last from each account and session
        self._storing = trio.Lock()
        self._is_loaded = False
        self._is_unsaved = False
        self._save_due = trio.Event()

    def accounts(self) -> list[Account]:
        """Return the accounts of which some window is known."""
        return list(self._windows)

    def windows_of(self, account: Account) -> list[QuotaWindow]:
        """Return an account's windows as last seen, the shortest first. Some may have reset since."""
        return sorted(self._windows.get(account, {}).values())

    def full_until(self, account: Account) -> float | None:
        """Return the latest reset among the account's windows that are full and have not yet reset."""
        now = time.time()
        resets = (each.resets_at for each in self.windows_of(account) if each.used_percent >= 100)
        return max((reset for reset in resets if reset and reset > now), default=None)

    # New numbers

    async def refresh(self, account: Account, profile: Profile, pid: int, transcript_path: str = "") -> None:
        """Read the newest windows that a running agent has written, if its CLI writes any."""

        def files(rule: TranscriptRule, since: float) -> list[str]:
            return [transcript_path] if transcript_path else transcripts.files_of(pid, rule, since)

        await self._read(account, profile, files)

    async def search(self, account: Account, profile: Profile, environment: Mapping[str, str]) -> None:
        """Read the newest windows that any run of a CLI with that environment has written."""

        def files(rule: TranscriptRule, since: float) -> list[str]:
            return transcripts.recent_files(expand_path(rule.files, environment), since)

        await self._read(account, profile, files)

    async def _read(
        self, account: Account, profile: Profile, files: Callable[[TranscriptRule, float], list[str]]
    ) -> None:
        with suppress(StoreError):
            await self.load()
        rule = profile.transcript
        read = cli_folders.quota_readers("windows_in_transcript").get(rule.format) if rule else None
        if rule is None or read is None:
            return

        def newest() -> list[QuotaWindow]:
            with suppress(ValueError):  # a NUL in a variable
                return _newest_in(files(rule, time.time() - _RECENT_SECONDS), read)
            return []

        found = await trio.to_thread.run_sync(newest, abandon_on_cancel=True)
        known_at = _seen_at(self.windows_of(account))
        # What is known seems to be from the future if the clock has been put back.
        if found and (_seen_at(found) >= known_at or known_at > time.time()):
            self._put(account, _by_minutes(found))
            with suppress(StoreError):
                await self._save()

    def take_hook(self, account: Account, payload: Mapping[str, object]) -> None:
        """Take the windows in a status line's input.

        A session repeats what its last reply told it, however old that is. Only a change is surely new.
        """
        now = time.time()
        readers = cli_folders.quota_readers("windows_in_hook").values()
        given = _by_minutes(window for read in readers for window in read(payload, now))
        session = account.key, str(payload.get("session_id"))[:100]
        before = self._handed_over.pop(session, None)
        self._handed_over[session] = given
        if len(self._handed_over) > _MOST_SESSIONS:
            del self._handed_over[next(iter(self._handed_over))]

        known = self._windows.get(account, {})
        if before is None:
            new = [each for minutes, each in given.items() if _is_further_on(each, known.get(minutes))]
        else:
            new = [each for minutes, each in given.items() if _numbers(each) != _numbers(before.get(minutes))]
        if new:
            self._put(account, known | _by_minutes(new))

    def _put(self, account: Account, windows: _ByMinutes) -> None:
        before = self._windows.get(account, {})
        self._windows[account] = windows
        if set(map(_numbers, windows.values())) != set(map(_numbers, before.values())):
            self._is_unsaved = True
            self._save_due.set()
            self.changed.fire()

    # Storage

    async def load(self) -> None:
        """Take up what an earlier server knew, once. It raises ``StoreError``."""
        if self._is_loaded:
            return
        async with self._storing:
            if self._is_loaded:
                return
            stored = await self._store.load(_DOCUMENT) or []
            self._is_loaded = True
        for entry in stored:
            windows = [QuotaWindow(**each) for each in entry["windows"]]
            if any(each.ends_at > time.time() - _KEPT_SECONDS for each in windows):
                self._windows.setdefault(Account(entry["key"], entry["label"]), _by_minutes(windows))
        if stored:
            self.changed.fire()

    async def _save(self) -> None:
        await self.load()  # or this would replace what is stored of other accounts
        async with self._storing:
            if not self._is_unsaved:
                return
            self._is_unsaved = False
            document = [
                {"key": account.key, "label": account.label, "windows": [w._asdict() for w in found.values()]}
                for account, found in self._windows.items()
            ]
            try:
                await self._store.save(_DOCUMENT, document)
            except (StoreError, trio.Cancelled):
                self._is_unsaved = True
                raise

    async def catch_up(self) -> None:
        await self._save()

    async def run(self) -> None:
        while True:
            self._save_due = trio.Event()
            with suppress(StoreError):  # `catch_up` makes up for it
                await self._save()
            await self._save_due.wait()


def _by_minutes(windows: Iterable[QuotaWindow]) -> _ByMinutes:
    """Key windows by their length. Of two with one length, the fuller counts."""
    return {each.window_minutes: each for each in sorted(windows, key=lambda each: each.used_percent)}


def _numbers(window: QuotaWindow | None) -> tuple[int, float, float | None] | None:
    return (window.window_minutes, window.used_percent, window.resets_at) if window else None


def _seen_at(windows: Iterable[QuotaWindow]) -> float:
    return max((each.seen_at for each in windows), default=0)


def _is_further_on(window: QuotaWindow, known: QuotaWindow | None) -> bool:
    """Return whether a window of unknown age must be newer than the known one."""
    if known is None:
        return True
    if abs(window.ends_at - known.ends_at) <= _SAME_RESET_SECONDS:
        return window.used_percent > known.used_percent
    return window.ends_at > known.ends_at


def _newest_in(paths: Iterable[str], read: Callable[[str], list[QuotaWindow]]) -> list[QuotaWindow]:
    """Return the windows that were written last, in the files that changed last. This blocks."""
    dated = []
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode):  # a hook names it, and a pipe would never open
                dated.append((status.st_mtime, path))
    newest: list[QuotaWindow] = []
    for changed_at, path in sorted(dated, reverse=True)[:_MOST_FILES]:
        if changed_at < _seen_at(newest):
            break
        with suppress(OSError):
            newest = max(newest, read(path), key=_seen_at)
    return newest
