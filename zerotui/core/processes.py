"""Ending a command that zerotui has started outside any pane."""

from contextlib import suppress

import psutil


def end_tree(pid: int) -> None:
    with suppress(psutil.Error):
        top = psutil.Process(pid)
        for process in (top, *top.children(recursive=True)):
            with suppress(psutil.Error):
                process.kill()
