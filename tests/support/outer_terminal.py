"""A real PTY with the UI attached, standing where the person's terminal would."""

import os
import re
import select
import subprocess
import termios
import threading
from contextlib import suppress
from pathlib import Path

from tests.support.home import Home
from tests.support.waiting import until
from zerotui.protocol.cell_style import Style, style_from_key
from zerotui.protocol.text_runs import cells_of
from zerotui.terminal.effects import Effect, Reply
from zerotui.terminal.emulator import Emulator

PREFIX = "\x02"
SIDEBAR = 22
LEFT, WHEEL_UP, WHEEL_DOWN, MOVED = 0, 64, 65, 32


class Outer:
    def __init__(
        self,
        home: Home,
        size: tuple[int, int] = (100, 30),
        *,
        cwd: Path | None = None,
        env: dict[str, str] | None = None,
        colors: tuple[str, str] = ("#ffffff", "#000000"),
        argv: list[str] | None = None,
    ) -> None:
        self.emulator = Emulator(*size)
        self.emulator.set_default_colors(*colors)
        self.output = bytearray()
        self.effects: list[Effect] = []
        self.reading = threading.Event()
        self.reading.set()
        self._lock = threading.RLock()
        self._closing = False
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, size[::-1])
        # A session leader that opens a terminal makes it its own. This avoids forking beside our threads.
        take_terminal = ["sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(slave)]
        self.process = subprocess.Popen(
            [*take_terminal, *(argv or [home.executable])],
            cwd=cwd or home.folder,
            env={**home.env, **(env or {})},
            stdout=slave,
            start_new_session=True,
        )
        os.close(slave)
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self) -> None:
        with suppress(OSError):
            while not self._closing:
                if not (self.reading.wait(0.05) and select.select([self._master], [], [], 0.05)[0]):
                    continue
                if not (data := os.read(self._master, 1 << 16)):
                    return
                with self._lock:
                    self.output += data
                    effects = self.emulator.feed(data)
                    self.effects += effects
                for effect in effects:
                    if isinstance(effect, Reply):
                        self.type(effect.text)

    def hang_up(self) -> None:
        """Close the terminal, as closing its window does."""
        self._closing = True
        self._reader.join()
        os.close(self._master)

    def close(self) -> None:
        if not self._closing:
            self.hang_up()
        self.wait_for_exit()

    def wait_for_exit(self) -> int:
        until(lambda: self.process.poll() is not None, self.text)
        self._reader.join()
        return self.process.returncode

    def type(self, data: str | bytes) -> None:
        view = memoryview(data.encode() if isinstance(data, str) else data)
        while view:
            view = view[os.write(self._master, view) :]

    def command(self, keys: str) -> None:
        self.type(PREFIX + keys)

    def mouse(self, code: int, x: int, y: int, *, pressed: bool = True) -> None:
        self.type(f"\x1b[<{code};{x + 1};{y + 1}{'M' if pressed else 'm'}")

    def click(self, x: int, y: int) -> None:
        self.mouse(LEFT, x, y)
        self.mouse(LEFT, x, y, pressed=False)

    def drag(self, start: tuple[int, int], end: tuple[int, int]) -> None:
        self.mouse(LEFT, *start)
        self.mouse(LEFT | MOVED, *end)
        self.mouse(LEFT, *end, pressed=False)

    def resize(self, columns: int, lines: int) -> None:
        with self._lock:
            self.emulator.resize(columns, lines)
            termios.tcsetwinsize(self._master, (lines, columns))

    def rows(self) -> list[list[str]]:
        """The screen as a person sees it, one string a cell."""
        with self._lock:
            return [cells_of(self.emulator.runs(row)) for row in self.emulator.view().rows]

    def lines(self) -> list[str]:
        return ["".join(row).rstrip() for row in self.rows()]

    def text(self) -> str:
        return "\n".join(self.lines())

    def cursor(self) -> tuple[int, int, bool]:
        with self._lock:
            return self.emulator.view().cursor[:3]

    def styles(self) -> list[list[Style]]:
        with self._lock:
            rows = [self.emulator.runs(row) for row in self.emulator.view().rows]
        return [[style_from_key(run[1]) for run in row for _ in range(run[2])] for row in rows]

    def see(self, text: str) -> tuple[int, int]:
        """Wait for text, and return the cell where it starts."""

        def place() -> tuple[int, int] | None:
            for y, row in enumerate(self.rows()):
                if (index := "".join(row).find(text)) >= 0:
                    return [x for x, cell in enumerate(row) for _ in cell][index], y
            return None

        return until(place, lambda: f"{text!r} is not in\n{self.text()}")

    def see_toast(self, text: str) -> None:
        """Wait for a toast's text, wherever its lines break. A scratch path in it has no fixed length."""

        def is_shown() -> bool:
            words = "".join(re.findall(r"│([^│\n]*)│ *$", self.text(), re.MULTILINE))
            return text.replace(" ", "") in words.replace(" ", "")

        until(is_shown, lambda: f"no toast says {text!r} in\n{self.text()}")

    def miss(self, text: str) -> None:
        until(lambda: text not in self.text(), lambda: f"{text!r} is still in\n{self.text()}")

    def is_cooked(self) -> bool:
        return bool(termios.tcgetattr(self._master)[3] & termios.ICANON)
