"""Keeping a link to one host, with back-off."""

import math
import random
from collections.abc import Awaitable, Callable, Mapping

import trio

from zerotui import __version__
from zerotui.core import wire
from zerotui.core.address import LINK_MARK, PROTOCOL
from zerotui.core.errors import ZerotuiError
from zerotui.core.option_types import Host
from zerotui.core.text import one_line
from zerotui.core.transport import Channel, DisconnectedError
from zerotui.core.wire import Message
from zerotui.remote import ssh
from zerotui.remote.peer import Peer
from zerotui.remote.ssh import NeedsPersonError

FIRST_DELAY, LONGEST_DELAY = 0.5, 30.0
_NEEDS_PERSON_SECONDS = 300.0  # failed logins in quick succession get an address banned
LOGIN_SECONDS = 45.0


class StoppedError(NeedsPersonError):
    """Connecting would start its programs again, which somebody has just ended."""


async def keep_linked(
    peer: Peer,
    host: Host,
    environment: Callable[[], Mapping[str, str]],
    greeting: Callable[[], Message],
    converse: Callable[[Channel, Message], Awaitable[str]],
) -> None:
    delay = FIRST_DELAY
    while True:
        peer.is_connecting, began = True, trio.current_time()
        try:
            async with ssh.session(host, ssh.zerotui_there(host, "host serve"), environment()) as session:
                channel = Channel(session.stream)
                reason = await converse(
                    channel, await _shake_hands(peer.name, host, session, channel, greeting())
                )
            delay = FIRST_DELAY if trio.current_time() > began + LONGEST_DELAY else delay
            pause = delay
        except ZerotuiError as error:
            reason = str(error)
            pause = _NEEDS_PERSON_SECONDS if isinstance(error, NeedsPersonError) else delay
            pause = math.inf if isinstance(error, StoppedError) else pause
        peer.reason, peer.is_connecting = reason, False
        peer.announce()
        # Spread out, so that hosts behind one jump host do not all knock together.
        with trio.move_on_after(pause * random.uniform(1, 1.25)):
            await peer.wanted.wait()
        delay = min(delay * 2, LONGEST_DELAY)


async def _shake_hands(
    name: str, host: Host, session: ssh.Session, channel: Channel, greeting: Message
) -> Message:
    theirs = "of another version"
    with trio.move_on_after(LOGIN_SECONDS):
        try:
            while LINK_MARK.encode() not in (line := await channel.receive_line()):
                pass  # start-up files may print
            _check_version(
                name, host, one_line(line.decode(errors="replace")).partition(LINK_MARK)[2].split()
            )
            await channel.send(greeting)
            while (answer := wire.decode(await channel.receive_line()))["type"] == "hello":
                theirs = str(answer.get("version"))
        except DisconnectedError:
            raise ssh.failure(name, host, *await session.last_words()) from None
        if answer["type"] == "link":
            return answer
        if answer.get("status") == 2 or "protocol" in str(answer.get("message")):
            restart = ssh.by_hand(host, f"{host.command or 'zerotui'} server restart")
            raise NeedsPersonError(
                f"Its server is still zerotui {one_line(theirs)}. Run `{restart}`; programs keep running."
            )
        raise NeedsPersonError(one_line(str(answer.get("message"))))
    raise ZerotuiError(f"It did not answer within {LOGIN_SECONDS:g} s.")


def _check_version(name: str, host: Host, mark: list[str]) -> None:
    protocol, version, *_ = *mark, "", ""
    if protocol == str(PROTOCOL):
        return
    is_newer = protocol.isdecimal() and int(protocol) > PROTOCOL
    remedy = (
        f"Upgrade this one. Or: {ssh.how_to_install(name, host)}"
        if is_newer
        else ssh.how_to_install(name, host)
    )
    raise NeedsPersonError(f"It has zerotui {version}, which cannot work with {__version__}. {remedy}")
