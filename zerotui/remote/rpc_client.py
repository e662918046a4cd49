"""This runs a verb on another host. After a cut, its key joins the call and never repeats it."""

import math
import secrets
from collections import deque
from dataclasses import asdict, dataclass, field, replace

import trio

from zerotui import errors
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.protocol.wire import Message
from zerotui.remote import sanitize
from zerotui.remote.peer import Peer
from zerotui.remote.schema import VerbArguments, VerbResult
from zerotui.runtime.callers import Origin
from zerotui.runtime.verbs import Emit, Progress, VerbCall
from zerotui.text.strings import without_controls

BRIEF_SECONDS, PATIENT_SECONDS = 10.0, 600.0  # for which a call outlasts a host that does not answer
_MAX_REPLIES = 4096


@dataclass(frozen=True)
class Addressee:
    """An addressee is the program that a text was written to."""

    names: list[str]  # from its host's survey. With none, it is whichever was running by then
    written: float = 0  # when the text was, by trio's clock


@dataclass(frozen=True)
class RpcRequest:
    """A request is one call of a verb, as it crosses a link."""

    verb: str
    arguments: VerbArguments
    origin: Origin
    agent: str | None = None
    viewer: int | None = None  # it is a UI's, and acts on what that shows
    key: str = field(default_factory=lambda: secrets.token_hex(12))
    remember: float = 0  # seconds for which the other host keeps a receipt on disk
    addressee: Addressee | None = None  # in the pane that its arguments name

    def with_clock_moved(self, seconds: float) -> "RpcRequest":
        """Return it with its time counted from another moment.

        On a link, times count from the link's start. Two hosts' clocks may differ, and an age would leave
        out the time on the way.
        """
        if self.addressee is None:
            return self
        return replace(self, addressee=replace(self.addressee, written=self.addressee.written + seconds))


class MisaddressedError(RefusedError):
    """Another program has taken the addressee's place. Nothing was typed."""


class LinkLostError(ZerotuiError):
    """The link went, and did not come back in time. The verb may have run."""


async def call_host(
    peer: Peer, request: RpcRequest, patience: float = 0, forwarded: VerbCall | None = None
) -> VerbResult:
    """Make a call and return its result, whose ids are as the other host gave them.

    ``forwarded`` is the call here that it stands for, which gets its items and its progress.
    """
    peer.check_allowed()
    if peer.is_removed:
        raise peer.unreachable()
    emit = forwarded.emit if forwarded and forwarded.verb.streams else None
    progress = forwarded.progress if forwarded else Progress()
    handling = forwarded.verb.result if forwarded else "plain"
    sent_on = first_instance = None
    give_up_at = math.inf
    keep_styles = bool(request.arguments.get("ansi"))
    replies = peer.replies[request.key] = deque(maxlen=_MAX_REPLIES)
    try:
        while True:
            while replies:
                message = replies.popleft()
                if message["type"] == "result" and "value" in message:
                    return sanitize.clean_result(request.verb, message["value"], handling, keep_styles)
                await _relay(peer.name, message, emit, progress)
            if peer.link and peer.link is not sent_on:
                if sent_on and (emit or request.viewer):  # what it sent meanwhile, or showed, has gone
                    raise LinkLostError(f"The link to {peer.name} was cut. Try again.")
                sent_on = peer.link
                first_instance = first_instance or peer.instance
                outgoing = request.with_clock_moved(-sent_on.first_heard_at)
                sent_on.send("call", **asdict(outgoing), instance=first_instance)
                sent_on.probe()
            is_up = peer.state == "up"
            give_up_at = math.inf if is_up else min(give_up_at, trio.current_time() + patience)
            if peer.is_removed or trio.current_time() >= give_up_at:
                raise LinkLostError(str(peer.unreachable())) if sent_on else peer.unreachable()
            with trio.move_on_at(give_up_at):
                await peer.changed.wait()
    finally:
        del peer.replies[request.key]
        if peer.link and sent_on:
            peer.link.send("end", key=request.key)


async def _relay(host: str, message: Message, emit: Emit | None, progress: Progress) -> None:
    """Pass an item or a line of progress on to the caller, or raise an error."""
    match sanitize.escape_controls(message):
        case {"type": "error", "status": int(status), "message": str(text)}:
            text = f"{host}: {sanitize.qualify_text(host, without_controls(text))}"
            if message.get("is_misaddressed"):
                raise MisaddressedError(text)
            raise errors.from_status(status, text)
        case {"type": "item", "value": value} if emit:
            await emit.send(value)
        case {"type": "progress", "tell": str(line)}:
            progress.tell(line)
        case {"type": "progress", "print": str(line)}:
            progress.print(line)
        case {"type": "progress", "show": [str(doing), int(done), int(total)]}:
            progress.show(doing, done, total)
