"""Telling the person what the assistant is doing, as it does it."""

import math
import re
from collections import deque
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import trio

from zerotui.core.bus import Bus
from zerotui.core.events import Event
from zerotui.core.supervisor import Supervisor
from zerotui.core.text import abridge, one_line, without_controls
from zerotui.mux.dock import MAX_CHAT_TEXT, Dock

NAME = "AI"
Phase = Literal["idle", "thinking", "generating", "acting"]

_FRAME_SECONDS = 0.1
_TAIL = 300
_TOLD = ("note", "step", "diff", "decided", "design")
_DIFF_IN_DOCK = 2000
_PUNCTUATION = re.compile(r'"?(tool|args|pane|text|key)"?:?(?<=[":])|\\n|[{}":,\\]')


@dataclass(frozen=True)
class AssistantPhase(Event):
    public: ClassVar[bool] = False
    phase: Phase
    detail: str


def lines_of(event: dict[str, Any]) -> list[str]:
    """For a command's standard error."""
    if event["event"] == "ask":
        return [f"Waiting for `zerotui approve {event['id']}`, or the inbox, to {event['text']}"]
    if event["event"] in ("diff", "design"):
        return list(event["text"].split("\n"))
    return [event["text"]] * (event["event"] in _TOLD)


class Unseen:
    """It shows nothing."""

    current = AssistantPhase("idle", "")

    def report(self, event: str, text: str, **more: object) -> None:
        """What was really done, whatever the model goes on to say."""

    def show(self, phase: Phase, detail: str = "") -> None:
        pass

    def say(self, sender: str, text: str, recipients: tuple[str, ...] = ()) -> None:
        pass

    def thinking(self, detail: str) -> None:
        self.show("thinking", detail)

    def generating(self, so_far: str) -> None:
        tail = so_far[-_TAIL:]
        self.show(
            "generating", " ".join((_PUNCTUATION.sub(" ", tail) if so_far[:1] == "{" else tail).split())
        )

    def acting(self, detail: str) -> None:
        self.show("acting", detail)


class InDock(Unseen):
    def __init__(self, dock: Dock, bus: Bus, supervisor: Supervisor) -> None:
        self._dock = dock
        self._bus = bus
        self._supervisor = supervisor
        self._shown_at = -math.inf
        self._is_behind = False
        self._unsaid: deque[tuple[str, list[str], str]] = deque()

    def show(self, phase: Phase, detail: str = "") -> None:
        """Tokens come faster than is worth drawing, and each frame could delay a key."""
        before, self.current = self.current, AssistantPhase(phase, one_line(detail, _TAIL))
        if phase != before.phase:
            self._publish()
        elif self.current != before and not self._is_behind:
            self._is_behind = True
            self._supervisor.start("AI mode's status", self._catch_up, restart=False)

    def report(self, event: str, text: str, **more: object) -> None:
        if event in _TOLD:
            self.say("", abridge(text, _DIFF_IN_DOCK) if event == "diff" else text)

    def _publish(self) -> None:
        self._shown_at = trio.current_time()
        self._bus.publish(self.current)

    async def _catch_up(self) -> None:
        await trio.sleep_until(self._shown_at + _FRAME_SECONDS)
        self._is_behind = False
        self._publish()

    def say(self, sender: str, text: str, recipients: tuple[str, ...] = ()) -> None:
        """In order, and even from a task that is being cancelled."""
        self._unsaid.append((sender, list(recipients), abridge(without_controls(text), MAX_CHAT_TEXT - 100)))
        if len(self._unsaid) == 1:
            self._supervisor.start("AI mode's chat", self._say_all)

    async def _say_all(self) -> None:
        while self._unsaid:
            try:
                await self._dock.say(*self._unsaid[0])
            finally:
                self._unsaid.popleft()
