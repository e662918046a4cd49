"""These functions run a command outside any pane, and read its output."""

import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import trio

from zerotui.errors import ZerotuiError
from zerotui.platform.process_traits import umask_option
from zerotui.platform.processes import end_tree

OWN_SESSION: dict[str, Any] = {} if sys.platform == "win32" else {"start_new_session": True}
_LAST_OUTPUT_SECONDS = 0.2  # a job that it left behind may hold the pipe for ever


@asynccontextmanager
async def started(
    argv: Sequence[str] | str, folder: str, environment: Mapping[str, str], *, ends_jobs: bool
) -> AsyncIterator[trio.Process]:
    """Start a command with no input, and end it on leaving if it still runs.

    ``ends_jobs`` also ends what it has left behind.
    """
    try:
        process = await trio.lowlevel.open_process(
            argv,
            cwd=folder,
            env={**environment, "PWD": folder},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            **OWN_SESSION,
            **umask_option(environment),
        )
    except (OSError, ValueError) as error:
        raise ZerotuiError(f"Cannot run a shell in {folder}: {error}.") from None
    try:
        yield process
    finally:
        with trio.CancelScope(shield=True):
            if process.poll() is None:
                await trio.to_thread.run_sync(end_tree, process.pid)
            if ends_jobs and sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
            assert process.stdout
            await process.stdout.aclose()


async def follow(process: trio.Process, take: Callable[[bytes], bool]) -> None:
    """Hand over its output until it exits, or until ``take`` returns False."""

    async def await_exit() -> None:
        await process.wait()
        nursery.cancel_scope.relative_deadline = _LAST_OUTPUT_SECONDS

    assert process.stdout
    async with trio.open_nursery() as nursery:
        nursery.start_soon(await_exit)
        async for data in process.stdout:
            if not take(bytes(data)):
                break
        else:
            await process.wait()
        nursery.cancel_scope.cancel()
