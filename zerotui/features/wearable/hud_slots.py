"""This module decides what the watch's HUD shows of the agents, and makes the lines that show it."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from zerotui.features.costs.report import CostLine, total
from zerotui.features.wearable import protocol
from zerotui.text.strings import dollars

AgentPlace = tuple[str, PurePath]  # a CLI and a folder

SLOTS = 5
# Each state's event and words, the most urgent first. The firmware draws `session` in amber.
_LOOKS = {
    "blocked": ("session", "needs you"),
    "error": ("session", "failed"),
    "limited": ("session", "limited"),
    "done": ("done", "done"),
    "working": ("prompt_start", "working"),
    "idle": ("idle", "idle"),
    "unknown": ("idle", "running"),
}


@dataclass(frozen=True)
class HudAgent:
    """A HUD agent is what the watch can show of one agent."""

    pane: str
    name: str
    kind: str
    folder: str
    state: str
    summary: str = ""
    context: int | None = None  # the percentage of its window that is full

    @property
    def place(self) -> AgentPlace:
        return self.kind, PurePath(self.folder)


def _by_place(places: Container[AgentPlace], lines: Iterable[CostLine]) -> dict[AgentPlace, list[CostLine]]:
    """Give each cost to the nearest folder with such an agent, since a record names no pane."""
    found = defaultdict(list)
    for line in lines:
        around = ((line.agent, each) for each in (PurePath(line.folder), *PurePath(line.folder).parents))
        if place := next((place for place in around if place in places), None):
            found[place].append(line)
    return found


class HudSlots:
    """The HUD's slots are sessions that agents take turns in, since the watch cannot remove an agent."""

    def __init__(self) -> None:
        self._slots: list[HudAgent | None] = [None] * SLOTS
        self._shown: dict[tuple[int, str], str] = {}  # the last line, by slot and tag
        self._unknown: dict[int, int] = {}  # 0 for a slot that has had a bar, or the watch might keep that

    def assume_nothing_shown(self) -> None:
        self._shown.clear()

    def reminders(self) -> list[str]:
        """Return lines to send again, since the watch forgets a session that it has not heard of lately."""
        return [self._shown[slot, "S"] for slot, agent in enumerate(self._slots) if agent]

    def changes(self, agents: Sequence[HudAgent], costs: Iterable[CostLine]) -> list[str]:
        before = self._slots
        by_urgency = sorted(agents, key=lambda agent: list(_LOOKS).index(agent.state))
        wanted = {agent.pane: agent for agent in by_urgency[:SLOTS]}
        slots = [agent and wanted.pop(agent.pane, None) for agent in before]
        self._slots = [agent or (wanted.pop(next(iter(wanted))) if wanted else None) for agent in slots]
        sharers = Counter(agent.place for agent in agents)
        by_place = _by_place(sharers, costs)
        changed = []
        for slot, (agent, last) in enumerate(zip(self._slots, before, strict=True)):
            session = f"zerotui-{slot}"
            lines = []
            if agent and agent.context is not None:
                self._unknown[slot] = 0
            if agent:
                context = agent.context or self._unknown.get(slot)
                lines = _describe(session, agent, by_place[agent.place], sharers[agent.place], context)
            elif last:
                lines = [
                    protocol.status(session, last.name, "-", 0, self._unknown.get(slot)),
                    protocol.event(session, "idle", "closed"),
                ]
            changed += [line for line in lines if line != self._shown.get((slot, line[0]))]
            self._shown |= {(slot, line[0]): line for line in lines}
        return changed


def _describe(
    session: str, agent: HudAgent, costs: list[CostLine], sharers: int, context: int | None
) -> list[str]:
    """Return an agent's lines. The HUD shows only the sum of costs, so its own goes in its words too."""
    usd = total(costs)["usd"]
    kind, words = _LOOKS[agent.state]
    model = max(costs, key=lambda line: line.replies).model if costs else agent.kind
    shared = f" for {sharers}" if sharers > 1 else ""
    cost = f" {dollars(usd)}{shared}" if costs else ""
    why = f": {agent.summary}" if agent.summary and kind == "session" else ""
    return [
        protocol.status(session, agent.name, model, (usd or 0) / sharers, context),
        protocol.event(session, kind, words + cost + why),
    ]
