"""These tasks connect a pane's terminal to its emulator, for one run of its program."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import trio

from zerotui.errors import RefusedError
from zerotui.mux import events
from zerotui.mux.pacer import SLICE_SECONDS, SLICE_WHILE_TYPING, Pacer
from zerotui.mux.pane import Pane
from zerotui.mux.schema import BellRang, ClipboardSet, Notified
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.faults import Faults
from zerotui.terminal.effects import Bell, EchoedQuery, Effect, LimitPassed, Notify, Reply, SetClipboard
from zerotui.terminal.pty import READ_SIZE
from zerotui.text.strings import one_line, to_bytes

UPDATE_SECONDS = 1.0  # how long a synchronized update may hide the screen
# After the exit, read until the terminal closes or falls quiet. A grandchild may let it do neither.
_LAST_OUTPUT_SECONDS, _LAST_OUTPUT_ROUNDS = 0.2, 10
_LAST_READS = 64  # more than a terminal's buffer holds
_FOREGROUND_SECONDS = 0.1
_ALERT_SECONDS = 0.1
_ECHO_SIZE = 16  # after so little, looking for more would only delay it
_FLOOD_SIZE = 4000  # a read this large has found the terminal's buffer full
_REDRAW_SECONDS = 0.1
_JOURNAL_SECONDS = 5.0


@dataclass(eq=False)
class PaneIo:
    """This reads a program's output into its pane, and writes the pane's input to the program."""

    _pane: Pane
    _bus: Bus
    _faults: Faults
    _pacer: Pacer
    _status_changed: Callable[[], None]
    _last_alert: dict[type, float] = field(default_factory=dict)
    _reported_faults: set[str] = field(default_factory=set)
    _journal_changed: Signal = field(default_factory=Signal)

    async def run(self) -> None:
        """Serve the program until it has exited and its last output has been read."""
        pane = self._pane
        async with trio.open_nursery() as nursery:
            hung_up = trio.Event()
            nursery.start_soon(self._read, hung_up)
            for task in (self._write, self._follow_foreground, self._tend_journal, self._ask_for_redraw):
                nursery.start_soon(task)
            exit_code = await pane.pty.wait_for_exit()
            for _ in range(_LAST_OUTPUT_ROUNDS):
                last_output = pane.last_output
                with trio.move_on_after(_LAST_OUTPUT_SECONDS):
                    await hung_up.wait()
                if hung_up.is_set() or pane.last_output == last_output:
                    break
            nursery.cancel_scope.cancel()
        for _ in range(_LAST_READS):  # the reader may only have been resting, or the server slow
            if pane.pty.has_hung_up or not (data := pane.pty.read_now(linger=False)):
                break
            self._take(data)
        pane.finish(exit_code)
        self._bus.publish(events.PaneExited(pane.id, pane.name, exit_code))

    async def _read(self, hung_up: trio.Event) -> None:
        pane, emulator = self._pane, self._pane.emulator
        update, deadline = None, math.inf
        while not pane.pty.has_hung_up:
            if emulator.open_update != update:
                update = emulator.open_update
                deadline = trio.current_time() + UPDATE_SECONDS
            if update is None:  # a cancel scope would slow each echo
                await pane.pty.wait_readable()
            elif not await self._is_readable_by(deadline):
                emulator.end_update()
                pane.touch()
                continue
            await self._pacer.give_way(pane.id)
            if data := pane.pty.read_now(linger=False):
                seconds = self._take(data)
                pane.touch()
                if pane.is_flooding:
                    await self._pacer.rest(pane.id, seconds)
        hung_up.set()

    async def _is_readable_by(self, deadline: float) -> bool:
        with trio.move_on_at(deadline) as waiting:
            await self._pane.pty.wait_readable()
        return not waiting.cancelled_caught

    def _reads(self, data: bytes) -> Iterator[bytes]:
        """Yield this read, and then those that are ready within one slice of time."""
        pane, size, is_done = self._pane, 0, False
        is_in_the_way = self._pacer.is_in_the_way(pane.id)
        may_linger = pane.is_flooding and not is_in_the_way
        deadline = time.monotonic() + (SLICE_WHILE_TYPING if is_in_the_way else SLICE_SECONDS)
        while data:
            if pane.journal:
                pane.journal.add_output(data)
            for listener in pane.listeners:
                listener(data)
            size += len(data)
            yield data
            is_done = size < _ECHO_SIZE or time.monotonic() > deadline
            data = b"" if is_done else pane.pty.read_now(linger=may_linger and size >= _FLOOD_SIZE)
        pane.is_flooding = size >= _FLOOD_SIZE and (is_done or not may_linger)

    def _take(self, data: bytes) -> float:
        """Feed output to the emulator, act on its effects, and return how long that took."""
        pane, emulator, journal = self._pane, self._pane.emulator, self._pane.journal
        title, folder = emulator.reported.title, emulator.reported.folder
        pane.last_output, started = trio.current_time(), time.monotonic()
        try:
            for effect in emulator.feed_all(self._reads(data)):
                self._carry_out(effect)
        except Exception as error:  # a program that is not read from would block
            self._report_fault("printed something that zerotui failed on, so its screen may be wrong", error)
        seconds = time.monotonic() - started
        if journal and journal.is_due(seconds):
            journal.checkpoint(emulator)
        if journal and journal.needs_tending:
            self._journal_changed.fire()
        if emulator.reported.folder != folder:
            pane.note_reported_folder()
        if emulator.reported.title != title:
            self._bus.publish(events.TitleChanged(pane.id, pane.name, emulator.reported.title))
        return seconds

    def _report_fault(self, what: str, cause: Exception | None = None) -> None:
        if what not in self._reported_faults:
            self._reported_faults.add(what)
            details = f" Please report it, with the server's log: {one_line(repr(cause))}" if cause else ""
            self._faults.tell(f"The program in {self._pane.name!r} {what}.{details}", cause)

    def _carry_out(self, effect: Effect) -> None:
        pane = self._pane
        match effect:
            case EchoedQuery() if self._is_repeat(effect):
                pass
            case Reply(text):
                with suppress(RefusedError):  # it asks and never reads
                    pane.write(to_bytes(text))
            case SetClipboard(text) if pane.painters:  # or it could come into sight before a UI hears of it
                self._bus.publish(ClipboardSet(text, pane=pane.id, name=pane.name))
            case LimitPassed(what):
                self._report_fault(what)
            case Bell() | Notify() if not self._is_repeat(effect):
                if isinstance(effect, Notify):
                    self._bus.publish(Notified(pane.id, pane.name, effect.title, effect.body))
                else:
                    self._bus.publish(BellRang(pane.id, pane.name))
                if not pane.painters and not pane.bell:
                    pane.bell = True
                    self._status_changed()

    def _is_repeat(self, effect: Effect) -> bool:
        now = self._pane.last_output
        if now - self._last_alert.get(type(effect), -math.inf) <= _ALERT_SECONDS:
            return True
        self._last_alert[type(effect)] = now
        return False

    async def _write(self) -> None:
        pane = self._pane
        while True:
            await pane.input_arrived.until(lambda: pane.unsent)
            del pane.unsent[: await pane.pty.write_some(bytes(pane.unsent[:READ_SIZE]))]
            await trio.lowlevel.checkpoint()

    async def _follow_foreground(self) -> None:
        """Keep the pane's folder and foreground program up to date.

        A job or a change of folder comes with some output, if only an echo, so this needs no polling.
        """
        pane = self._pane
        while True:
            await trio.sleep(_FOREGROUND_SECONDS)
            has_moved = pane.note_folder()
            running = pane.foreground_program()
            if has_moved or running != pane.running:
                pane.running = running
                self._status_changed()
            if trio.current_time() - pane.last_output > _FOREGROUND_SECONDS:
                await pane.changed.wait()

    async def _tend_journal(self) -> None:
        pane = self._pane
        while True:
            if not (pane.journal and pane.journal.needs_tending):
                await self._journal_changed.wait()
            await trio.sleep(_JOURNAL_SECONDS)
            if pane.journal:
                await pane.journal.drop_spare()
            if pane.journal and pane.journal.failure:
                pane.journal.checkpoint(pane.emulator)
                self._status_changed()

    async def _ask_for_redraw(self) -> None:
        """Resize a pane whose screen was lost, since only that makes a program draw itself afresh."""
        pane = self._pane
        if pane.needs_redraw:
            pane.needs_redraw = False
            columns, lines = pane.emulator.size
            pane.pty.resize(columns - 1, lines)
            try:
                await trio.sleep(_REDRAW_SECONDS)
            finally:
                pane.pty.resize(*pane.emulator.size)
