"""This outer terminal only reads and looks for marks, so that it takes little from what it measures."""

import os
import re
import select
import subprocess
import termios
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

SIZE = (200, 50)
PATIENCE = 300.0

_ANSWERS = {
    b"\x1b[c": b"\x1b[?62;22c",
    b"\x1b[>c": b"\x1b[>41;379;0c",
    b"\x1b[>q": b"\x1bP>|XTerm(379)\x1b\\",
    b"\x1b]10;?": b"\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
    b"\x1b]11;?": b"\x1b]11;rgb:0000/0000/0000\x1b\\",
}
_queries = re.compile(b"|".join(map(re.escape, _ANSWERS))).findall


class Terminal:
    def __init__(self, argv: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        self.bytes_read = 0
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, SIZE[::-1])
        take_terminal = ["sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(slave)]
        self.process = subprocess.Popen(
            [*take_terminal, *argv], cwd=folder, env=environment, stdout=slave, start_new_session=True
        )
        os.close(slave)

    def type(self, text: str) -> None:
        os.write(self._master, text.encode())

    def resize(self, columns: int, lines: int) -> None:
        termios.tcsetwinsize(self._master, (lines, columns))

    def _read(self, deadline: float) -> bytes:
        if not select.select([self._master], [], [], max(deadline - time.perf_counter(), 0))[0]:
            return b""
        data = os.read(self._master, 1 << 16)
        self.bytes_read += len(data)
        for query in _queries(data):
            os.write(self._master, _ANSWERS[query])
        return data

    def wait_for(self, mark: str) -> None:
        """A mark should be one character, since a multiplexer may paint a word in pieces."""
        wanted, seen, deadline = mark.encode(), b"", time.perf_counter() + PATIENCE
        while wanted not in (seen := seen[-len(wanted) :] + (data := self._read(deadline))):
            if not data:
                raise TimeoutError(f"{mark!r} was never painted")

    def time(self, keys: str, mark: str) -> float:
        started = time.perf_counter()
        self.type(keys)
        self.wait_for(mark)
        return time.perf_counter() - started

    def wait_for_any(self) -> None:
        self._read(time.perf_counter() + PATIENCE)

    def drain(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            self._read(deadline)

    def close(self) -> None:
        os.close(self._master)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
