"""Auto-approval says yes to commands on the user's allow-list, in the panes that have it on."""

import logging
import re
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from zerotui.agents import schema
from zerotui.agents.approvals import dialog_answers
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.errors import ZerotuiError
from zerotui.mux.service import Mux
from zerotui.runtime.bus import Bus
from zerotui.runtime.supervisor import Supervisor

log = logging.getLogger(__name__)

# Whatever could start a second command, redirect, expand, or show that the command was cut short.
_NOT_PLAIN = re.compile(r"[\n;&|<>`$(){}\\!…]")
_GOES_UP = re.compile(r"(?:^|[\s/=])\.\.(?:$|[\s/])")


def is_allowed(command: str, patterns: Sequence[str]) -> bool:
    """Return whether a pattern matches, word by word. A last word of ``*`` stands for any further words."""
    try:
        words = [] if _NOT_PLAIN.search(command) else shlex.split(command)
    except ValueError:
        return False
    if not words or any(map(_GOES_UP.search, words)):  # after the quotes have gone, as in tests/'..'/x
        return False
    for pattern in map(shlex.split, patterns):
        fixed = pattern[:-1] if pattern[-1] == "*" else pattern
        fits = len(words) >= len(fixed) if fixed != pattern else len(words) == len(fixed)
        if fits and all(map(fnmatchcase, words, fixed)):
            return True
    return False


@dataclass(eq=False)
class AutoApproval:
    """This service counts down at each allowed command's dialog, and then approves it."""

    _monitors: PaneMonitors
    _mux: Mux
    _supervisor: Supervisor
    _bus: Bus

    def __post_init__(self) -> None:
        self._busy: set[str] = set()
        self._mux.changed.listeners.add(self._start_countdowns)

    def cancel(self, monitor: PaneMonitor) -> bool:
        """End the pane's countdown, and return whether there was one."""
        was_counting = monitor.approves_at is not None
        monitor.approves_at = None
        monitor.changed.fire()
        self._mux.changed.fire()
        return was_counting

    def _command(self, monitor: PaneMonitor) -> str:
        """Return the command that the pane waits to run, if it may be approved."""
        if not (monitor.pane.record.auto_approve and monitor.pane.state == "blocked" and monitor.agent):
            return ""
        dialog, request = monitor.agent.dialog, monitor.agent.request
        if dialog is None or dialog.cut is not None or dialog.approval is None:
            return ""
        # The screen drops what it cannot draw, so the command that a hook gave must pass too.
        commands = [dialog.command, request.command] if request and request.command else [dialog.command]
        patterns = self._mux.config.settings.auto_approve
        return dialog.command if all(is_allowed(each, patterns) for each in commands) else ""

    def _start_countdowns(self) -> None:
        for name, monitor in self._monitors.by_pane.items():
            if name not in self._busy and (command := self._command(monitor)):
                self._busy.add(name)
                monitor.approves_at = time.time() + self._mux.config.settings.auto_approve_seconds
                work = partial(self._run, monitor, command)
                self._supervisor.start(f"auto-approval {name}", work, restart=False)

    async def _run(self, monitor: PaneMonitor, command: str) -> None:
        pane = monitor.pane
        try:
            if await self._count_down(monitor, command):
                await dialog_answers.approve(monitor)
                log.info("Auto-approved in %s: %s", pane.name, command)
                self._bus.publish(schema.AutoApproved(pane.id, pane.name, command))
            else:
                log.info("Auto-approval cancelled in %s: %s", pane.name, command)
        except ZerotuiError as error:
            log.warning("Auto-approval of %s failed: %s", command, error)
        finally:
            self.cancel(monitor)
        open_panes = self._monitors.by_pane
        # One try for each dialog: after a cancel, it is the person's.
        await monitor.until(lambda: self._command(monitor) != command or pane.id not in open_panes)
        self._busy.discard(pane.id)
        self._mux.changed.fire()

    async def _count_down(self, monitor: PaneMonitor, command: str) -> bool:
        pane = monitor.pane
        seconds = self._mux.config.settings.auto_approve_seconds
        typed_at = pane.typed.at
        self._bus.publish(schema.AutoApprovalStarted(pane.id, pane.name, command, seconds))

        def still_stands() -> bool:
            is_cancelled = monitor.approves_at is None or pane.typed.at != typed_at
            return not is_cancelled and self._command(monitor) == command

        await monitor.until(lambda: not still_stands(), seconds)
        monitor.look()
        return still_stands()
