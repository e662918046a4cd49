"""Running git."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import trio

from zerotui.core.errors import ZerotuiError
from zerotui.core.text import one_line

MAX_OUTPUT = 64 << 20
# A caller inside a git hook has these, and they would outrank the folder.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_DIFF_OPTS")
# Without locks, looking never makes an agent's own `git commit` fail.
_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1"}
_OPTIONS = ("--literal-pathspecs", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")


class GitError(ZerotuiError):
    """git itself refused, and has said why."""


def checkout_around(folder: str) -> str | None:
    """Without starting git, which most folders never need."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


@dataclass(frozen=True)
class Git:
    folder: str
    environment: Mapping[str, str]
    index: str = ""  # a file to use in place of the real one

    @classmethod
    def around(cls, folder: str, environment: Mapping[str, str]) -> Self:
        is_bare = all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", "refs"))
        if root := checkout_around(folder) or (is_bare and folder):
            return cls(root, environment)
        raise ZerotuiError(f"{folder} is not in a git repository. Run `git init` there, or go to one.")

    def at(self, folder: str) -> Self:
        return replace(self, folder=folder)

    async def output(self, *arguments: str) -> bytes:
        environment = {name: value for name, value in self.environment.items() if name not in _REDIRECTING}
        environment |= _VARIABLES | ({"GIT_INDEX_FILE": self.index} if self.index else {})
        try:
            process = await trio.lowlevel.open_process(
                ["git", "-C", self.folder, *_OPTIONS, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
            )
        except FileNotFoundError:
            raise ZerotuiError("git was not found. Install it, and put it on the PATH.") from None
        except (OSError, ValueError) as error:
            raise ZerotuiError(f"Cannot run git: {error}.") from None
        out, said = await _collect(process)
        if len(out) > MAX_OUTPUT:
            raise ZerotuiError(f"git printed more than {MAX_OUTPUT >> 20} MB. Ask for one file at a time.")
        if process.returncode:
            lines = said.decode(errors="replace").strip().splitlines() or [f"status {process.returncode}"]
            cause = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1])
            raise GitError(f"git says: {one_line(cause).removeprefix('fatal: ').rstrip('.')}.")
        return bytes(out)

    async def text(self, *arguments: str) -> str:
        return os.fsdecode(await self.output(*arguments)).removesuffix("\n")

    async def fields(self, *arguments: str) -> list[str]:
        """For a command with ``-z``."""
        return os.fsdecode(await self.output(*arguments)).split("\0")[:-1]

    async def attempt(self, *arguments: str) -> str | None:
        """None if git refuses."""
        try:
            return await self.text(*arguments)
        except GitError:
            return None

    async def commit(self, name: str) -> str | None:
        return await self.attempt(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
        )


async def _collect(process: trio.Process) -> tuple[bytearray, bytearray]:
    async def drain(stream: trio.abc.ReceiveStream | None, data: bytearray) -> None:
        assert stream
        async with stream:
            async for part in stream:
                data += part
                if len(data) > MAX_OUTPUT:
                    return

    out, said = bytearray(), bytearray()
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(drain, process.stderr, said)
            await drain(process.stdout, out)
            await process.wait()
            nursery.cancel_scope.relative_deadline = 0.2  # a hook may have left a job that holds the pipe
    finally:
        process.terminate()  # and not killed, so that it removes its lock files
    return out, said
