"""These functions name and end processes. Workers use them, so they load no trio."""

import os
from contextlib import suppress

import psutil


def name_of(process: psutil.Process) -> str:
    try:
        return process.name()
    except OSError:  # Wine cannot tell a process's file
        return os.path.basename("".join(process.cmdline()[:1]))


def end_tree(pid: int) -> None:
    with suppress(psutil.Error):
        top = psutil.Process(pid)
        for process in (top, *top.children(recursive=True)):
            with suppress(psutil.Error):
                process.kill()
