"""The server keeps some open files free under its limit, so that it can always save and answer."""

import sys

import psutil

from zerotui.errors import RefusedError

if sys.platform != "win32":
    import resource

# How many must be free for each of these. Panes are refused first, so that the rest goes on working.
FOR_A_PANE, FOR_A_CONNECTION, FOR_A_START = 64, 12, 8


def _limit() -> int:
    """Return the limit on open files, which is negative if there is none."""
    if sys.platform != "win32":
        return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return -1


def are_free(wanted: int) -> bool:
    if sys.platform != "win32":
        try:
            return _limit() < 0 or psutil.Process().num_fds() + wanted <= _limit()
        except OSError:  # counting them needs one too
            return False
    return True


def refusal(remedy: str) -> RefusedError:
    return RefusedError(
        f"The server is at its limit of {_limit()} open files. {remedy}, "
        "or run `zerotui server restart` from a shell with a higher `ulimit -Hn`."
    )
