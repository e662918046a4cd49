"""A peer is another host as this server knows it, whether or not its link is up."""

import math
from collections import deque
from collections.abc import Callable

import trio

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.protocol.wire import HostState, LinkState, Message
from zerotui.remote.link_stream import HostLink
from zerotui.remote.sanitize import HostSurvey, SurveyRow
from zerotui.runtime.bus import Signal
from zerotui.text.strings import listing

_CONNECT_SECONDS = 15.0


class UnreachableError(RefusedError):
    """The host cannot be reached, and nothing was sent."""


class Peer:
    """A peer holds a host's identity, the state of its link, who may call whom, and its last survey."""

    def __init__(self, name: str, changed: Callable[["Peer"], None], *, is_visitor: bool) -> None:
        self.name = name
        self.is_visitor = is_visitor  # it has logged in here, and so has all the rights of the person
        self.link: HostLink | None = None
        self.address = ""  # the words by which ssh reaches it
        self.machine = ""  # its lasting id
        self.instance = ""  # of its server
        self.version = ""
        self.survey = HostSurvey()
        self.has_survey = False
        self.reason = ""
        self.is_connecting = not is_visitor
        self.is_removed = False
        self.we_may_call = not is_visitor
        self.may_call_us = is_visitor
        self.replies: dict[str, deque[Message]] = {}  # for each call to it that is under way, by its key
        self.changed = Signal()
        self.wanted = Signal()  # someone needs it now, so the back-off is cut short
        self._on_change = changed
        self._came_up = math.inf

    @property
    def state(self) -> LinkState:
        if self.link:
            return "slow" if self.link.is_slow else "up"
        return "connecting" if self.is_connecting and not self.reason else "down"

    def describe(self) -> HostState:
        reasons = {"up": "", "slow": "It is not answering.", "connecting": "", "down": self.reason}
        return HostState(name=self.name, link=self.state, reason=reasons[self.state])

    def is_up_since(self, moment: float) -> bool:
        """Tell whether the link has been neither down nor slow since then, by trio's clock."""
        return self._came_up <= moment

    def announce(self) -> None:
        self._came_up = min(self._came_up, trio.current_time()) if self.state == "up" else math.inf
        self.changed.fire()
        self._on_change(self)

    def unreachable(self) -> ZerotuiError:
        reason = self.describe()["reason"] or "It is connecting."
        return UnreachableError(f"{self.name} is unreachable. {reason}")

    def check_allowed(self) -> None:
        if not self.we_may_call:
            raise RefusedError(
                f"{self.name} does not let this host use its panes. A person there can allow it with "
                "`zerotui host allow`."
            )

    async def reach(self, seconds: float = _CONNECT_SECONDS) -> bool:
        """If the link is down, try once more at once. Return whether there is one."""
        if not (self.link or self.is_visitor or self.is_removed):
            self.is_connecting = True
            self.wanted.fire()
            with trio.move_on_after(seconds):
                await self.changed.until(lambda: self.link or not self.is_connecting)
        return self.link is not None

    def panes_called(self, target: str) -> list[SurveyRow]:
        """Find the panes that a target names, by the last survey. The target has no host in it."""
        wanted = f"{self.name}:{target}".casefold()

        def names(pane: SurveyRow) -> tuple[str, ...]:
            short, long = f"{self.name}:{pane['name']}", f"{pane['workspace']}/{pane['name']}"
            return pane["id"], short.casefold(), long.casefold()

        return [pane for pane in self.survey.panes if wanted in names(pane)]

    def program_names(self, target: str) -> list[str]:
        """Return the last survey's names for the program in that pane, if it has the pane."""
        found = self.panes_called(target)
        return self.survey.readers.get(found[0]["id"], []) if len(found) == 1 else []

    def pane(self, target: str) -> SurveyRow:
        if len(found := self.panes_called(target)) == 1:
            return found[0]
        if not self.has_survey:
            raise self.unreachable()
        names = listing([f"{p['workspace']}/{p['name']} ({p['id']})" for p in found or self.survey.panes], 20)
        if found:
            raise ZerotuiError(f"{target!r} could be several panes on {self.name}. Use one of: {names}.")
        raise ZerotuiError(f"No pane on {self.name} is called {target!r}. Panes: {names or 'none'}.")
