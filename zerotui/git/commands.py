"""This module runs git, and holds the one rule for when git may run a repository's own commands.

A repository's config and hooks can name programs, which even ``git status`` starts. They run only if a person
has asked for the command, or trusts the folder. Otherwise git is *guarded*, which is the default.
"""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import trio

from zerotui.errors import ZerotuiError
from zerotui.platform.process_traits import umask_option
from zerotui.text.strings import one_line

MAX_OUTPUT = 64 << 20
# A caller inside a git hook has these, and they would outrank the folder.
_REDIRECTING = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_DIFF_OPTS", "GIT_CONFIG"),
)
# Without locks, looking never makes an agent's own `git commit` fail.
_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
_OPTIONS = ("-c", "core.fsmonitor=", "-c", "core.quotePath=false")
_NO_HOOKS = ("-c", f"core.hooksPath={sys.executable}")  # a file, so that no hook can be inside it
# The settings that name a program. git has no terminal here, so it starts no editor or pager.
_names_a_program = re.compile(
    r"""filter\..*\.(clean|smudge|process) | lfs\.(extension|customtransfer)\..*\.(clean|smudge|path)
    | diff\.external | diff\..*\.(command|textconv) | merge\..*\.driver | hook\..*\.(command|event)
    | gpg\.(.*\.)?(program|defaultkeycommand) | core\.(alternaterefscommand|askpass|sshcommand)
    | credential\.(.*\.)?helper""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
).fullmatch
_OWN_SCOPES = ("system", "global", "command")
# These start none of those programs as zerotui calls them, so they are spared the search for them.
_INERT = ("config", "for-each-ref", "ls-files", "merge-base", "rev-list", "rev-parse", "symbolic-ref")


class GitError(ZerotuiError):
    """git itself refused, and has said why."""


def checkout_around(folder: str) -> str | None:
    """Find the top of the checkout around a folder, without starting git, which most folders never need."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def _path_in(file: Path, prefix: str = "") -> Path:
    """Read the path that one of git's one-line files names."""
    if not file.is_file():  # a pipe would never end
        raise FileNotFoundError(file)
    with file.open("rb") as opened:
        return file.parent / os.fsdecode(opened.read(8192)).removeprefix(prefix).rstrip("\r\n")


def worktree_of(record: Path) -> str | None:
    """Return the folder that a repository has recorded in ``.git/worktrees/NAME``."""
    with suppress(OSError, ValueError):
        return os.path.realpath(_path_in(record / "gitdir").parent)
    return None


def repository_of(worktree: str) -> str | None:
    """Return the repository that lists this worktree. Any folder could claim to be a repository's own."""
    with suppress(OSError, ValueError):
        record = Path(os.path.realpath(_path_in(Path(worktree, ".git"), "gitdir: ")))
        if record.parent.name == "worktrees" and worktree_of(record) == worktree:
            history = record.parent.parent
            return str(history.parent if history.name == ".git" else history)
    return None


@dataclass(frozen=True)
class Git:
    """This object runs git commands in one folder."""

    folder: str
    environment: Mapping[str, str]
    index: str = ""  # a file to use in place of the real one
    trusts: Callable[[str], bool] = lambda folder: False
    is_asked: bool = False  # a person has asked for this, so it runs as plain git would

    @classmethod
    def around(cls, folder: str, environment: Mapping[str, str]) -> Self:
        is_bare = all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", "refs"))
        if root := checkout_around(folder) or (is_bare and folder):
            return cls(root, environment)
        raise ZerotuiError(f"{folder} is not in a git repository. Run `git init` there, or go to one.")

    def at(self, folder: str) -> Self:
        return replace(self, folder=folder)

    @property
    def is_guarded(self) -> bool:
        return not (self.is_asked or self.trusts(self.folder))

    async def output(self, *arguments: str) -> bytes:
        environment = {name: value for name, value in self.environment.items() if name not in _REDIRECTING}
        environment |= _VARIABLES | ({} if self.is_asked else {"GIT_NO_LAZY_FETCH": "1"})
        index = {"GIT_INDEX_FILE": self.index} if self.index else {}
        umask = umask_option(self.environment)
        if not self.is_guarded:
            return await _run(self.folder, arguments, environment | index, **umask)
        environment["GIT_ALLOW_PROTOCOL"] = ""  # an older git fetches for a partial clone all the same
        # git starts the person's own filters in the folder, where a relative entry would find its files.
        entries = environment.get("PATH", os.defpath).split(os.pathsep)
        environment["PATH"] = os.pathsep.join(filter(os.path.isabs, entries)) or os.defpath
        options = list(_NO_HOOKS)
        if arguments[0] not in _INERT and arguments[:2] != ("worktree", "list"):
            overrides = await _overrides(self.folder, environment, index)
            for number, (key, value) in enumerate(overrides.items()):
                # Not -c, which would cut a filter's name at an equals sign.
                options.append(f"--config-env={key}=ZEROTUI_GIT_{number}")
                environment[f"ZEROTUI_GIT_{number}"] = value
        return await _run(self.folder, [*options, *arguments], environment | index, **umask)

    async def text(self, *arguments: str) -> str:
        return os.fsdecode(await self.output(*arguments)).removesuffix("\n")

    async def fields(self, *arguments: str) -> list[str]:
        """Run a command that has ``-z``, and return its output's fields."""
        return os.fsdecode(await self.output(*arguments)).split("\0")[:-1]

    async def attempt(self, *arguments: str) -> str | None:
        """Run a command, and return its output, or None if git refuses."""
        try:
            return await self.text(*arguments)
        except GitError:
            return None

    async def commit(self, name: str) -> str | None:
        revision = f"{name}^{{commit}}"
        return await self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", revision)


async def _overrides(folder: str, environment: dict[str, str], index: dict[str, str]) -> dict[str, str]:
    """Replace each program that a repository or its submodules name by the person's own, or by none."""
    overrides: dict[str, str] = {}
    places: list[tuple[str, dict[str, str]]] = [(folder, index)]
    for place, variables in places:
        variables = environment | variables
        listed = await _run(place, ("config", "--list", "--includes", "--show-scope", "-z"), variables)
        fields = os.fsdecode(listed).split("\0")[:-1]
        own = {}
        foreign = []
        for scope, entry in zip(fields[::2], fields[1::2], strict=True):
            key, _, value = entry.partition("\n")
            if scope in _OWN_SCOPES:
                own[key] = value
            elif _names_a_program(key):
                foreign.append(key)
        for key in foreign:
            overrides[key] = own.get(key, "")
            if key.startswith("filter.") and key not in own:
                overrides[key.rpartition(".")[0] + ".required"] = "false"
                # Unfiltered, a file may seem changed. Go by its size and time, which unpacking keeps.
                overrides |= {"core.checkStat": "minimal", "core.trustCtime": "false"}
        # git looks into each submodule with this variable, and hands the overrides on.
        inner = [(each, {"GIT_DIR": ".git"}) for each in await _submodules(place, variables)]
        places += [each for each in inner if each not in places]
    return overrides


async def _submodules(folder: str, environment: dict[str, str]) -> list[str]:
    """List the checked-out submodules. The index decides, since ``.gitmodules`` need not have them."""
    everything = ("--no-literal-pathspecs", "ls-files", "-z", "--stage", "--full-name", "--", ":/")
    names = re.findall(rb"\x00160000 [^\t]+\t([^\0]+)", b"\0" + await _run(folder, everything, environment))
    if not names:
        return []
    top = (await _run(folder, ("rev-parse", "--show-toplevel"), environment)).removesuffix(b"\n")
    paths = {os.fsdecode(os.path.join(top, name)) for name in names}
    return await trio.to_thread.run_sync(
        lambda: [os.path.realpath(path) for path in paths if os.path.exists(os.path.join(path, ".git"))]
    )


async def _run(
    folder: str, arguments: Sequence[str], environment: Mapping[str, str], **options: Any
) -> bytes:
    try:
        process = await trio.lowlevel.open_process(
            ["git", "-C", folder, *_OPTIONS, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            **options,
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
