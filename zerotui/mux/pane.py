"""A pane joins one program, its terminal and its emulator."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil
import trio

from zerotui.errors import RefusedError
from zerotui.mux.journal import PaneJournal
from zerotui.mux.pane_record import PaneRecord
from zerotui.mux.typed_input import TypedInput
from zerotui.platform.processes import name_of
from zerotui.protocol.wire import MAX_INPUT, AgentState
from zerotui.runtime.bus import Signal
from zerotui.terminal.emulator import Emulator
from zerotui.terminal.pty import Pty
from zerotui.text.strings import one_line


@dataclass(frozen=True)
class PaneStatus:
    """A status is what ``zerotui.agents`` makes of the pane's program."""

    agent: str | None = None
    state: AgentState = "unknown"
    queued: int = 0
    resets_at: float | None = None  # of the usage limit that it is at
    background: int = 0


class Pane:
    """A pane holds a program's terminal and screen, and the input that waits for it."""

    def __init__(self, record: PaneRecord, pty: Pty, emulator: Emulator) -> None:
        self.id = record.id
        self.record = record
        self.emulator = emulator
        self.journal: PaneJournal | None = None
        self.bell = False
        self.needs_redraw = False  # its screen was lost while its program ran on
        self.changed = Signal()  # the screen, what was typed, or whether the program lives
        self.painters: set[Callable[[], None]] = set()  # of the viewers that show this pane
        self.listeners: set[Callable[[bytes], None]] = set()  # given the program's output
        self.status = PaneStatus(record.agent)
        self.unsent = bytearray()
        self.input_arrived = Signal()
        self.turn_to_type = trio.StrictFIFOLock()
        self._held_back: bytearray | None = None
        self.begin(pty)

    def begin(self, pty: Pty) -> None:
        """Take on a program, and reset all that described the last one."""
        self.pty = pty
        self.alive = True
        self.is_paused = False  # it has no program, and Enter starts one
        self.failure = ""  # why its program could not be started again
        self.exited = trio.Event()
        self.exit_code: int | None = None
        self.running = ""
        self.is_flooding = False
        self.last_output = self.opened_at = trio.current_time()
        self.typed = TypedInput()
        self._folder_when_reported = ""

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def state(self) -> AgentState:
        return "done" if self.status.state == "idle" and self.record.unseen else self.status.state

    @property
    def has_printed(self) -> bool:
        return self.last_output != self.opened_at

    def mark_seen(self) -> None:
        if self.record.unseen or self.record.notice:
            self.record.unseen = False
            self.record.notice = ""
            self.changed.fire()

    def current_folder(self) -> str:
        """Return the folder that the program last reported (OSC 7), unless it has moved on since."""
        actual, reported = self._process_folder(), self.emulator.reported.folder
        choices = (reported, actual) if actual in ("", self._folder_when_reported) else (actual, reported)
        return next(filter(os.path.isdir, choices), self.record.last_folder or self.record.folder)

    def note_reported_folder(self) -> None:
        self._folder_when_reported = self._process_folder()

    def note_folder(self) -> bool:
        """Put the current folder in the record, and return whether that is news."""
        before = self.record.last_folder
        if self.alive:
            self.record.last_folder = self.current_folder()
        return self.record.last_folder != before

    def _process_folder(self) -> str:
        with suppress(psutil.Error, OSError):
            return psutil.Process(self.pty.pid).cwd() if self.alive else ""
        return ""

    def foreground_program(self) -> str:
        """Name the job that has the keyboard, unless that is the pane's own program."""
        pid = self.pty.foreground_pid() if self.alive else None
        if pid is None or pid == self.pty.pid:
            return ""
        with suppress(psutil.Error):
            return one_line(name_of(psutil.Process(pid)))
        return ""

    def busy_with(self) -> str:
        """Name what closing the pane would interrupt. A shell at its prompt with no jobs is nothing."""
        if not self.alive:
            return ""
        with suppress(psutil.Error):
            process = psutil.Process(self.pty.pid)
            program = self.record.command[0]
            # A shell that has become another program by exec counts as that program.
            if self.record.is_shell and os.path.normcase(name_of(process))[:15] in _names_of(program):
                return self.foreground_program() or one_line(next(map(name_of, process.children()), ""))
            return self.foreground_program() or one_line(name_of(process))
        return ""

    def not_running(self) -> RefusedError:
        what = "waits to be run again." if self.is_paused else "has exited."
        if self.failure:
            what = f"did not start. {self.failure}"
        return RefusedError(f"The program in {self.name!r} {what} `zerotui rerun {self.id}` starts it.")

    def check_alive(self) -> None:
        if not self.alive:
            raise self.not_running()

    def write(self, data: bytes) -> None:
        """Queue input for the program: all of it, or none."""
        self.check_alive()
        if len(self.unsent) + len(data) > MAX_INPUT:
            raise RefusedError(
                f"At most {MAX_INPUT >> 20} MB of input can wait for {self.name!r}. Send less at once."
            )
        if data := data if self.unsent else data[self.pty.write_now(data) :]:
            self.unsent += data
            self.input_arrived.fire()

    def press(self, data: bytes, *, by_hand: bool = False) -> None:
        """Write keys or text that someone types, and note them as typed."""
        if self._held_back is not None and len(self._held_back) + len(data) <= MAX_INPUT:
            self._held_back += data
        else:
            self.write(data)
            self.note_typed(data, by_hand=by_hand)
            self.changed.fire()

    def note_typed(self, data: bytes, *, by_hand: bool = False) -> None:
        self.typed.add(data, trio.current_time(), by_hand=by_hand)
        self.note_unfinished_message(False)

    def note_unfinished_message(self, is_half_in: bool) -> None:
        """Record whether a message has been typed without its Enter, for a server that follows a crash."""
        if self.journal:
            self.journal.note_draft(is_half_in or bool(self.typed.pending))

    def note_doubtful_draft(self) -> None:
        """Note that a message may have stayed in the input line, where the next must not join it."""
        self.note_typed(b"?")
        self.typed.is_in_doubt = True

    def forget_typed(self) -> None:
        """Forget what was typed, since it went to something that has gone, such as a dialog."""
        self.typed.pending = ""
        self.typed.is_in_doubt = False
        self.note_unfinished_message(False)

    @contextmanager
    def holding_keys(self) -> Iterator[None]:
        """Keep what is typed out of a message that is half in. It follows afterwards."""
        held = self._held_back = bytearray()
        try:
            yield
        finally:
            self._held_back = None
            with suppress(RefusedError):
                if held:
                    self.press(bytes(held), by_hand=True)

    def resize(self, size: tuple[int, int]) -> None:
        if size != self.emulator.size:
            if self.journal:
                self.journal.add_resize(*size)
            self.emulator.resize(*size)
            self.pty.resize(*size)
            self.touch()

    def announce(self, note: str, *, clear: bool = False) -> None:
        """Write a line of our own under what the last program left. ``clear`` moves it all into history."""
        emulator = self.emulator
        line = f"[zerotui: {note}]"
        emulator.retire()
        if not "".join(emulator.lines(emulator.last_rows(0))).endswith(line):
            emulator.feed(f"\x1b[2m{line}\x1b[m\r\n".encode(errors="replace"))
        if clear and (row := emulator.view().cursor[1]):
            emulator.feed(b"\x1b[%dS\x1b[H" % row)
        if self.journal:
            self.journal.checkpoint(emulator)
        self.touch()

    def touch(self) -> None:
        self.changed.fire()
        for paint in self.painters:
            paint()

    def finish(self, exit_code: int | None) -> None:
        if self.alive:
            self.alive = False
            self.exit_code = exit_code
            self.running = ""
            self.exited.set()
            self.unsent.clear()
            self.emulator.end_update()
            self.touch()


def _names_of(program: str) -> set[str]:
    """Return what the system may call a process started from this path. Linux keeps 15 characters."""
    names = {os.path.basename(path) for path in (program, os.path.realpath(program))}
    if sys.platform == "win32":
        names |= {f"{name}.exe" for name in names}
    elif sys.platform == "darwin" and "sh" in names:
        names.add("bash")  # which its sh hands over to
    return {os.path.normcase(name)[:15] for name in names}
