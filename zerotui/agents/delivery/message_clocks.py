"""Each queued message has a clock that tells when it expires. Setting the time does not move it."""

from collections.abc import Callable

from zerotui.agents.delivery.messages import PaneMessage
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.mux.service import Mux
from zerotui.platform import expiry_clock


class MessageClocks:
    """The clocks of the messages that wait in any queue."""

    def __init__(self, mux: Mux) -> None:
        self._mux = mux
        self._clocks: dict[PaneMessage, Callable[[], float]] = {}

    def start(self, message: PaneMessage) -> None:
        self._clocks[message] = expiry_clock.steady_clock()

    def forget(self, message: PaneMessage) -> None:
        self._clocks.pop(message, None)

    def set_held(self, message: PaneMessage, *, is_held: bool) -> None:
        """Stop a message's clock for a limit, or give it its whole time again."""
        message.is_held = is_held
        message.lifetime = message.lifetime or message.expires - message.created
        message.expires = self._clocks[message]() + message.lifetime

    def expiry(self, monitor: PaneMonitor, message: PaneMessage) -> float:
        if message.is_held:
            return self._clocks[message]() + message.lifetime
        if monitor.pane.state != "unknown" or not message.is_for_agent:
            return message.expires
        patience = self._mux.config.settings.unknown_expiry_seconds
        return min(message.expires, max(message.created, monitor.since) + patience)

    def seconds_left(self, monitor: PaneMonitor, message: PaneMessage) -> float:
        return self.expiry(monitor, message) - self._clocks[message]()
