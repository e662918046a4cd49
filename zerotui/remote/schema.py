"""These are the results of the verbs about hosts, and the event that tells a UI of a link's state."""

from typing import Any, TypedDict

from zerotui.protocol.calls import Call
from zerotui.protocol.events import LocalUiEvent
from zerotui.protocol.wire import LinkState

# These two are open: a link carries any verb, to and from a host that may have another version.
VerbArguments = dict[str, Any]
VerbResult = Any


class HostRow(TypedDict):
    """This describes a host as ``host ls`` lists it."""

    name: str
    destination: str | None
    state: LinkState
    reason: str
    version: str | None
    panes: int
    queued: int
    allowed: bool
    visitor: bool
    note: str


ADD_HOST = Call[HostRow]("host add")
LIST_HOSTS = Call[list[HostRow]]("host ls")
CONNECT_HOST = Call[HostRow]("host connect")
ALLOW_HOST = Call[None]("host allow")
INSTALL_ON_HOST = Call[HostRow]("host install")
REMOVE_HOST = Call[None]("host rm")
COMPLETE_PATH = Call[list[str]]("paths-like")


class HostChanged(LocalUiEvent):
    """The link to a host has changed its state."""

    host: str
    link: LinkState
    reason: str
