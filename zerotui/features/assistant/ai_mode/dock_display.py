"""This module shows AI mode's work in the dock."""

import math
from collections import deque

import trio

from zerotui.features.assistant.display import TAIL, TOLD_KINDS, Display
from zerotui.features.assistant.schema import AssistantPhase, Phase, TurnEvent
from zerotui.mux.dock_feed import MAX_CHAT_TEXT, DockFeed
from zerotui.runtime.bus import Bus
from zerotui.runtime.supervisor import Supervisor
from zerotui.text.strings import abridge, one_line, without_controls

_FRAME_SECONDS = 0.1
_DIFF_IN_DOCK = 2000


class DockDisplay(Display):
    """This display puts AI mode's messages in the dock's chat, and publishes its phase."""

    def __init__(self, dock: DockFeed, bus: Bus, supervisor: Supervisor) -> None:
        self._dock = dock
        self._bus = bus
        self._supervisor = supervisor
        self._shown_at = -math.inf
        self._is_behind = False
        self._unsaid: deque[tuple[str, list[str], str]] = deque()

    def show(self, phase: Phase, detail: str = "") -> None:
        """Publish the phase, but not too often.

        Tokens come faster than is worth drawing, and each frame could delay a key.
        """
        before = self.current
        self.current = AssistantPhase(phase, one_line(detail, TAIL))
        if phase != before.phase:
            self._publish()
        elif self.current != before and not self._is_behind:
            self._is_behind = True
            self._supervisor.start("AI mode's status", self._catch_up, restart=False)

    def report(self, event: TurnEvent) -> None:
        if event["event"] in TOLD_KINDS:
            self.say("", abridge(event["text"], _DIFF_IN_DOCK) if event["event"] == "diff" else event["text"])

    def _publish(self) -> None:
        self._shown_at = trio.current_time()
        self._bus.publish(self.current)

    async def _catch_up(self) -> None:
        await trio.sleep_until(self._shown_at + _FRAME_SECONDS)
        self._is_behind = False
        self._publish()

    def say(self, sender: str, text: str, recipients: tuple[str, ...] = ()) -> None:
        """Add a message to the dock's chat, in order, and even from a task that is being cancelled."""
        self._unsaid.append((sender, list(recipients), abridge(without_controls(text), MAX_CHAT_TEXT - 100)))
        if len(self._unsaid) == 1:
            self._supervisor.start("AI mode's chat", self._say_all)

    async def _say_all(self) -> None:
        while self._unsaid:
            try:
                await self._dock.say(*self._unsaid[0])
            finally:
                self._unsaid.popleft()
