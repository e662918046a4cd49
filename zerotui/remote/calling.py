"""Running a verb on another host. After a cut, its key joins the call and never repeats it."""

import math
import secrets
from collections import deque
from dataclasses import asdict, dataclass, field
from typing import Any

import trio

from zerotui.core import errors
from zerotui.core.callers import Origin
from zerotui.core.errors import RefusedError, UnconfirmedError, ZerotuiError
from zerotui.core.text import without_controls
from zerotui.core.verbs import Emit, Progress
from zerotui.core.wire import Message
from zerotui.remote import importing
from zerotui.remote.link import Link
from zerotui.remote.peer import Peer

BRIEF_SECONDS, PATIENT_SECONDS = 10.0, 600.0  # for which a call outlasts a host that does not answer
_MAX_NEWS = 4096


@dataclass(frozen=True)
class Addressee:
    """The program that a text was written to."""

    names: list[str]  # from its host's survey. With none, it is whichever was running by then
    age: float = 0  # seconds since the text was written, because two hosts' clocks may differ


@dataclass(frozen=True)
class Request:
    verb: str
    arguments: dict[str, Any]
    origin: Origin
    agent: str | None = None
    viewer: int | None = None  # it is a UI's, and acts on what that shows
    key: str = field(default_factory=lambda: secrets.token_hex(12))
    remember: float = 0  # seconds for which the other host keeps a receipt on disk
    addressee: Addressee | None = None  # in the pane that its arguments name


class MisaddressedError(RefusedError):
    """Another program has taken the addressee's place. Nothing was typed."""


class LostError(ZerotuiError):
    """The link went, and did not come back in time. The verb may have run."""


class Calls:
    """To one host."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._news: dict[str, deque[Message]] = {}

    @property
    def keys(self) -> list[str]:
        return list(self._news)

    def take(self, message: Message) -> None:
        if (news := self._news.get(str(message.get("key")))) is not None:
            news.append(message)
            self._peer.changed.fire()

    async def run(
        self, request: Request, patience: float, emit: Emit | None = None, progress: Progress | None = None
    ) -> Any:
        """The result's ids are as the other host gave them."""
        peer, news = self._peer, deque[Message](maxlen=_MAX_NEWS)
        sent_on, first_instance, give_up_at = None, None, math.inf
        keep_looks = bool(request.arguments.get("ansi"))
        self._news[request.key] = news
        try:
            while True:
                while news:
                    if (answer := await self._hear(news.popleft(), emit, progress or Progress())) is not None:
                        return importing.answer(request.verb, answer[0], keep_looks=keep_looks)
                if peer.link and peer.link is not sent_on:
                    if sent_on and (emit or request.viewer):  # what it sent meanwhile, or showed, has gone
                        raise LostError(f"The link to {peer.name} was cut. Try again.")
                    sent_on, first_instance = peer.link, first_instance or peer.instance
                    _send(peer.link, request, first_instance)
                is_up = peer.state == "up"
                give_up_at = math.inf if is_up else min(give_up_at, trio.current_time() + patience)
                if peer.is_removed or trio.current_time() >= give_up_at:
                    raise LostError(str(peer.unreachable())) if sent_on else peer.unreachable()
                with trio.move_on_at(give_up_at):
                    await peer.changed.wait()
        finally:
            del self._news[request.key]
            if peer.link and sent_on:
                peer.link.send("end", key=request.key)

    async def _hear(self, message: Message, emit: Emit | None, progress: Progress) -> tuple[Any] | None:
        host = self._peer.name
        if message["type"] == "result" and "value" in message:
            return (message["value"],)
        match importing.inert(message):
            case {"type": "error", "status": int(status), "message": str(text)}:
                text = f"{host}: {importing.words(host, without_controls(text))}"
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
        return None


def _send(link: Link, request: Request, first_instance: str) -> None:
    link.send("call", **asdict(request), instance=first_instance)
    link.probe()


def in_doubt(error: LostError, verb: str) -> UnconfirmedError:
    return UnconfirmedError(f"{error} `{verb}` may have run there, so look before you repeat it.")
