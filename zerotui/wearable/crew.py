"""What the watch's HUD should show of the agents, and the lines that make it so."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from zerotui.core.text import dollars
from zerotui.wearable import messages
from zerotui.workbench.costs import report

Place = tuple[str, PurePath]  # a CLI and a folder

SLOTS = 5
# Each state's event and words, the most urgent first. The firmware draws `session` in amber.
_LOOKS = {
    "blocked": ("session", "needs you"),
    "error": ("session", "failed"),
    "done": ("done", "done"),
    "working": ("prompt_start", "working"),
    "idle": ("idle", "idle"),
    "unknown": ("idle", "running"),
}


@dataclass(frozen=True)
class Member:
    pane: str
    name: str
    kind: str
    folder: str
    state: str
    summary: str = ""
    context: int | None = None  # the percentage of its window that is full

    @property
    def place(self) -> Place:
        return self.kind, PurePath(self.folder)


def _most_urgent(members: Iterable[Member]) -> list[Member]:
    """Those that there is room for."""
    return sorted(members, key=lambda member: list(_LOOKS).index(member.state))[:SLOTS]


def _lines_by_place(places: Container[Place], lines: Iterable[report.Line]) -> dict[Place, list[report.Line]]:
    """A record names a CLI and a folder, but no pane. It goes to the nearest folder with such an agent."""
    found = defaultdict(list)
    for line in lines:
        around = ((line.agent, each) for each in (PurePath(line.folder), *PurePath(line.folder).parents))
        if place := next((place for place in around if place in places), None):
            found[place].append(line)
    return found


class Crew:
    """The watch cannot be told to remove an agent, so its sessions are slots that agents take turns in."""

    def __init__(self) -> None:
        self._slots: list[Member | None] = [None] * SLOTS
        self._shown: dict[tuple[int, str], str] = {}  # the last line, by slot and tag
        self._unknown: dict[int, int] = {}  # 0 for a slot that has had a bar, or the watch might keep that

    def assume_nothing_shown(self) -> None:
        self._shown.clear()

    def reminders(self) -> list[str]:
        """The watch forgets a session that it has not heard of for a while."""
        return [self._shown[slot, "S"] for slot, member in enumerate(self._slots) if member]

    def changes(self, members: Sequence[Member], costs: Iterable[report.Line]) -> list[str]:
        before, wanted = self._slots, {member.pane: member for member in _most_urgent(members)}
        slots = [member and wanted.pop(member.pane, None) for member in before]
        self._slots = [member or (wanted.pop(next(iter(wanted))) if wanted else None) for member in slots]
        sharers = Counter(member.place for member in members)
        by_place, changed = _lines_by_place(sharers, costs), []
        for slot, (member, last) in enumerate(zip(self._slots, before, strict=True)):
            session, lines = f"zerotui-{slot}", list[str]()
            if member and member.context is not None:
                self._unknown[slot] = 0
            if member:
                context = member.context or self._unknown.get(slot)
                lines = _describe(session, member, by_place[member.place], sharers[member.place], context)
            elif last:
                lines = [
                    messages.status(session, last.name, "-", 0, self._unknown.get(slot)),
                    messages.event(session, "idle", "closed"),
                ]
            changed += [line for line in lines if line != self._shown.get((slot, line[0]))]
            self._shown |= {(slot, line[0]): line for line in lines}
        return changed


def _describe(
    session: str, member: Member, costs: list[report.Line], sharers: int, context: int | None
) -> list[str]:
    """The HUD shows only the sum of its sessions' costs, so each one's own goes in its words too."""
    usd, (kind, words) = report.total(costs)["usd"], _LOOKS[member.state]
    model = max(costs, key=lambda line: line.replies).model if costs else member.kind
    cost = f" {dollars(usd)}" + f" for {sharers}" * (sharers > 1) if costs else ""
    why = f": {member.summary}" if member.summary and kind == "session" else ""
    return [
        messages.status(session, member.name, model, (usd or 0) / sharers, context),
        messages.event(session, kind, words + cost + why),
    ]
