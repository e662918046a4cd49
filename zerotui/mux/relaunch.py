"""Starting a program again in the pane that it had, under what it left there."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import trio

from zerotui.core import shells
from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.faults import Faults
from zerotui.core.supervisor import Supervisor
from zerotui.core.text import one_line, shorten
from zerotui.core.traits import Environment, traits_in
from zerotui.mux import variables, waiting
from zerotui.mux.launching import Program
from zerotui.mux.pane import Pane
from zerotui.mux.record import PaneRecord
from zerotui.mux.service import Mux
from zerotui.mux.typing_into import type_line
from zerotui.terminal.pty import NoPty

_QUIET_SECONDS, _RESUME_SECONDS = 0.3, 5.0
_ends_like_a_prompt = re.compile(r"[$#%]$|^(PS |[A-Z]:\\).*>$").search
_COMMAND_CELLS = 200


@dataclass(frozen=True)
class Plan:
    program: Program
    folder: str
    is_automatic: bool  # whether it may start with nobody asking for it
    is_shell: bool = False
    typed: str = ""  # a command for the shell to run


Planner = Callable[[PaneRecord, Mapping[str, str]], Plan]


class Relauncher:
    def __init__(self, mux: Mux, plan: Planner, supervisor: Supervisor, faults: Faults) -> None:
        self._faults = faults
        self._mux = mux
        self._plan = plan
        self._supervisor = supervisor
        self._starting: set[str] = set()

    async def restore(self, pane: Pane, environment: Mapping[str, str]) -> None:
        """For a pane whose program ended with an earlier server. It keeps its own umask and limits."""
        if pane.exit_code is not None and pane.record.is_over and not pane.record.is_shell:
            return
        if self._plan(pane.record, environment).is_automatic:
            await self._try(
                pane, Environment(environment, pane.record.started_with() or traits_in(environment))
            )
        elif pane.exit_code is None:
            command = shorten(one_line(shells.join(pane.record.command)), _COMMAND_CELLS)
            pane.announce(f"Press Enter to run again: {command}")

    def start_if_paused(self, pane_id: str, environment: Mapping[str, str]) -> None:
        if (pane := self._mux.tree.panes.get(pane_id)) and pane.is_paused:
            self._supervisor.start(f"rerun {pane_id}", partial(self._try, pane, environment), restart=False)

    async def _try(self, pane: Pane, environment: Mapping[str, str]) -> None:
        with suppress(ZerotuiError):  # the pane shows it
            await self.start(pane, environment)

    async def start(self, pane: Pane, environment: Mapping[str, str]) -> None:
        """If it cannot start, the pane says why and keeps its record for another try."""
        if pane.alive or pane.id in self._starting:
            raise RefusedError(f"{pane.name!r} is running. End its program first.")
        self._starting.add(pane.id)
        try:
            with trio.CancelScope(shield=True):
                await self._launch(pane, environment)
        except ZerotuiError as error:
            pane.failure, pane.is_paused, pane.record.unseen = one_line(str(error)), True, True
            pane.announce(f"{pane.failure} Press Enter to try again.")
            raise
        finally:
            self._starting.remove(pane.id)
            self._mux.changed()

    async def _launch(self, pane: Pane, environment: Mapping[str, str]) -> None:
        record, traits = pane.record, traits_in(environment)
        offered = {**self._mux.ssh_agent.for_pane(environment), **environment}
        environment = variables.only_named(record.variables, offered, pane.pty.environment)
        plan = self._plan(record, environment)
        if not plan.is_shell:  # a shell finds its own way to its programs
            entries = os.pathsep.join([record.search_path, environment.get("PATH", "")]).split(os.pathsep)
            environment = {**environment, "PATH": os.pathsep.join(dict.fromkeys(filter(None, entries)))}
        folder, note = plan.folder, "restored" if pane.is_paused else "started again"
        # Any program but a shell could do harm in another folder.
        if plan.is_shell and (nearest := _nearest_folder(folder)) != folder:
            folder, note = nearest, f"{note}, but {one_line(folder)} is gone"

        old, pane.pty = pane.pty, NoPty(pane.pty.environment)
        await old.close(end_processes=False)
        inherited = Environment(environment, traits)
        pty = await self._mux.spawn(
            pane.id, plan.program, folder, inherited, pane.emulator.size, record.maker
        )
        record.note_traits(traits)
        if pane.id not in self._mux.tree.panes:
            await pty.close(end_processes=True)
            return
        # An agent's state is read off its screen, where the last one's input box must not pass for its own.
        is_agent = record.agent is not None or record.conversation is not None
        pane.announce(note, clear=is_agent or sys.platform == "win32")  # a pseudoconsole begins by wiping it
        self._mux.restart(pane, pty)
        if plan.typed and record.conversation:
            record.conversation.pid = 0
            self._supervisor.start(
                f"resume {pane.id}", partial(self._resume, pane, plan.typed), restart=False
            )

    async def _resume(self, pane: Pane, command: str) -> None:
        await _await_prompt(pane)
        with suppress(RefusedError):
            await type_line(pane, command)
            await trio.sleep(_RESUME_SECONDS)
            if pane.alive and (talk := pane.record.conversation) and not talk.pid:
                self._faults.tell(
                    f"The agent in {pane.name!r} did not resume, and its pane shows why. "
                    "Run the command there again, or zerotui will at its next restore."
                )


def _nearest_folder(folder: str) -> str:
    return next(filter(os.path.isdir, (folder, *map(str, Path(folder).parents))), os.sep)


async def _await_prompt(pane: Pane) -> None:
    """Not a start-up file's question. Most shells turn on bracketed paste; the rest are told by sight."""
    while pane.alive:
        await waiting.for_quiet(pane, _QUIET_SECONDS)
        emulator = pane.emulator
        rows, (_, row, *_) = emulator.view()
        is_prompt = emulator.input_modes.bracketed_paste or _ends_like_a_prompt(
            emulator.lines([rows[row]])[0]
        )
        if is_prompt and pane.pty.foreground_pid() == pane.pty.pid:
            return
        await pane.changed.wait()
