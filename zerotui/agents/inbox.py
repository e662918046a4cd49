"""Everything that waits for a person, oldest first."""

from collections.abc import Iterator
from typing import Protocol

from zerotui.agents.post import Post
from zerotui.agents.roster import Roster
from zerotui.core.approvals import Approvals
from zerotui.core.text import one_line
from zerotui.core.wire import InboxItem
from zerotui.mux.service import Mux

_SHOWN = 2000


class Reviews(Protocol):
    """Questions that are stored, and so outlast their askers. Only a person's word may reach ``answer``."""

    def items(self) -> list[InboxItem]: ...

    async def answer(self, item: str, is_yes: bool, expect: str | None) -> None: ...


class Inbox:
    def __init__(self, roster: Roster, post: Post, approvals: Approvals, reviews: Reviews, mux: Mux) -> None:
        self.reviews = reviews
        self._roster = roster
        self._post = post
        self._approvals = approvals
        approvals.observers.add(mux.changed)
        mux.observers.add(self._drop_requests_of_closed_panes)

    def items(self) -> list[InboxItem]:
        """Reviews hold nobody up, so they come last."""
        pressing = *self._panes(), *self._requests(), *self._messages()
        return [*sorted(pressing, key=lambda item: item["since"]), *self.reviews.items()]

    def is_review(self, item: str) -> bool:
        return any(each["id"] == item.lower() for each in self.reviews.items())

    def _drop_requests_of_closed_panes(self) -> None:
        for request in list(self._approvals.pending.values()):
            if request.pane and request.pane not in self._roster.watches:
                self._approvals.withdraw(request.topic)

    def _panes(self) -> Iterator[InboxItem]:
        for watch in self._roster.watches.values():
            pane, state = watch.pane, watch.pane.state
            if (watch.agent or pane.failure) and (
                state == "blocked" or state == "done" or (state == "error" and pane.record.unseen)
            ):
                dialog = watch.agent.dialog if watch.agent and state == "blocked" else None
                yield InboxItem(
                    id=pane.id,
                    kind=state,
                    pane=pane.id,
                    name=pane.name,
                    since=watch.since,
                    summary=watch.summary,
                    question=watch.question,
                    options=list(dialog.options) if dialog else [],
                    approves_at=watch.approves_at,
                )

    def _requests(self) -> Iterator[InboxItem]:
        for request in self._approvals.pending.values():
            yield InboxItem(
                id=request.id,
                kind="request",
                pane=request.pane,
                name=request.name,
                since=request.since,
                summary=request.question.partition("\n")[0],
                question=request.question,
                options=[],
                approves_at=None,
            )

    def _messages(self) -> Iterator[InboxItem]:
        for message in self._post.undelivered:
            what = f"A message from {message.sender} is {message.status}: {message.reason}."
            yield InboxItem(
                id=message.id,
                kind="undelivered",
                pane=message.pane if message.pane in self._roster.watches else None,
                name=message.name,
                since=message.created,
                summary=one_line(f"{message.status}: {message.text}", 300),
                question=f"{what}\n{message.text[:_SHOWN]}",
                options=[],
                approves_at=None,
            )
