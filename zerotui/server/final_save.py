"""Before the server ends, it saves all that failed writes have left in memory."""

import json
import logging
import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import trio

from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.turns.table import TurnTable
from zerotui.errors import RefusedError
from zerotui.mux.save_and_restore import LayoutArchive
from zerotui.platform.paths import Paths
from zerotui.platform.user_files import write_whole
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.faults import Faults
from zerotui.runtime.store import Store, StoreError

log = logging.getLogger(__name__)

_RESERVE_BYTES = 512 << 10
_REFILL_SECONDS = 2.0
_LAST_TRY_SECONDS, _RETRY_SECONDS = 3.0, 0.1
_UNSAVED = "unsaved-messages"


class DiskReserve:
    """The reserve is a file that holds room on the disk, so that the last writes work when it is full."""

    def __init__(self, paths: Paths, faults: Faults) -> None:
        self._path = paths.state_folder / "reserve"
        self._faults = faults
        self._released = trio.Event()

    def take(self) -> bool:
        """Write the file, and return whether it is there. It leaves as much room again for all else."""
        with suppress(OSError):
            if self._path.exists() and self._path.stat().st_size == _RESERVE_BYTES:
                return True
            free = shutil.disk_usage(self._path.parent).free
            if free > 2 * _RESERVE_BYTES:
                write_whole(self._path, os.urandom(_RESERVE_BYTES))  # which no file system can compress
                return True
            if free < _RESERVE_BYTES:
                self._faults.cannot_write(self._path.parent)
        return False

    def release(self) -> None:
        with suppress(OSError):
            self._path.unlink()
        self._released.set()

    async def keep(self) -> None:
        """Take it again, once there is room."""
        while True:
            if self.take():
                self._released = trio.Event()
                await self._released.wait()
            await trio.sleep(_REFILL_SECONDS)


@dataclass(eq=False)
class FinalSave:
    """This object saves what is unsaved before the server ends, or says why it cannot."""

    _paths: Paths
    _reserve: DiskReserve
    _archive: LayoutArchive
    _delivery: DeliveryQueue
    _turns: TurnTable
    _approvals: Approvals
    _store: Store

    async def save_missed(self) -> None:
        """Store all that the database has missed, or raise ``StoreError``."""
        await self._delivery.catch_up()
        await self._turns.catch_up()
        await self._approvals.save()
        await self._store.catch_up()

    async def save_or_refuse(self, keep_programs: bool) -> None:
        """Save all, or refuse to end. Either way the server goes on as before."""
        if problems := await self._save(keep_programs=keep_programs):
            raise RefusedError(
                f"The server was left running. {' '.join(problems)} "
                "Then try again, or add --force to go ahead and lose what is unsaved."
            )

    async def save_at_last(self) -> None:
        """Try for the last time. Messages that the database will not take go into a file."""
        if not await self._save(keep_programs=False):
            return
        deadline = trio.current_time() + _LAST_TRY_SECONDS
        while await self._save_records():
            if trio.current_time() > deadline:
                log.error("The server is ending with records that it could not save.")
                self._write_out_messages()
                return
            await trio.sleep(_RETRY_SECONDS)

    async def _save(self, *, keep_programs: bool) -> list[str]:
        """Return what fails even with the reserve's room. Records come first, since they are small."""

        async def attempt() -> list[str]:
            return await self._save_records() + await self._archive.catch_up(keep_programs=keep_programs)

        if not await attempt():
            return []
        self._reserve.release()
        return await attempt()

    async def _save_records(self) -> list[str]:
        try:
            await self.save_missed()
        except StoreError as error:
            return [f"Messages and other records cannot be saved. {error}"]
        return []

    def _write_out_messages(self) -> None:
        if messages := self._delivery.listing(everything=True):
            path = (
                self._paths.state_folder / f"{_UNSAVED}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.json"
            )
            try:
                write_whole(path, json.dumps(messages, indent=2).encode())
            except OSError as error:
                log.error("Cannot write %s: %s", path, error)


def tell_of_unsaved_messages(folder: Path, faults: Faults) -> None:
    for path in sorted(folder.glob(f"{_UNSAVED}-*.json")):
        faults.tell(
            f"A server ended while it could not write its database. The messages that it held are in {path}. "
            "Send again those that have not arrived and are not queued, and then delete the file."
        )
