"""This service adds to each turn the files that it changed and the tokens that it used."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import trio

from zerotui.agents.limits.quotas import Quotas
from zerotui.agents.record_format import ENTRY_ERRORS, format_of
from zerotui.agents.turns.follower import TurnFollower
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.table import TurnTable
from zerotui.git import changed_files
from zerotui.git.changed_files import CheckoutSnapshot
from zerotui.git.commands import checkout_around
from zerotui.runtime.bus import Signal
from zerotui.runtime.services import ServerEnvironment
from zerotui.runtime.supervisor import Supervisor

_MAX_FILES = 500
_WRITE_SECONDS = 0.3  # a CLI writes its last reply a moment after it has told of it
_FILE_CLOCK_SECONDS = 0.02  # the kernel stamps files by a coarser clock


@dataclass(eq=False)
class TurnMeasurements:
    """This service measures turns in the background, so that neither a prompt nor a reply waits for it."""

    _table: TurnTable
    _quotas: Quotas
    _supervisor: Supervisor
    _environment: ServerEnvironment  # git never runs in an agent's, which could make it do anything
    _followers: dict[Turn, TurnFollower | None] = field(default_factory=dict)  # None if measured late
    _finished: Signal = field(default_factory=Signal)

    async def resume(self) -> None:
        """Measure the turns that ended just before an earlier server did. It raises ``StoreError``."""
        for turn in await self._table.unmeasured():
            self.note_end(turn)

    def follow(self, follower: TurnFollower) -> None:
        """Measure a turn, which may be going on after a pause."""
        self._start(follower.turn, follower)
        _note_records(follower)

    def note_end(self, turn: Turn) -> None:
        """Have a turn measured that has ended, even if this server never followed it."""
        if follower := self._followers.get(turn):
            _note_records(follower)
        else:
            turn.over.set()
            self._start(turn, None)

    async def catch_up(self) -> None:
        """Wait until the turns that have ended are measured."""
        ended = [turn for turn in self._followers if turn.over.is_set()]
        await self._finished.until(lambda: self._followers.keys().isdisjoint(ended))

    def _start(self, turn: Turn, follower: TurnFollower | None) -> None:
        if turn not in self._followers:
            self._supervisor.start(f"measuring {turn.id}", partial(self._measure, turn), restart=False)
        self._followers[turn] = follower

    async def _measure(self, turn: Turn) -> None:
        try:
            before = await self._snapshot(turn)
            await turn.over.wait()
            if turn.ended is None:  # it was no turn after all
                return
            follower = self._followers[turn]
            if before:
                turn.files = await self._files(turn, before, is_late=follower is None)
            if follower:
                await trio.sleep(_WRITE_SECONDS)
                await self._read_records(follower)
            await _read_usage(turn)
            turn.is_measured = True
            self._table.save(turn)
        finally:
            del self._followers[turn]
            self._finished.fire()

    async def _snapshot(self, turn: Turn) -> CheckoutSnapshot | None:
        """Look at a turn's checkout. Its first commit is stored, so that a later server sees those since."""
        root = checkout_around(turn.folder)
        found = await changed_files.snapshot(root, self._environment) if root else None
        if found and turn.commit:
            found["head"] = turn.commit
        elif found and not turn.over.is_set():
            turn.commit = found["head"]
            self._table.save(turn)
        return found

    async def _files(self, turn: Turn, before: CheckoutSnapshot, *, is_late: bool) -> list[str]:
        found = await changed_files.since(before, before["root"], self._environment)
        pick = partial(_changed_in, turn, before, found.get("files_changed", []), is_late=is_late)
        return sorted(await trio.to_thread.run_sync(pick))[:_MAX_FILES]

    async def _read_records(self, follower: TurnFollower) -> None:
        turn, agent = follower.turn, follower.agent
        if agent.profile.transcript is None:
            return
        if not turn.transcript:
            await follower.read_transcript()
        await self._quotas.refresh(agent.account, agent.profile, agent.pid, turn.transcript)


def _note_records(follower: TurnFollower) -> None:
    """Note where a turn's tokens can be read without its agent."""
    turn, agent = follower.turn, follower.agent
    if rule := agent.profile.transcript:
        turn.record_format = rule.format
        turn.hooked_transcript = agent.hooks.transcript or turn.hooked_transcript


async def _read_usage(turn: Turn) -> None:
    path = turn.transcript or turn.hooked_transcript
    if path and turn.record_format and turn.ended:
        read = format_of(turn.record_format).usage_between
        with suppress(OSError, *ENTRY_ERRORS):
            replies = await trio.to_thread.run_sync(read, path, turn.session, turn.started, turn.ended)
            own = (each for each in replies if any(start <= each.time < end for start, end in turn.tries))
            turn.usage = [list(reply._replace(id="", folder="")) for reply in own]


def _changed_in(turn: Turn, before: CheckoutSnapshot, differing: list[str], *, is_late: bool) -> list[str]:
    """Return the files that changed in a turn. Git looks a little late, so their times decide.

    When it is measured late, nothing tells when a file was deleted.
    """
    names = []
    for name in {*differing, *before["dirty"]}:
        try:
            changed_at = os.lstat(os.path.join(before["root"], name)).st_ctime
        except OSError:
            names += [name] if name in differing and not is_late else []
        else:
            was_dirty_already = name not in differing and changed_at < turn.started - _FILE_CLOCK_SECONDS
            is_next_turns = changed_at > (turn.ended or 0) and (is_late or name not in before["dirty"])
            names += [] if was_dirty_already or is_next_turns else [name]
    return names
