"""The dialer logs in to one host, and does so again with back-off whenever the link ends."""

import math
import random
from collections.abc import Awaitable, Callable, Mapping

import trio

from zerotui import __version__
from zerotui.config.setting_types import HostSettings
from zerotui.errors import ZerotuiError
from zerotui.platform.server_address import LINK_MARK, PROTOCOL
from zerotui.protocol import wire
from zerotui.protocol.transport import Channel, DisconnectedError
from zerotui.protocol.wire import Message
from zerotui.remote import ssh
from zerotui.remote.peer import Peer
from zerotui.remote.ssh import NeedsPersonError
from zerotui.text.strings import one_line

FIRST_DELAY, LONGEST_DELAY = 0.5, 30.0
_NEEDS_PERSON_SECONDS = 300.0  # failed logins in quick succession get an address banned
LOGIN_SECONDS = 45.0


class ServerStoppedError(NeedsPersonError):
    """The host's server was stopped. Connecting would restart programs that somebody has just ended."""


async def keep_linked(
    peer: Peer,
    host: HostSettings,
    environment: Callable[[], Mapping[str, str]],
    greeting: Callable[[], Message],
    serve_link: Callable[[Channel, Message], Awaitable[str]],
) -> None:
    delay = FIRST_DELAY
    while True:
        peer.is_connecting = True
        began = trio.current_time()
        try:
            async with ssh.connect(host, environment()) as session:
                theirs = await _shake_hands(peer.name, host, session, greeting())
                reason = await serve_link(session.channel, theirs)
            if trio.current_time() > began + LONGEST_DELAY:
                delay = FIRST_DELAY
            pause = delay
        except ZerotuiError as error:
            reason = str(error)
            pause = _NEEDS_PERSON_SECONDS if isinstance(error, NeedsPersonError) else delay
            pause = math.inf if isinstance(error, ServerStoppedError) else pause
        peer.reason = reason
        peer.is_connecting = False
        peer.announce()
        # Spread out, so that hosts behind one jump host do not all knock together.
        with trio.move_on_after(pause * random.uniform(1, 1.25)):
            await peer.wanted.wait()
        delay = min(delay * 2, LONGEST_DELAY)


async def _shake_hands(name: str, host: HostSettings, session: ssh.SshProcess, greeting: Message) -> Message:
    theirs = "of another version"
    with trio.move_on_after(LOGIN_SECONDS):
        try:
            while LINK_MARK.encode() not in (line := await session.channel.receive_line()):
                pass  # start-up files may print
            mark = one_line(line.decode(errors="replace")).partition(LINK_MARK)[2]
            _check_version(name, host, mark.split())
            await session.channel.send(greeting)
            while (answer := wire.decode(await session.channel.receive_line()))["type"] == "hello":
                theirs = str(answer.get("version"))
        except DisconnectedError:
            raise ssh.failure(name, host, *await session.status_and_errors()) from None
        if answer["type"] == "link":
            return answer
        if answer.get("status") == 2 or "protocol" in str(answer.get("message")):
            restart = ssh.manual_command(host, f"{host.command or 'zerotui'} server restart")
            raise NeedsPersonError(
                f"Its server is still zerotui {one_line(theirs)}. Run `{restart}`; programs keep running."
            )
        raise NeedsPersonError(one_line(str(answer.get("message"))))
    raise ZerotuiError(f"It did not answer within {LOGIN_SECONDS:g} s.")


def _check_version(name: str, host: HostSettings, mark: list[str]) -> None:
    protocol, version, *_ = *mark, "", ""
    if protocol == str(PROTOCOL):
        return
    remedy = ssh.how_to_install(name, host)
    if protocol.isdecimal() and int(protocol) > PROTOCOL:
        remedy = f"Upgrade this one. Or: {remedy}"
    raise NeedsPersonError(f"It has zerotui {version}, which cannot work with {__version__}. {remedy}")
