"""This is the main loop of a worker's process, which talks JSON lines on standard input and output."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from zerotui.errors import ZerotuiError
from zerotui.runtime.worker_operations import Handler

T = TypeVar("T")
_Call = tuple[str, Any, threading.Event]  # an operation, its request, and whether it has been cancelled

_NICENESS = 10
_LOOK_SECONDS = 0.05
_BEAT_SECONDS = 1.0  # between signs of life, from a handler that yields None


def serve(
    *handlers: Handler, is_urgent: bool = False, take_note: Callable[[Any], None] = lambda note: None
) -> None:
    """Handle operations until the server ends, and the process with it.

    In another thread, ``take_note`` gets what the server posts, and None when a call is cancelled.
    """
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # native libraries print
    requests = os.fdopen(os.dup(0), "rb")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)  # and a plugin may read
    if not is_urgent:
        _give_way()
    calls: SimpleQueue[_Call] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls, take_note), daemon=True).start()

    def reply(kind: str, **fields: object) -> None:
        print(json.dumps({"type": kind, **fields}), file=replies, flush=True)

    by_name = dict(handlers)
    while True:
        operation, request, cancelled = calls.get()
        told_at = -_BEAT_SECONDS
        try:
            with closing(by_name[operation](request)) as steps:
                while not cancelled.is_set():
                    if (item := next(steps)) is not None or time.monotonic() > told_at + _BEAT_SECONDS:
                        reply("item", value=item)
                        told_at = time.monotonic()
            reply("result", value=None)
        except StopIteration as end:
            reply("result", value=end.value)
        except ZerotuiError as error:
            reply("error", status=error.status, message=str(error))


def _listen(requests: Iterable[bytes], calls: SimpleQueue[_Call], take_note: Callable[[Any], None]) -> None:
    cancelled, request = threading.Event(), {}
    try:
        for message in map(json.loads, requests):
            if message["type"] == "cancel":
                cancelled.set()
                take_note(None)
            elif message["type"] == "note":
                take_note(message["note"])
            elif message["type"] == "amend":
                request.update(message["request"])
            else:
                cancelled, request = threading.Event(), message["request"]
                calls.put((message["operation"], request, cancelled))
    finally:
        os._exit(0)


def wait_for_future(future: Future[T]) -> Generator[None, None, T]:
    """Wait, in a handler that can be cancelled, for work in another thread."""
    try:
        while not wait([future], _LOOK_SECONDS).done:
            yield None
    finally:
        future.cancel()
    return future.result()


def _give_way() -> None:
    """Lower this process's claim on the processor and on memory, in favour of the terminals."""
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)
    if sys.platform == "linux":
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("800")
