"""A process takes on its caller's traits just before it becomes a pane's program.

What the system refuses, such as a higher hard limit or priority, is met as nearly as it allows.
Run as a script with the traits as JSON and then a command, it takes them on and becomes that command.
"""

import json
import os
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

assert sys.platform != "win32"

import resource  # noqa: E402

if TYPE_CHECKING:
    from zerotui.platform.process_traits import Traits

_PR_SET_NO_NEW_PRIVS = 38


def take_on(traits: "Traits") -> None:
    if sys.platform == "linux":
        _take_on_linux(traits)
    if "umask" in traits:
        os.umask(traits["umask"])
    if "nice" in traits:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, 0, traits["nice"])
    ignored = traits.get("ignored_signals", ())
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        # Ignored signals, such as Python's SIGPIPE, would survive exec.
        signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, signal.valid_signals() & {*traits.get("blocked_signals", ())})
    for limit in traits.get("limits", ()):  # last, since a low one could stop the steps above
        with suppress(OSError, ValueError, OverflowError):
            _set_limit(*limit)


def _set_limit(kind: int, soft: int, hard: int) -> None:
    try:
        resource.setrlimit(kind, (soft, hard))
    except (OSError, ValueError):
        most = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if soft == resource.RLIM_INFINITY else min(soft, most), most))


if sys.platform == "linux":

    def _take_on_linux(traits: "Traits") -> None:
        """Take on Linux's own traits. A library loads only if one needs it, since that takes time."""
        if "scheduler" in traits:
            policy, priority = traits["scheduler"]
            with suppress(OSError):
                os.sched_setscheduler(0, policy, os.sched_param(priority))
        if "cpus" in traits:
            with suppress(OSError):
                os.sched_setaffinity(0, traits["cpus"] or range(os.sysconf("SC_NPROCESSORS_CONF")))
        if "oom_score" in traits:
            with suppress(OSError), open("/proc/self/oom_score_adj", "wb", buffering=0) as file:
                file.write(b"%d" % traits["oom_score"])
        if "io_priority" in traits:
            import psutil

            io_class, level = traits["io_priority"]
            has_levels = io_class in (psutil.IOPRIO_CLASS_RT, psutil.IOPRIO_CLASS_BE)
            with suppress(OSError, psutil.Error):
                psutil.Process().ionice(io_class, level if has_levels else 0)
        if "personality" in traits or traits.get("no_new_privileges"):
            import ctypes

            libc = ctypes.CDLL(None)
            if "personality" in traits:
                libc.personality(ctypes.c_ulong(traits["personality"]))
            if traits.get("no_new_privileges"):
                libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))


if __name__ == "__main__":
    take_on(json.loads(sys.argv[1]))
    try:
        os.execv(sys.argv[2], sys.argv[2:])
    except OSError as error:
        print(f"zerotui: Cannot start {sys.argv[2]}: {error.strerror}.", file=sys.stderr)
        sys.exit(127)
