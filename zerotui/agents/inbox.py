"""Everything that waits for a person."""

from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from zerotui.agents.post import Post
from zerotui.agents.roster import Roster
from zerotui.core.approvals import Approvals
from zerotui.core.text import abridge, one_line, shorten
from zerotui.core.wire import InboxItem
from zerotui.mux.service import Mux

_SHOWN, _MAX_SUMMARY = 2000, 300


def inbox_order(item: Mapping[str, Any]) -> tuple[int, float]:
    """Oldest first. Lost messages, which can be many, and then reviews come last, as they hold nobody up."""
    return (2, 0) if item["kind"] == "memory" else (int(item["kind"] == "undelivered"), item["since"])


def _summary(text: str) -> str:
    return shorten(one_line(text), _MAX_SUMMARY)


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
        self._tree = mux.tree
        approvals.workspace_of = self._workspace_of
        approvals.observers.add(mux.changed)
        mux.observers.add(self._drop_requests_of_closed_panes)

    def items(self) -> list[InboxItem]:
        places = {pane: each.name for each in self._tree.workspaces for pane in each.pane_ids}
        items = [*self._panes(), *self._requests(), *self._messages(), *self.reviews.items()]
        for item in items:
            item["workspace"] = places.get(item["pane"] or "") or item.get("workspace") or None
        return sorted(items, key=inbox_order)

    def _workspace_of(self, pane: str | None, folder: str) -> str:
        holding = next((each for each in self._tree.workspaces if pane in each.pane_ids), None)
        workspace = holding or (self._tree.workspace_around(folder) if folder else None)
        return workspace.name if workspace else ""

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
                workspace=request.workspace,
                summary=_summary(request.question.partition("\n")[0]),
                question=request.question,
                options=[],
                approves_at=None,
            )

    def _messages(self) -> Iterator[InboxItem]:
        for message in self._post.undelivered:
            outcome = "has failed" if message.status == "failed" else f"is {message.status}"
            what = f"A message from {message.sender} {outcome}: {message.reason}."
            where = "\n[`zerotui queue ls --all --json` has all of it.]" if len(message.text) > _SHOWN else ""
            yield InboxItem(
                id=message.id,
                kind="undelivered",
                pane=message.pane if message.pane in self._roster.watches else None,
                name=message.name,
                since=message.created,
                workspace=message.workspace,
                summary=_summary(f"{message.status}: {message.text}"),
                question=f"{what}\n{abridge(message.text, _SHOWN)}{where}",
                options=[],
                approves_at=None,
            )
