"""Traits are what a child inherits besides variables: its umask, limits, priorities and signals."""

import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

import psutil

from zerotui.platform import process_marks

# These come from the pane's own terminal, so they work there even if the caller's shell has turned them off,
# as it does for `&` and `$(...)`. Python and Node.js ignore the last two, whatever their parents did.
_ALWAYS_DEFAULT = ("SIGINT", "SIGQUIT", "SIGTSTP", "SIGTTIN", "SIGTTOU", "SIGWINCH", "SIGPIPE", "SIGXFSZ")
_LINUX_LIMITS = range(16)
_ORDINARY_SIGNALS = 31


class Traits(TypedDict, total=False):
    """These are one process's traits. Each is left out where the system does not tell it."""

    umask: int
    limits: list[tuple[int, int, int]]  # the resource, and its soft and hard limits
    nice: int
    scheduler: tuple[int, int]  # the policy, and the priority within it
    cpus: list[int]  # empty for all of them
    io_priority: tuple[int, int]
    oom_score: int
    personality: int
    no_new_privileges: bool
    ignored_signals: list[int]
    blocked_signals: list[int]


class Environment(dict[str, str]):
    """An environment is a process's variables, together with the traits that its children inherit."""

    def __init__(self, variables: Mapping[str, str], traits: Traits) -> None:
        super().__init__(variables)
        self.traits = traits


def traits_in(environment: Mapping[str, str]) -> Traits:
    """Return an environment's traits. Plain variables have none, so their child keeps the server's."""
    return environment.traits if isinstance(environment, Environment) else {}


def umask_option(environment: Mapping[str, str]) -> dict[str, Any]:
    """Return the option of ``subprocess`` that gives a child this environment's umask, if it has one."""
    traits = traits_in(environment)
    return {"umask": traits["umask"]} if "umask" in traits else {}


def of_process(pid: int, stated: object = None) -> Traits:
    """Read a process's traits. ``stated`` is what it says of itself, from ``client_traits``."""
    traits = _from_statement(stated)
    if sys.platform != "win32":
        with suppress(OSError):
            traits["nice"] = os.getpriority(os.PRIO_PROCESS, pid)
    if sys.platform == "linux":
        for read in (_read_status, _read_limits, _read_scheduling, _read_personality):
            with suppress(OSError, ValueError, LookupError, psutil.Error):  # it has gone, or hides this
                traits |= read(pid)
    return traits


def _from_statement(stated: object) -> Traits:
    match stated:
        case [int(umask), list(limits)] if all(map(_is_limit, limits)):
            return {"umask": umask & 0o777, "limits": limits}
    return {}


def _is_limit(limit: object) -> bool:
    return isinstance(limit, list) and [type(each) for each in limit] == [int] * 3


if sys.platform == "linux":
    import resource

    def _read_status(pid: int) -> Traits:
        lines = Path(f"/proc/{pid}/status").read_bytes().split(b"\n")
        status = {name: value for name, _, value in (line.partition(b":") for line in lines)}
        blocked = int(status[b"SigBlk"], 16)
        if blocked.bit_count() > _ORDINARY_SIGNALS:  # as for the moment in which it starts a thread or child
            blocked = 0
        return {
            "umask": int(status[b"Umask"], 8),
            "ignored_signals": _signals_in(int(status[b"SigIgn"], 16)),
            "blocked_signals": _signals_in(blocked),
            "no_new_privileges": bool(int(status.get(b"NoNewPrivs", 0))),
        }

    def _signals_in(mask: int) -> list[int]:
        found = {bit + 1 for bit in range(mask.bit_length()) if mask >> bit & 1}
        return sorted(found - {signal.Signals[name] for name in _ALWAYS_DEFAULT})

    def _read_limits(pid: int) -> Traits:
        limits = [(kind, *resource.prlimit(pid, kind)) for kind in _LINUX_LIMITS]
        return {"limits": process_marks.in_limits(limits, None)}

    def _read_scheduling(pid: int) -> Traits:
        cpus = os.sched_getaffinity(pid)
        io_class, io_level = psutil.Process(pid).ionice()
        return {
            "scheduler": (os.sched_getscheduler(pid), os.sched_getparam(pid).sched_priority),
            "cpus": [] if len(cpus) == os.cpu_count() else sorted(cpus),
            "io_priority": (int(io_class), io_level),
            "oom_score": int(Path(f"/proc/{pid}/oom_score_adj").read_bytes()),
        }

    def _read_personality(pid: int) -> Traits:
        return {"personality": int(Path(f"/proc/{pid}/personality").read_bytes(), 16)}
