"""A process carries a mark, by which the server knows where it came from after it has detached.

A mark is a number that stands for a home, a pane, and the agent whose rights a process has, if any.
Every pane has one in a variable. On Linux an agent's processes also have one as their soft limit on file
locks: the kernel no longer enforces that limit, and it is inherited through setsid, double forks and a
cleared environment.
"""

import os
import sys
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress

from zerotui.platform import server_address

if sys.platform == "linux":
    import resource

VARIABLE = "ZEROTUI_MARK"
_RLIMIT_LOCKS = 10  # Python has no name for it
# From the top: a tag, 23 bits for the home, 32 for the pane and agent, and one that says there is an agent.
_TAG, _TAG_SHIFT, _HOME_SHIFT = 0x7A, 56, 33


def mark_for(pane: str, agent: str | None) -> int:
    home = zlib.crc32(os.fsencode(server_address.run_folder())) >> 9
    return _TAG << _TAG_SHIFT | home << _HOME_SHIFT | _owner(pane, agent) << 1 | bool(agent)


def _owner(pane: str, agent: str | None) -> int:
    return zlib.crc32(f"{pane} {agent or ''}".encode(errors="replace"))


def stands_for(mark: int, pane: str, agent: str | None) -> bool:
    return mark >> 1 & 0xFFFFFFFF == _owner(pane, agent)


def has_agent(mark: int) -> bool:
    return bool(mark & 1)


def _is_mark(number: int) -> bool:
    return number >> _TAG_SHIFT == _TAG


def find(pid: int, environment: Mapping[str, str]) -> int | None:
    """Return a process's mark. One from another home does not count: that process only tests this one."""
    numbers = []
    if sys.platform == "linux":
        with suppress(OSError):
            numbers.append(resource.prlimit(pid, _RLIMIT_LOCKS)[0])
    with suppress(KeyError, ValueError):
        numbers.append(int(environment[VARIABLE]))
    marks = filter(_is_mark, numbers)
    return next((mark for mark in marks if mark >> _HOME_SHIFT == mark_for("", None) >> _HOME_SHIFT), None)


def _soft_limit(soft: int, hard: int, mark: int | None) -> int:
    if mark and has_agent(mark) and hard < 0:  # under a finite hard limit there is no room for it
        return mark
    return hard if _is_mark(soft) else soft


def in_limits(limits: Iterable[tuple[int, int, int]], mark: int | None) -> list[tuple[int, int, int]]:
    """Return these resource limits with an agent's mark, or else with none."""
    carrier = _RLIMIT_LOCKS if sys.platform == "linux" else None
    return [
        (kind, _soft_limit(soft, hard, mark) if kind == carrier else soft, hard)
        for kind, soft, hard in limits
    ]


def put(pid: int, mark: int | None) -> None:
    """Give a running process an agent's mark, or else take its mark away. Later children inherit that."""
    if sys.platform == "linux" and pid > 0:
        with suppress(OSError, ValueError):  # it has gone, or is another user's
            soft, hard = resource.prlimit(pid, _RLIMIT_LOCKS)
            resource.prlimit(pid, _RLIMIT_LOCKS, (_soft_limit(soft, hard, mark), hard))
