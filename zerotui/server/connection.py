"""A connection to the socket begins with a handshake, and then carries calls or a viewer's messages."""

import math
import os
import sys
from contextlib import suppress
from dataclasses import dataclass

import trio

from zerotui import __version__
from zerotui.config.config_file import Config
from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.mux.viewers import Viewers
from zerotui.platform.server_address import PROTOCOL
from zerotui.protocol.transport import Channel, DisconnectedError
from zerotui.protocol.wire import Message
from zerotui.remote.service import Hosts
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import first_cause
from zerotui.runtime.verbs import Emit, VerbCall
from zerotui.server.caller_identity import CallerIdentifier
from zerotui.server.command_line import CommandLine, send_failure
from zerotui.server.dispatch import Dispatcher
from zerotui.server.ui_attachment import Attachments
from zerotui.server.verb_catalog import find_verb

MAX_CONNECTIONS = 512
_HELLO_SECONDS = 1.0
MAX_CALLS = 32  # in progress on one connection
_TURN_SECONDS = 1.0
_ANY_PROTOCOL = ("status", "server stop")  # so that a newer client can always replace this server


@dataclass(frozen=True)
class Fronts:
    """These are the services that every connection is served with."""

    identifier: CallerIdentifier
    viewers: Viewers
    config: Config
    dispatcher: Dispatcher
    command_line: CommandLine
    attachments: Attachments
    hosts: Hosts


@dataclass(eq=False)
class Connection:
    """This object serves one client from its hello until it leaves."""

    _stream: trio.abc.Stream
    _pid: int | None
    _fronts: Fronts
    _refusal: RefusedError | None = None

    def __post_init__(self) -> None:
        self._channel = Channel(self._stream)
        self._hello: Message = {}
        self._calls = trio.Semaphore(MAX_CALLS)

    async def serve(self) -> None:
        async with self._stream:
            try:
                await self._converse()
            except Exception as error:
                cause = first_cause(error)
                if isinstance(cause, ZerotuiError):
                    with suppress(DisconnectedError):
                        await self._report(cause)
                elif not isinstance(cause, DisconnectedError):
                    raise

    async def is_in_use(self) -> bool:
        return not self._refusal and not await self._channel.has_ended()

    async def say_goodbye(self, reason: str) -> None:
        with suppress(DisconnectedError):
            if "argv" not in self._hello:
                await self._channel.send({"type": "bye", "reason": reason})

    async def _report(self, error: ZerotuiError, call: object = None) -> None:
        if "argv" in self._hello:
            await send_failure(self._channel, error)
        else:
            await self._channel.send(
                {"type": "error", "id": call, "status": error.status, "message": str(error)}
            )

    def _check_protocol(self) -> None:
        if (theirs := self._hello.get("protocol")) == PROTOCOL:
            return
        if isinstance(theirs, int) and theirs < PROTOCOL:
            remedy = f"It is newer. Start zerotui again, from the installation at {sys.prefix}."
        else:
            remedy = "Run `zerotui server restart`; programs keep running."
        raise RefusedError(f"The running server is zerotui {__version__}, with another protocol. {remedy}")

    async def _converse(self) -> None:
        fronts = self._fronts
        with trio.move_on_after(_HELLO_SECONDS if self._refusal else math.inf):
            self._hello = await self._channel.receive()
        if self._refusal:
            raise self._refusal
        caller = fronts.identifier.identify(self._hello, self._pid)
        if "argv" in self._hello:
            self._check_protocol()
            if not isinstance(self._hello["argv"], list):
                raise UsageError('"argv" must be a list of words.')
            words = [str(word) for word in self._hello["argv"]]
            await fronts.command_line.serve(self._channel, caller, words)
            return
        await self._channel.send(
            {"type": "hello", "protocol": PROTOCOL, "version": __version__, "pid": os.getpid()}
        )
        try:
            async with trio.open_nursery() as nursery:
                while True:
                    message = await self._channel.receive()
                    if message.get("verb") not in _ANY_PROTOCOL:
                        self._check_protocol()
                    if message["type"] == "link" and not fronts.viewers.own(caller):
                        login = fronts.identifier.check_outside_panes(caller)
                        await fronts.hosts.welcome(self._channel, login, message)
                        raise DisconnectedError
                    await self._handle(message, caller, nursery)
        finally:
            if viewer := fronts.viewers.own(caller):
                fronts.hosts.close_remote_view(viewer)
                fronts.viewers.remove(caller)

    async def _handle(self, message: Message, caller: Caller, nursery: trio.Nursery) -> None:
        fronts = self._fronts
        viewer = fronts.viewers.own(caller)
        if message["type"] == "call":
            # Not for ever, or a client that has left would never be noticed.
            with trio.move_on_after(_TURN_SECONDS) as patience:
                await self._calls.acquire()
                nursery.start_soon(self._call, message, caller)
            if patience.cancelled_caught:
                refusal = f"{MAX_CALLS} calls are in progress on this connection. Open another."
                await self._report(RefusedError(refusal), message.get("id"))
        elif viewer:
            try:
                if not fronts.hosts.remote_views[viewer].relay_from_ui(message):
                    fronts.viewers.handle(viewer, message)
            except ZerotuiError as error:
                await self._report(error)
        elif message["type"] == "settings":  # a UI needs these to work out the size that it attaches with
            fronts.attachments.check(caller)
            await fronts.config.reload()
            await self._channel.send(fronts.attachments.settings_message())
        elif message["type"] == "attach":
            await fronts.attachments.attach(caller, self._channel, message, nursery)
        else:
            raise UsageError(f'Expected a "call" or "attach" message, not {message["type"]!r}.')

    async def _call(self, message: Message, caller: Caller) -> None:
        call, name, arguments = message.get("id"), message.get("verb"), message.get("args", {})
        dispatcher = self._fronts.dispatcher
        viewer = self._fronts.viewers.own(caller)
        emit = Emit(lambda item: self._channel.send({"type": "item", "id": call, "value": item}))
        try:
            if not isinstance(name, str) or not isinstance(arguments, dict):
                raise UsageError('A call needs a "verb" and an object of "args".')
            host = str(message.get("host") or "") or None
            verb_call = VerbCall(find_verb(name), arguments, caller, emit, host)
            if viewer:
                value = await dispatcher.run(verb_call)
                await viewer.send_state()  # so that the UI's next key already goes to the right pane
            else:
                value = await dispatcher.run_and_record(verb_call)
            await self._channel.send({"type": "result", "id": call, "value": value})
        except ZerotuiError as error:
            await self._report(error, call)
        finally:
            self._calls.release()
