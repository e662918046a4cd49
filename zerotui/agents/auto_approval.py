"""Approving the commands on the user's allow-list, after a countdown, in the panes that have it on."""

import logging
import re
import shlex
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial

import trio

from zerotui.agents import answering, events
from zerotui.agents.roster import Roster
from zerotui.agents.watch import Watch
from zerotui.core.bus import Bus
from zerotui.core.errors import ZerotuiError
from zerotui.core.settings import Config
from zerotui.core.supervisor import Supervisor
from zerotui.mux.service import Mux

log = logging.getLogger(__name__)

# Whatever could start a second command, redirect, expand, or show that the command was cut short.
_NOT_PLAIN = re.compile(r"[\n;&|<>`$(){}\\!…]")
_GOES_UP = re.compile(r"(?:^|[\s/=])\.\.(?:$|[\s/])")


def is_allowed(command: str, patterns: Sequence[str]) -> bool:
    """A pattern matches word by word. A last word of ``*`` stands for any further words."""
    try:
        words = [] if _NOT_PLAIN.search(command) else shlex.split(command)
    except ValueError:
        return False
    if any(map(_GOES_UP.search, words)):  # after the quotes have gone, as in tests/'..'/x
        return False
    for pattern in map(shlex.split, patterns) if words else ():
        fixed = pattern[:-1] if pattern[-1] == "*" else pattern
        fits = len(words) >= len(fixed) if fixed != pattern else len(words) == len(fixed)
        if fits and all(map(fnmatchcase, words, fixed)):
            return True
    return False


class AutoApproval:
    def __init__(self, roster: Roster, mux: Mux, config: Config, supervisor: Supervisor, bus: Bus) -> None:
        self._roster = roster
        self._mux = mux
        self._config = config
        self._supervisor = supervisor
        self._bus = bus
        self._busy: set[str] = set()
        mux.observers.add(self._follow)

    def cancel(self, watch: Watch) -> bool:
        was_counting, watch.approves_at = watch.approves_at is not None, None
        watch.changed.fire()
        self._mux.changed()
        return was_counting

    def _command(self, watch: Watch) -> str:
        """The command that the pane waits to run, if it may be approved."""
        if not (watch.pane.record.auto_approve and watch.pane.state == "blocked" and watch.agent):
            return ""
        dialog, request = watch.agent.dialog, watch.agent.request
        if dialog is None or dialog.cut is not None or dialog.approval is None:
            return ""
        # The screen drops what it cannot draw, so the command that a hook gave must pass too.
        commands = [dialog.command, request.command] if request and request.command else [dialog.command]
        patterns = self._config.settings.auto_approve
        return dialog.command if all(is_allowed(each, patterns) for each in commands) else ""

    def _follow(self) -> None:
        for name, watch in self._roster.watches.items():
            if name not in self._busy and (command := self._command(watch)):
                self._busy.add(name)
                watch.approves_at = time.time() + self._config.settings.auto_approve_seconds
                self._supervisor.start(
                    f"auto-approval {name}", partial(self._run, watch, command), restart=False
                )

    async def _run(self, watch: Watch, command: str) -> None:
        pane = watch.pane
        try:
            if await self._count_down(watch, command):
                await answering.approve(watch)
                log.info("Auto-approved in %s: %s", pane.name, command)
                self._bus.publish(events.AutoApproved(pane.id, pane.name, command))
            else:
                log.info("Auto-approval cancelled in %s: %s", pane.name, command)
        except ZerotuiError as error:
            log.warning("Auto-approval of %s failed: %s", command, error)
        finally:
            self.cancel(watch)
        # One try for each dialog: after a cancel, it is the person's.
        while self._command(watch) == command and pane.id in self._roster.watches:
            await watch.changed.wait()
        self._busy.discard(pane.id)
        self._mux.changed()

    async def _count_down(self, watch: Watch, command: str) -> bool:
        pane, seconds = watch.pane, self._config.settings.auto_approve_seconds
        typed_at = pane.typed.at
        self._bus.publish(events.AutoApprovalStarted(pane.id, pane.name, command, seconds))

        def still_stands() -> bool:
            return (
                watch.approves_at is not None
                and pane.typed.at == typed_at
                and self._command(watch) == command
            )

        with trio.move_on_after(seconds):
            while still_stands():
                await watch.changed.wait()
        watch.look()
        return still_stands()
