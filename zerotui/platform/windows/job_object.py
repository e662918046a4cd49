"""A job object holds a program and all that it starts, however their parents come and go."""

import sys
from contextlib import suppress
from typing import Any

import psutil

assert sys.platform == "win32"

import pywintypes
import win32api
import win32con
import win32job

_LIMITS = win32job.JobObjectExtendedLimitInformation
_KILLED = 137


class Job:
    """A job is a group of processes that end when this process does, in whatever way. None can leave."""

    def __init__(self, pid: int) -> None:
        self._handle: Any = win32job.CreateJobObject(None, "")  # type: ignore[func-returns-value]
        self._limit(win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
        self._add(pid)
        with suppress(psutil.Error):  # it has been running for a moment already
            for early in psutil.Process(pid).children(recursive=True):
                self._add(early.pid)

    def _add(self, pid: int) -> None:
        rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
        with suppress(pywintypes.error):  # it has exited
            win32job.AssignProcessToJobObject(self._handle, win32api.OpenProcess(rights, False, pid))

    def _limit(self, flags: int) -> None:
        limits = win32job.QueryInformationJobObject(self._handle, _LIMITS)
        limits["BasicLimitInformation"]["LimitFlags"] = flags
        win32job.SetInformationJobObject(self._handle, _LIMITS, limits)

    def members(self) -> tuple[int, ...]:
        return tuple(win32job.QueryInformationJobObject(self._handle, win32job.JobObjectBasicProcessIdList))

    def holds(self, pid: int) -> bool:
        return pid in self.members()

    def end(self) -> None:
        win32job.TerminateJobObject(self._handle, _KILLED)

    def spare(self) -> None:
        """Let its members outlive it."""
        self._limit(0)
