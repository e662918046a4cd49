"""This function waits for a window's view to settle after a turn of the wheel."""

import time
from collections.abc import Callable

from zerotui.features.desktop.scroll_stitcher import View

_LOOK_SECONDS = 0.04
_DOUBT_SECONDS = 0.4
_MAX_CHANGES = 20  # a program that redraws by itself never settles


def settled_view(read: Callable[[], View], before: View) -> View:
    """Read a view until it stops changing, and return it.

    Two kinds of view must last longer to be believed. One is the view from before, since the program may
    not have answered yet. The other is a shorter view: reading takes many requests, and silently misses
    the rows that a page replaces meanwhile.
    """
    view, changed_at = before, time.monotonic()
    changes = repeats = 0
    while changes < _MAX_CHANGES:
        time.sleep(_LOOK_SECONDS)
        lasted = time.monotonic() - changed_at
        previous, view = view, read()
        if view != previous:
            changed_at, changes, repeats = time.monotonic(), changes + 1, 0
            continue
        repeats += 1
        is_doubtful = view == before or len(view) < len(before)
        if not is_doubtful or (repeats > 1 and lasted >= _DOUBT_SECONDS):
            break
    return view
