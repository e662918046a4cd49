"""Keeping another host told of what is open here, and of what happens."""

from typing import Any

import trio

from zerotui.agents.inbox import Inbox
from zerotui.agents.post import Post
from zerotui.agents.roster import Roster
from zerotui.core.bus import Bus, Signal
from zerotui.core.text import abridge
from zerotui.mux import frames
from zerotui.mux.schema import ClipboardSet
from zerotui.mux.service import Mux
from zerotui.mux.verbs.panes import pane_row
from zerotui.remote.addressing import names_of_reader
from zerotui.remote.events import HostEvent
from zerotui.remote.guests import Guests
from zerotui.remote.link import Link
from zerotui.remote.peer import Peer
from zerotui.remote.schema import HostChanged

_PAUSE_SECONDS = 0.05
_QUEUED_TEXT = 400
_PRIVATE_BUT_SHOWN = ("note-changed", "plan-progress", "scrap-grew", "review-opened")
_TOO_FREQUENT = ("title-changed",)  # agents animate theirs


class Reporter:
    """For as long as one link lasts. A host that has only been logged in to hears of no more than panes."""

    def __init__(self, peer: Peer, link: Link, mux: Mux, roster: Roster, inbox: Inbox, post: Post) -> None:
        self._peer, self._link = peer, link
        self._mux, self._roster, self._inbox, self._post = mux, roster, inbox, post
        self._sent: dict[str, Any] | None = None
        self._is_stale = True
        self._changed = Signal()

    def _outdate(self) -> None:
        self._is_stale = True
        self._changed.fire()

    def flush(self) -> None:
        self._is_stale = False
        tree, survey = self._mux.tree, dict[str, Any]()
        if self._peer.may_call_us:
            survey["panes"] = [pane_row(tab, pane) for tab, pane in tree.in_order()]
            survey["readers"] = {pane: names_of_reader(watch) for pane, watch in self._roster.watches.items()}
        if self._peer.is_visitor:
            queue = self._post.listing(everything=True)
            survey |= {
                "workspaces": frames.describe(tree, tree.recent),
                "inbox": self._inbox.items(),
                "queue": [each | {"text": abridge(each["text"], _QUEUED_TEXT)} for each in queue],
            }
        survey = {"survey": survey, "allows": self._peer.may_call_us}
        if survey != self._sent:
            self._sent = survey
            self._link.send("survey", **survey)

    async def send_surveys(self) -> None:
        self._mux.observers.add(self._outdate)
        try:
            while True:
                while not self._is_stale:
                    await self._changed.wait()
                self.flush()
                await trio.sleep(_PAUSE_SECONDS)
        finally:
            self._mux.observers.discard(self._outdate)

    async def send_events(self, bus: Bus, guests: Guests) -> None:
        with bus.subscribe() as events:
            async for event in events:
                name = event.name_on_wire()
                if isinstance(event, ClipboardSet):
                    is_wanted = guests.have_in_sight(event.pane) if event.pane else guests.has_the_leader
                else:
                    is_wanted = (event.public and name not in _TOO_FREQUENT) or name in _PRIVATE_BUT_SHOWN
                if is_wanted and not isinstance(event, HostEvent | HostChanged):
                    if self._is_stale:
                        self.flush()
                    self._link.send("event", data=event.as_data(), public=event.public)
