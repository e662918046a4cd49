"""A program can start again in the pane that it had, under what it left there."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import trio

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.mux import output_waits, rerun_variables
from zerotui.mux.pane import Pane
from zerotui.mux.pane_record import PaneRecord
from zerotui.mux.program_launch import Program
from zerotui.mux.send_text import type_line
from zerotui.mux.service import Mux
from zerotui.platform import shells
from zerotui.platform.process_traits import Environment, traits_in
from zerotui.runtime.faults import Faults
from zerotui.runtime.supervisor import Supervisor
from zerotui.terminal.pty import NoPty
from zerotui.text.strings import one_line, shorten

_QUIET_SECONDS, _RESUME_SECONDS = 0.3, 5.0
_ends_like_a_prompt = re.compile(r"[$#%]$|^(PS |[A-Z]:\\).*>$").search
_COMMAND_CELLS = 200


@dataclass(frozen=True)
class RelaunchPlan:
    """This says what to run in a pane whose program has ended, and where."""

    program: Program
    folder: str
    is_automatic: bool  # whether it may start with nobody asking for it
    is_shell: bool = False
    typed: str = ""  # a command for the shell to run


RelaunchPlanner = Callable[[PaneRecord, Mapping[str, str]], RelaunchPlan]


@dataclass(eq=False)
class Relauncher:
    """The relauncher starts a pane's program again, after a restore or when someone asks."""

    _mux: Mux
    _plan: RelaunchPlanner
    _supervisor: Supervisor
    _faults: Faults
    _starting: set[str] = field(default_factory=set)

    async def restore(self, pane: Pane, environment: Mapping[str, str]) -> None:
        """Restart a program that ended with an earlier server, or else offer to.

        The pane keeps its own umask and limits.
        """
        if pane.exit_code is not None and pane.record.is_over and not pane.record.is_shell:
            return
        if self._plan(pane.record, environment).is_automatic:
            traits = pane.record.started_with() or traits_in(environment)
            await self._try_to_start(pane, Environment(environment, traits))
        elif pane.exit_code is None:
            command = shorten(one_line(shells.join(pane.record.command)), _COMMAND_CELLS)
            pane.announce(f"Press Enter to run again: {command}")

    def start_if_paused(self, pane_id: str, environment: Mapping[str, str]) -> None:
        if (pane := self._mux.tree.panes.get(pane_id)) and pane.is_paused:
            start = partial(self._try_to_start, pane, environment)
            self._supervisor.start(f"rerun {pane_id}", start, restart=False)

    async def _try_to_start(self, pane: Pane, environment: Mapping[str, str]) -> None:
        with suppress(ZerotuiError):  # the pane shows it
            await self.start(pane, environment)

    async def start(self, pane: Pane, environment: Mapping[str, str]) -> None:
        """Start the program again. If it fails, the pane says why and keeps its record for another try."""
        if pane.alive or pane.id in self._starting:
            raise RefusedError(f"{pane.name!r} is running. End its program first.")
        self._starting.add(pane.id)
        try:
            with trio.CancelScope(shield=True):
                await self._launch(pane, environment)
        except ZerotuiError as error:
            pane.failure = one_line(str(error))
            pane.is_paused = True
            pane.record.unseen = True
            pane.announce(f"{pane.failure} Press Enter to try again.")
            raise
        finally:
            self._starting.remove(pane.id)
            self._mux.changed.fire()

    async def _launch(self, pane: Pane, environment: Mapping[str, str]) -> None:
        record = pane.record
        traits = traits_in(environment)
        offered = {**self._mux.ssh_agent.for_pane(environment), **environment}
        environment = rerun_variables.only_named(record.variables, offered, pane.pty.environment)
        plan = self._plan(record, environment)
        if not plan.is_shell:  # a shell finds its own way to its programs
            entries = os.pathsep.join([record.search_path, environment.get("PATH", "")]).split(os.pathsep)
            environment = {**environment, "PATH": os.pathsep.join(dict.fromkeys(filter(None, entries)))}
        folder = plan.folder
        note = "restored" if pane.is_paused else "started again"
        # Any program but a shell could do harm in another folder.
        if plan.is_shell and not os.path.isdir(folder):  # noqa: ASYNC240
            note = f"{note}, but {one_line(folder)} is gone"
            folder = next(filter(os.path.isdir, map(str, Path(folder).parents)), os.sep)

        old, pane.pty = pane.pty, NoPty(pane.pty.environment)
        await old.close(end_processes=False)
        inherited = Environment(environment, traits)
        pty = await self._mux.spawn(record, plan.program, folder, inherited, pane.emulator.size)
        if pane.id not in self._mux.tree.panes:
            await pty.close(end_processes=True)
            return
        # An agent's state is read off its screen, where the last one's input box must not pass for its own.
        is_agent = record.agent is not None or record.conversation is not None
        pane.announce(note, clear=is_agent or sys.platform == "win32")  # a pseudoconsole begins by wiping it
        self._mux.restart(pane, pty)
        if plan.typed and record.conversation:
            record.conversation.pid = 0
            resume = partial(self._resume, pane, plan.typed)
            self._supervisor.start(f"resume {pane.id}", resume, restart=False)

    async def _resume(self, pane: Pane, command: str) -> None:
        await _await_prompt(pane)
        with suppress(RefusedError):
            await type_line(pane, command)
            await trio.sleep(_RESUME_SECONDS)
            if pane.alive and pane.record.conversation and not pane.record.conversation.pid:
                self._faults.tell(
                    f"The agent in {pane.name!r} did not resume, and its pane shows why. "
                    "Run the command there again, or zerotui will at its next restore."
                )


async def _await_prompt(pane: Pane) -> None:
    """Wait for the shell's prompt, and not for a start-up file's question.

    Most shells turn on bracketed paste; the rest are told by sight.
    """
    while pane.alive:
        await output_waits.for_quiet(pane, _QUIET_SECONDS)
        view = pane.emulator.view()
        line = pane.emulator.lines([view.rows[view.cursor[1]]])[0]
        is_prompt = pane.emulator.input_modes.bracketed_paste or _ends_like_a_prompt(line)
        if is_prompt and pane.pty.foreground_pid() == pane.pty.pid:
            return
        await pane.changed.wait()
