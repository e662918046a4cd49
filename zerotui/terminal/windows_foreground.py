"""Windows has no job control, so which program has a pane's keyboard is guessed from parentage."""

import struct
import sys
from contextlib import suppress

import psutil

assert sys.platform == "win32"

from zerotui.platform.processes import name_of
from zerotui.platform.windows.job_object import Job

_SHELLS = {"cmd", "powershell", "pwsh", "bash", "sh", "zsh", "fish", "nu"}
_CONSOLE_HOSTS = {"conhost", "openconsole"}
_HEADER_OFFSET, _SUBSYSTEM_OFFSET, _GUI = 0x3C, 0x5C, 2  # in a PE file


class ForegroundFinder:
    """This finds the program that has one pane's keyboard.

    A shell gives the keyboard to its newest console program. Any other program keeps it until it exits.
    """

    def __init__(self, root: int, job: Job) -> None:
        self._root = self._leader = root
        self._job = job
        self._members: tuple[int, ...] = ()
        self._is_shell = True

    def pid(self) -> int | None:
        members = self._job.members()
        # Finding children reads every process of the machine.
        if members != self._members and (self._is_shell or self._leader not in members):
            self._members = members
            with suppress(psutil.Error, OSError):
                self._descend()
        return self._leader if self._leader in members else None

    def _descend(self) -> None:
        self._leader = self._root
        self._is_shell = True
        leader = psutil.Process(self._root)
        while _name_of(leader) in _SHELLS:
            children = leader.children() if len(self._members) > 1 else []
            if not (jobs := list(filter(_uses_console, children))):
                return
            leader = max(jobs, key=psutil.Process.create_time)
            self._leader = leader.pid
        self._is_shell = False


def _name_of(process: psutil.Process) -> str:
    return name_of(process).lower().removesuffix(".exe")


def _uses_console(process: psutil.Process) -> bool:
    """Tell a console program from one with windows, which a shell does not wait for."""
    with suppress(psutil.Error, OSError, struct.error), open(process.exe(), "rb") as file:
        file.seek(_HEADER_OFFSET)
        file.seek(struct.unpack("<I", file.read(4))[0] + _SUBSYSTEM_OFFSET)
        return struct.unpack("<H", file.read(2))[0] != _GUI and _name_of(process) not in _CONSOLE_HOSTS
    return process.is_running()
