"""A task's check is a shell command that must pass once its agent has replied."""

from collections.abc import Mapping

from zerotui.errors import ZerotuiError
from zerotui.platform import shells, subprocesses
from zerotui.text.strings import without_controls

_KEPT_BYTES = 2000


async def run_check(command: str, folder: str, environment: Mapping[str, str]) -> None:
    """Run a check, and raise with the end of its output unless it passes.

    Cancelling ends it and what it has started.
    """
    output = bytearray()
    argv = shells.shell_command(command, environment)

    def keep_end(data: bytes) -> bool:
        output[:] = (output + data)[-_KEPT_BYTES:]
        return True

    async with subprocesses.started(argv, folder, environment, ends_jobs=False) as process:
        await subprocesses.follow(process, keep_end)
    if process.returncode:
        said = without_controls(output.decode(errors="replace")).strip()
        raise ZerotuiError(f"its check exited with status {process.returncode}\n{said}".strip())
