"""The inbox lists everything that waits for a person."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Protocol

from zerotui.agents.approvals import dialog_answers
from zerotui.agents.approvals.auto_approval import AutoApproval
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.detection.monitor_registry import PaneMonitors, workspace_names
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.limit_offers import LimitOffers
from zerotui.errors import RefusedError
from zerotui.mux.service import Mux
from zerotui.protocol.wire import InboxItem
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.callers import Caller
from zerotui.runtime.schema import ApprovalRequested
from zerotui.text.strings import abridge, one_line, shorten

_SHOWN, _MAX_SUMMARY = 2000, 300
_KINDS: dict[str, Literal["blocked", "done", "error"]] = {
    "blocked": "blocked",
    "done": "done",
    "error": "error",
}


def inbox_order(item: Mapping[str, Any]) -> tuple[int, float]:
    """Sort the oldest first.

    Lost messages, which can be many, and then reviews come last, as they hold nobody up.
    """
    return (2, 0) if item["kind"] == "memory" else (int(item["kind"] == "undelivered"), item["since"])


def _summary(text: str) -> str:
    return shorten(one_line(text), _MAX_SUMMARY)


class Reviews(Protocol):
    """Reviews are stored questions, which outlast their askers. Only a person's word may reach ``answer``."""

    def items(self) -> list[InboxItem]: ...

    async def answer(self, item: str, is_yes: bool, expect: str | None) -> None: ...


class Notices(Protocol):
    """Notices are a feature's items that ask nothing, and stay until they are dismissed."""

    def items(self) -> list[InboxItem]: ...

    async def dismiss(self, item: str) -> None: ...


def _has(source: Reviews | Notices, item: str) -> bool:
    return any(each["id"] == item.lower() for each in source.items())


class Inbox:
    """The inbox gathers waiting panes, requests, undelivered messages and reviews into one list."""

    def __init__(
        self,
        monitors: PaneMonitors,
        queue: DeliveryQueue,
        approvals: Approvals,
        auto: AutoApproval,
        limits: LimitOffers,
        mux: Mux,
    ) -> None:
        self.review_sources: list[Reviews] = []  # features add themselves
        self.notice_sources: list[Notices] = []
        self._monitors = monitors
        self._limits = limits
        self._delivery = queue
        self._approvals = approvals
        self._auto_approval = auto
        self._mux = mux
        approvals.workspace_of = self._workspace_of
        approvals.changed.listeners.add(mux.changed.fire)
        mux.changed.listeners.add(self._drop_requests_of_closed_panes)

    def items(self) -> list[InboxItem]:
        sources: list[Reviews | Notices] = [*self.review_sources, *self.notice_sources]
        added = (item for source in sources for item in source.items())
        places = workspace_names(self._mux.tree)
        items = [*self._panes(), *self._requests(), *self._messages(), *added]
        for item in items:
            item["workspace"] = places.get(item["pane"] or "") or item.get("workspace") or None
        return sorted(items, key=inbox_order)

    def _workspace_of(self, pane: str | None, folder: str) -> str:
        around = self._mux.tree.workspace_around(folder) if folder else None
        return workspace_names(self._mux.tree).get(pane or "") or (around.name if around else "")

    async def decide(self, caller: Caller, item: str, is_yes: bool, expect: str | None) -> None:
        """Answer a request, a review or an agent's dialog, on a person's word."""
        if request := self._request(item):
            if expect is not None and expect not in request.question:
                raise RefusedError(f"{request.id} asks something else. Read it, and answer again.")
            await self._approvals.decide(request.topic, is_yes)
        elif source := self._review_source(item):
            await source.answer(item, is_yes, expect)
        elif self._limits.is_stopped(monitor := await self._monitors.find(item, caller)):
            self._check_question(monitor, expect)
            if is_yes:
                self._limits.approve(monitor)
            else:
                await self._limits.deny(monitor)
        elif is_yes:
            await dialog_answers.approve(await self.blocked_pane(caller, item, expect))
        else:
            await dialog_answers.deny(await self.blocked_pane(caller, item, expect))

    async def blocked_pane(self, caller: Caller, target: str, expect: str | None) -> PaneMonitor:
        """Return the target's monitor. Refuse unless its agent still asks what was expected."""
        monitor = await self._monitors.find(target, caller)
        dialog_answers.open_dialog(monitor)
        self._check_question(monitor, expect)
        return monitor

    def _check_question(self, monitor: PaneMonitor, expect: str | None) -> None:
        item = self._item_of(monitor)
        if expect is not None and expect not in (item["question"] if item else monitor.question):
            raise RefusedError(f"{monitor.pane.name!r} now asks something else. Read it, and answer again.")

    async def dismiss(self, caller: Caller, item: str) -> None:
        """Take out a request, an undelivered message or a pane, or end the pane's countdown."""
        if request := self._request(item):
            self._approvals.withdraw(request.topic)
        elif self._review_source(item):
            raise RefusedError(f"{item} stays in the inbox until it has an answer.")
        elif message := next((each for each in self._delivery.undelivered if each.id == item.lower()), None):
            await self._delivery.withdraw(message)
        elif notices := next((each for each in self.notice_sources if _has(each, item)), None):
            await notices.dismiss(item.lower())
        elif self._limits.is_stopped(monitor := await self._monitors.find(item, caller)):
            self._limits.dismiss(monitor)
        else:
            if not self._auto_approval.cancel(monitor) and monitor.pane.state == "blocked":
                raise RefusedError(f"{monitor.pane.name!r} stays in the inbox until it has an answer.")
            monitor.pane.mark_seen()
            self._mux.changed.fire()

    def _request(self, item: str) -> ApprovalRequested | None:
        return next((each for each in self._approvals.pending.values() if each.id == item.lower()), None)

    def _review_source(self, item: str) -> Reviews | None:
        return next((source for source in self.review_sources if _has(source, item)), None)

    def _drop_requests_of_closed_panes(self) -> None:
        for request in list(self._approvals.pending.values()):
            if request.pane and request.pane not in self._monitors.by_pane:
                self._approvals.withdraw(request.topic)

    def _panes(self) -> Iterator[InboxItem]:
        return filter(None, map(self._item_of, self._monitors.by_pane.values()))

    def _item_of(self, monitor: PaneMonitor) -> InboxItem | None:
        pane, state, notice = monitor.pane, monitor.pane.state, monitor.pane.record.notice
        if self._limits.is_stopped(monitor):
            return self._limits.item(monitor)
        kind = _KINDS.get(state)
        if kind and (monitor.agent or pane.failure) and (state != "error" or pane.record.unseen):
            summary, question = monitor.summary, monitor.question
        elif notice:
            kind, summary, question = "error", _summary(notice), notice
        else:
            return None
        dialog = monitor.agent.dialog if monitor.agent and state == "blocked" else None
        return InboxItem(
            id=pane.id,
            kind=kind,
            pane=pane.id,
            name=pane.name,
            since=monitor.since,
            summary=summary,
            question=question,
            options=list(dialog.options) if dialog else [],
            approves_at=monitor.approves_at,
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
        for message in self._delivery.undelivered:
            outcome = "has failed" if message.status == "failed" else f"is {message.status}"
            what = f"A message from {message.sender} {outcome}: {message.reason}."
            where = "\n[`zerotui queue ls --all --json` has all of it.]" if len(message.text) > _SHOWN else ""
            yield InboxItem(
                id=message.id,
                kind="undelivered",
                pane=message.pane if message.pane in self._monitors.by_pane else None,
                name=message.name,
                since=message.created,
                workspace=message.workspace,
                summary=_summary(f"{message.status}: {message.text}"),
                question=f"{what}\n{abridge(message.text, _SHOWN)}{where}",
                options=[],
                approves_at=None,
            )
