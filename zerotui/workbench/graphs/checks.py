"""Running a task's check."""

import subprocess
from collections.abc import Mapping

import trio

from zerotui.core.errors import ZerotuiError
from zerotui.core.processes import end_tree
from zerotui.core.text import without_controls

_KEPT_BYTES = 2000
_LAST_OUTPUT_SECONDS = 0.2  # a job that it left behind may hold the pipe for ever


async def run_check(command: str, folder: str, environment: Mapping[str, str]) -> None:
    """Raise, with the end of its output, unless it passes. Cancelling ends it and what it has started."""
    try:
        process = await trio.lowlevel.open_process(
            ["/bin/sh", "-c", command],
            cwd=folder,
            env={**environment, "PWD": folder},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    except (OSError, ValueError) as error:
        raise ZerotuiError(f"its check could not start in {folder}: {error}") from None
    output = bytearray()

    async def read() -> None:
        assert process.stdout
        async with process.stdout:
            async for part in process.stdout:
                output[:] = (output + part)[-_KEPT_BYTES:]

    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(read)
            await process.wait()
            nursery.cancel_scope.relative_deadline = _LAST_OUTPUT_SECONDS
    finally:
        if process.poll() is None:
            end_tree(process.pid)
    if process.returncode:
        said = without_controls(output.decode(errors="replace")).strip()
        raise ZerotuiError(f"its check exited with status {process.returncode}\n{said}".strip())
