"""What the tools of one cycle share: who asked, which panes there are, and the person's approval."""

import re

from zerotui.agents.watch import Watch
from zerotui.assistant import directory, relay
from zerotui.assistant.consent import Act, Consent, Leave, Level
from zerotui.assistant.directory import Entry
from zerotui.assistant.office import Office
from zerotui.assistant.peers import Peers
from zerotui.assistant.requests import Request
from zerotui.assistant.showing import Unseen
from zerotui.core.errors import RefusedError, ZerotuiError

_says_stop = re.compile(
    r"\b(stop|interrupt|cancel|abort|halt|esc|escape)\b|멈[추춰]|중[단지]|그만|취소", re.I
).search


def panes_for(office: Office, request: Request) -> list[Entry]:
    """An agent must not reach others through the assistant, which would get it round its own limits."""
    tree = office.mux.tree
    if request.caller.agent or request.is_trial:
        return []
    found = directory.everyone(tree, office.roster, tree.panes.get(request.focus or ""))
    return [entry for entry in found if not (request.is_attended and entry.id == request.caller.pane)]


class Desk:
    def __init__(
        self,
        office: Office,
        peers: Peers,
        display: Unseen,
        request: Request,
        leave: Leave,
        room: int,
        *,
        is_woken: bool,
    ) -> None:
        self.office = office
        self.peers = peers
        self.request = request
        self.room = room  # characters of a pane's text that fit in a result
        self.is_woken = is_woken
        self.written_to: set[str] = set()
        self._display = display
        unasked = Level.HIGH if request.yes else Level.LOW  # no setting lets it type into panes unasked
        self._consent = Consent(office, request, display, leave, unasked, is_woken=is_woken)
        self._listed: list[Entry] = []
        self._was_declined = False

    def look_around(self) -> list[Entry]:
        """A label keeps the meaning that it has here, though a pane is renamed while the model writes."""
        self._listed = directory.shortlist(panes_for(self.office, self.request), self.request.text)
        return self._listed

    async def find(self, label: str) -> Watch:
        pane = next((entry.id for entry in self._listed if entry.label == label), "")
        if pane not in self.office.roster.watches:
            raise ZerotuiError(f"{label} has been closed.")
        return await self.office.roster.find(pane, self.request.caller)

    def was_asked_to_stop(self, label: str) -> bool:
        """In the person's own words. A model that misreads a request must not cut an agent's work short."""
        text = self.request.text
        return (
            not self.is_woken and label in directory.named_in(text, self._listed) and bool(_says_stop(text))
        )

    def left_out(self) -> list[str]:
        """Those of "claude and codex" who have had no message, once another of them has."""
        group = [] if self.is_woken else relay.named_together(self.request.text, self._listed)
        missed = [entry.label for entry in group if entry.id not in self.written_to]
        return missed if len(missed) < len(group) else []

    def note(self, line: str) -> None:
        self.request.report(self._display, "note", line)

    async def get_approval(self, watch: Watch, act: str, warning: str = "") -> None:
        """A person's yes, for this one act."""
        if any(each.pane == watch.pane.id for each in self.office.approvals.pending.values()):
            raise RefusedError(f"{watch.pane.name} waits for an approval, which only the user can give.")
        wish = Act(act, Level.RISKY if warning else Level.HIGH, warning, pane=watch.pane.id)
        if not self._consent.would_ask(wish):
            return
        before = watch.job, watch.agent, watch.pane.typed.at
        may_ask, self._was_declined = not self._was_declined, True
        await self._consent.require(wish, may_ask=may_ask)
        self._was_declined = False
        watch.look()
        if before != (watch.job, watch.agent, watch.pane.typed.at):
            self.note(f"{watch.pane.name} changed meanwhile, so it did not {act}")
            raise RefusedError("The pane changed while the user was asked, so nothing was done.")
