"""Another host is kept told of what is open here, and of what happens."""

from dataclasses import dataclass

import trio

from zerotui.mux import frames
from zerotui.mux.schema import ClipboardSet
from zerotui.mux.verbs.panes import pane_row
from zerotui.platform.deadlines import deadline
from zerotui.protocol.wire import Message
from zerotui.remote.addressee_check import program_names
from zerotui.remote.events import HostEvent
from zerotui.remote.inbound_viewers import InboundViewers
from zerotui.remote.link_stream import HostLink
from zerotui.remote.local_services import LocalServices
from zerotui.remote.peer import Peer
from zerotui.remote.schema import HostChanged
from zerotui.text.strings import abridge

_PAUSE_SECONDS = deadline("survey_pause", 0.05)
_QUEUED_TEXT = 400
_TOO_FREQUENT = ("title-changed",)  # agents animate theirs


@dataclass(eq=False)
class SurveyReporter:
    """A reporter sends surveys and events for as long as one link lasts.

    A host that has only been logged in to hears of no more than panes.
    """

    _peer: Peer
    _link: HostLink
    _local: LocalServices
    _sent: Message | None = None
    _is_stale: bool = True
    _has_ui: bool | None = None

    def note_change(self) -> None:
        self._is_stale = True
        self._report_attendance()

    def _report_attendance(self) -> None:
        has_ui = bool(self._local.viewers)
        if has_ui != self._has_ui and not self._peer.is_visitor:
            self._has_ui = has_ui
            self._link.send("attended", is_attended=has_ui)

    def flush(self) -> None:
        self._is_stale = False
        tree = self._local.mux.tree
        survey: Message = {}
        if self._peer.may_call_us:
            survey["panes"] = [pane_row(tab, pane) for tab, pane in tree.in_order()]
            monitors = self._local.pane_monitors.by_pane
            survey["readers"] = {pane: program_names(monitor) for pane, monitor in monitors.items()}
        if self._peer.is_visitor:
            queue = self._local.delivery.listing(everything=True)
            survey["workspaces"] = frames.workspace_states(tree, tree.recent)
            survey["inbox"] = self._local.inbox.items()
            survey["queue"] = [each | {"text": abridge(each["text"], _QUEUED_TEXT)} for each in queue]
        survey = {"survey": survey, "allows": self._peer.may_call_us}
        if survey != self._sent:
            self._sent = survey
            self._link.send("survey", **survey)
        self._report_attendance()

    async def send_surveys(self) -> None:
        while True:
            await self._local.mux.changed.until(lambda: self._is_stale)
            self.flush()
            await trio.sleep(_PAUSE_SECONDS)

    async def send_events(self, inbound: InboundViewers) -> None:
        with self._local.bus.subscribe() as events:
            async for event in events:
                name = event.name_on_wire()
                if isinstance(event, ClipboardSet):
                    is_wanted = inbound.have_in_sight(event.pane) if event.pane else inbound.has_the_leader
                else:
                    is_wanted = (event.public and name not in _TOO_FREQUENT) or event.from_hosts
                if is_wanted and not isinstance(event, HostEvent | HostChanged):
                    if self._is_stale:
                        self.flush()
                    self._link.send("event", data=event.as_data(), public=event.public)
