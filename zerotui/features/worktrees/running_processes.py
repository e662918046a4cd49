"""These functions find what runs in a worktree, and would be ended or lose its folder by a removal."""

import os
import sys
from collections.abc import Container
from contextlib import suppress

import psutil
import trio

from zerotui.agents import processes
from zerotui.mux.pane_tree import PaneTree
from zerotui.platform.paths import is_within
from zerotui.platform.processes import name_of
from zerotui.runtime.callers import Caller
from zerotui.text.strings import listing, one_line

_SECONDS_BETWEEN = 0.25
_LOOKS = 4  # a shell's start-up files and prompt run programs for a moment


async def running_in(folder: str, tree: PaneTree, closing: Container[str], caller: Caller) -> list[str]:
    """Describe the agents at work and the jobs, in the panes that would close or anywhere in the folder."""
    for _ in range(_LOOKS - 1):
        if not await _running_now(folder, tree, closing, caller):
            return []
        await trio.sleep(_SECONDS_BETWEEN)
    return await _running_now(folder, tree, closing, caller)


async def _running_now(folder: str, tree: PaneTree, closing: Container[str], caller: Caller) -> list[str]:
    found = []
    ending = []
    agents = []
    shells = set()
    for pane in (each for each in tree.panes.values() if each.alive):
        leader = pane.pty.foreground_pid() or pane.pty.pid
        if pane.id not in closing and not is_within(processes.folder_of(leader), folder):
            continue
        if pane.id in closing:
            ending.append(pane.pty.pid)
        if pane.status.agent:
            agents.append(leader)
            if pane.state in ("working", "blocked", "limited"):
                found.append(f"{pane.name} {pane.state} in it")
            elif pane.status.queued:
                found.append(f"messages queued for {pane.name}")
        elif pane.record.is_shell and not pane.busy_with():
            shells.add(pane.pty.pid)
    if jobs := await trio.to_thread.run_sync(_job_names, folder, ending, agents, shells, caller.pid):
        found.append(f"{listing(jobs)} running in it")
    return found


def _job_names(
    folder: str, ending: list[int], agents: list[int], shells: set[int], caller: int | None
) -> list[str]:
    """Name the processes that count. This reads every process, so it belongs in a thread."""
    ending_pids = {process.pid for pid in ending for process in processes.with_descendants(pid)}
    spared = shells.union(_command_line_of(caller) if caller else (), *map(_parts_of_agent, agents))
    found = []
    for process in psutil.process_iter():
        pid = process.pid
        is_ending = pid in ending_pids
        if pid in spared or not (is_ending or is_within(processes.folder_of(pid), folder)):
            continue
        with suppress(psutil.Error):
            words = process.cmdline()
            status = process.status()
            is_at_a_prompt = processes.interactive_shell(words) and status != psutil.STATUS_RUNNING
            is_ours = not is_ending and processes.program_of(words).partition(".")[0] == "zerotui"
            if not (is_at_a_prompt or is_ours or status == psutil.STATUS_ZOMBIE):
                found.append(f"{one_line(name_of(process))} (process {pid})")
    return found


def _parts_of_agent(pid: int) -> set[int]:
    """Return an agent, its launchers and its MCP servers.

    The CLIs give a background job a session of its own.
    """
    same = (each.pid for each in processes.with_descendants(pid) if _session_of(each.pid) == _session_of(pid))
    return {*processes.with_ancestors(pid), *same}


def _command_line_of(caller: int) -> set[int]:
    """Return the process that asks for the removal, what started it, and the rest of its pipeline."""
    lineage = list(processes.with_ancestors(caller))
    own = {*lineage, *_piped_to(caller)}
    if len(lineage) < 2 or (group := _group_of(lineage[0])) == _group_of(lineage[1]):
        return own  # a script's pipelines and jobs share one group
    return own | {each.pid for each in processes.with_descendants(lineage[1]) if _group_of(each.pid) == group}


def _piped_to(caller: int) -> set[int]:
    """Return the processes that feed the caller or read its output, also through others. Only Linux tells."""
    inputs = {pid: _pipes(pid, 0) for pid in psutil.pids()}
    outputs = {pid: _pipes(pid, 1, 2) for pid in inputs}
    found = set()
    for near, far in ((outputs, inputs), (inputs, outputs)):
        chain = [caller]
        for pid in chain:
            chain += [each for each in far if far[each] & near.get(pid, set()) and each not in chain]
        found.update(chain)
    return found


def _pipes(pid: int, *descriptors: int) -> set[str]:
    found = set()
    for descriptor in descriptors:
        with suppress(OSError):
            found.add(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    return {each for each in found if each.startswith("pipe:")}


def _session_of(pid: int) -> int | None:
    if sys.platform != "win32":
        with suppress(OSError):
            return os.getsid(pid)
    return None


def _group_of(pid: int) -> int | None:
    if sys.platform != "win32":
        with suppress(OSError):
            return os.getpgid(pid)
    return None
