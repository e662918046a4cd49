"""The server's limit on open files. Some are kept free, so that it can always save and answer."""

import os
import sys

import psutil

from zerotui.core.errors import RefusedError

if sys.platform != "win32":
    import resource

# How many must be free for each of these. Panes are refused first, so that the rest goes on working.
FOR_A_PANE, FOR_A_CONNECTION, FOR_A_START = 64, 12, 8


def are_free(wanted: int) -> bool:
    if sys.platform != "win32":
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        try:
            return limit < 0 or psutil.Process().num_fds() + wanted <= limit
        except OSError:  # counting them needs one too
            return False
    return True


def refusal(remedy: str) -> RefusedError:
    limit = os.sysconf("SC_OPEN_MAX") if sys.platform != "win32" else 0
    return RefusedError(
        f"The server is at its limit of {limit} open files. {remedy}, "
        "or run `zerotui server restart` from a shell with a higher `ulimit -Hn`."
    )
