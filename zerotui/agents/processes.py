"""These functions inspect processes, and recognise agents and shells among them."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

import psutil

from zerotui.agents.profile import Profile
from zerotui.agents.profile_loader import Profiles
from zerotui.mux.pane_record import PaneRecord
from zerotui.platform.shells import POWERSHELLS

Fact = TypeVar("Fact")

SHELLS = frozenset({"sh", "ash", "bash", "dash", "ksh", "mksh", "zsh", "fish"})
_INTERPRETER = re.compile(r"node(js)?|bun|deno|[Pp]ython[\d.]*|ruby|(ba|da|z)?sh")
_TAKES_A_VALUE = ("--rcfile", "--init-file", "-o", "-O", "-C", "--init-command")
# PowerShell takes any start of an option's name.
_POWERSHELL_VALUES = re.compile(r"[-/]+(ex\w*|ep|wo\w*|wd|wi\w*|w|settings\w*|config\w*|inp\w*|o\w*|v\w*)")
_POWERSHELL_RUNS = re.compile(r"[-/]+(c|com\w*|cwa|f|fi\w*|e|ec|en\w*)|[^-].*", re.DOTALL)
_NPM_PACKAGE = re.compile(r".*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?([^\\/]+?)(?:-code|-cli|-ai)?[\\/]")


class AgentProcess(NamedTuple):
    """This is a process that a profile recognises as an agent."""

    profile: Profile
    pid: int


def _fact(pid: int, read: Callable[[psutil.Process], Fact], otherwise: Fact) -> Fact:
    """Read something of a process that may have gone, or may not be ours to look at."""
    with suppress(psutil.Error, OSError):
        return read(psutil.Process(pid))
    return otherwise


def command_line_of(pid: int) -> list[str]:
    return _fact(pid, psutil.Process.cmdline, [])


def program_of(words: Sequence[str]) -> str:
    """Return the program's name, or for an interpreter, its script's."""
    name = _name_of(words)
    if _INTERPRETER.fullmatch(name) and "-c" not in words[1:2]:
        script = next((word for word in words[1:] if not word.startswith("-")), name)
        name = package_of(script) or os.path.basename(script)
    return re.sub(r"\.(exe|cmd|[cm]?js|py)$", "", name)


def package_of(script: str) -> str | None:
    """Return the name of a script's npm package, on Windows only.

    On Windows npm makes no link with the command's name, and the script may be any `cli.js`.
    """
    found = _NPM_PACKAGE.match(script)
    return found[1] if found and sys.platform == "win32" else None


def _name_of(words: Sequence[str]) -> str:
    return os.path.normcase(os.path.basename(words[0])).lstrip("-").removesuffix(".exe") if words else ""


def interactive_shell(words: Sequence[str]) -> str:
    """Return the shell's name, if these words start one that reads commands from its terminal."""
    name = _name_of(words)
    if name == "cmd":
        return "" if any(word.lower().startswith("/c") for word in words[1:]) else name
    if name in POWERSHELLS:
        return "" if _powershell_runs_something([word.lower() for word in words]) else name
    runs_something = any(
        re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*|[^-+].*", word, re.DOTALL) and before not in _TAKES_A_VALUE
        for before, word in pairwise(words)
    )
    return name if name in SHELLS and not runs_something else ""


def runs_shell(record: PaneRecord) -> bool:
    """Return whether the pane runs a shell, even one that was given as its command."""
    return record.is_shell or (not record.agent and bool(interactive_shell(record.command)))


def _powershell_runs_something(words: Sequence[str]) -> bool:
    for before, word in pairwise(words):
        if word.startswith("-noe"):  # -NoExit
            return False
        if _POWERSHELL_RUNS.fullmatch(word) and not _POWERSHELL_VALUES.fullmatch(before):
            return True
    return False


def agent_at(pid: int, profiles: Profiles) -> AgentProcess | None:
    profile = profiles.of_program(program_of(command_line_of(pid)))
    return AgentProcess(profile, pid) if profile else None


def agent_in_job(leader: int, profiles: Profiles) -> AgentProcess | None:
    """Look for an agent under a wrapper, such as npx. This reads every process, so it belongs in a thread."""
    for process in with_descendants(leader)[1:]:
        with suppress(OSError):
            in_job = sys.platform == "win32" or os.getpgid(process.pid) == leader
            if in_job and (found := agent_at(process.pid, profiles)):
                return found
    return None


def with_descendants(pid: int) -> list[psutil.Process]:
    return _fact(pid, lambda process: [process, *process.children(recursive=True)], [])


def is_shell(pid: int) -> bool:
    """Return whether the process is a shell, even one that runs a script."""
    return _name_of(command_line_of(pid)) in SHELLS


def is_running(pid: int) -> bool:
    return _fact(pid, lambda process: process.status() != psutil.STATUS_ZOMBIE, False)


def member_of(job: int, root: int) -> int:
    """Return a job's leader, or another member if that has ended, as the first of a pipeline may."""
    if sys.platform != "win32" and not is_running(job):
        for process in with_descendants(root):
            with suppress(OSError):
                if os.getpgid(process.pid) == job and is_running(process.pid):
                    return process.pid
    return job


def behind_wrappers(pid: int, age: float) -> int:
    """Return the program that a shell script has waited for during ``age`` seconds, or else ``pid``."""
    with suppress(psutil.Error):
        while is_shell(pid) and "do_wait" in _sleeps_on(pid):
            children = psutil.Process(pid).children()
            if len(children) != 1 or seconds_running(children[0].pid) < age:
                break
            pid = children[0].pid
    return pid


def is_suspended(pid: int) -> bool:
    return pid > 0 and _fact(pid, lambda process: process.status() == psutil.STATUS_STOPPED, False)


def is_occupied(pid: int) -> bool:
    """Return whether a program is surely not waiting for input."""

    def is_engaged(process: psutil.Process) -> bool:
        is_asleep = process.status() == psutil.STATUS_SLEEPING
        return not is_asleep or bool(re.search("nanosleep|do_wait", _sleeps_on(process.pid)))

    return all(_fact(process.pid, is_engaged, False) for process in with_descendants(pid))


def _sleeps_on(pid: int) -> str:
    """Return the kernel function in which a process waits. Only Linux says."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/wchan").read_text()
    return ""


def environment_of(pid: int) -> dict[str, str]:
    return _fact(pid, psutil.Process.environ, {})


def folder_of(pid: int) -> str:
    return _fact(pid, psutil.Process.cwd, "")


def open_files(pid: int) -> set[str]:
    found: set[str] = set()
    for process in with_descendants(pid):
        with suppress(psutil.Error, OSError):
            found.update(file.path for file in process.open_files())
    return found


def is_under_two_agents(pid: int, root: int, profiles: Profiles) -> bool:
    """Return whether a process has two agents above it, as a child agent's hook has.

    A CLI's own launcher and worker follow each other, and count as one.
    """
    below_root = [*takewhile(lambda each: each != root, with_ancestors(pid)), root]
    return sum(is_agent for is_agent, _ in groupby(bool(agent_at(each, profiles)) for each in below_root)) > 1


def start_time(pid: int) -> float:
    return _fact(pid, psutil.Process.create_time, 0.0)


def seconds_running(pid: int) -> float:
    if sys.platform == "linux":  # where the time of the boot, and so of every start, is up to a second out
        return time.clock_gettime(time.CLOCK_BOOTTIME) + psutil.boot_time() - start_time(pid)
    return time.time() - start_time(pid)


def with_ancestors(pid: int) -> Iterator[int]:
    with suppress(psutil.Error, OSError, IndexError):
        while pid > 1:
            yield pid
            pid = _parent_of(pid)


def _parent_of(pid: int) -> int:
    if sys.platform == "linux":  # every call walks its ancestry, and psutil takes ten times as long
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as stat:
            return int(stat.read(1024).rpartition(b")")[2].split()[1])
    if sys.platform == "win32":  # an orphan keeps its parent's id, which may be another process's by now
        parent = psutil.Process(pid).parent()
        return parent.pid if parent else 0
    return psutil.Process(pid).ppid()
