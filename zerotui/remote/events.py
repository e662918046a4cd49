"""Events that happen on other hosts are checked, named and wrapped here."""

from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar, TypeVar

from zerotui.protocol.events import Event
from zerotui.protocol.wire import Message
from zerotui.remote import sanitize
from zerotui.text.strings import one_line

E = TypeVar("E", bound=Event)


class HostEvent(Event):
    """This wraps another host's event, so that no feature here takes it for its own."""

    host: str
    data: Message

    def as_data(self) -> Message:
        return {**self.data, "host": self.host}

    def unwrap(self, kinds: Iterable[type[E]]) -> E | None:
        """Return the event inside, if it is of one of these kinds and has that kind's shape."""
        for kind in kinds:
            if kind.name_on_wire() == self.data["event"]:
                with suppress(ValueError):
                    return sanitize.checked(kind, self.data)
        return None


class PrivateHostEvent(HostEvent):
    """This wraps an event that ``zerotui events`` does not show."""

    public: ClassVar[bool] = False


def wrap_event(host: str, data: Message, *, is_public: bool) -> HostEvent:
    kind = str(data.get("event"))
    if kind == "clipboard-set":  # its text is never shown
        pane = sanitize.qualify(host, str(data.get("pane"))) if data.get("by_program") else None
        source = {"by_program": True, "pane": pane, "name": sanitize.qualify(host, str(data.get("name")))}
        return PrivateHostEvent(host, {"event": kind, "text": data.get("text"), **source})
    data = sanitize.escape_controls({**data, "event": kind})
    named = dict(data)
    for key in ("pane", "name", "message"):
        if "pane" in data and isinstance(data.get(key), str):
            named[key] = sanitize.qualify(host, data[key])
    if kind == "chat-message":  # or it could pass for the person's own words, or the assistant's
        named["sender"] = sanitize.qualify(host, str(data.get("sender")))
        named["recipients"] = []
    elif kind == "fault-found":
        named["message"] = f"{host}: {one_line(str(data.get('message')), 2000)}"
    elif kind == "approval-requested":  # or `approve` would take it for a request here
        named["id"] = sanitize.qualify(host, str(data.get("id")))
    return (HostEvent if is_public else PrivateHostEvent)(host, named)
