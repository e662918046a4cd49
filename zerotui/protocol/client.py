"""This client starts the server on demand, and makes simple blocking calls to it."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple, cast

from zerotui import errors
from zerotui.errors import ZerotuiError
from zerotui.platform import server_address
from zerotui.platform.python_command import PYTHON
from zerotui.protocol import liveness, wire
from zerotui.protocol.calls import Call, Result

if sys.platform == "win32":
    Connection = server_address.Connection
else:
    Connection = socket.socket


SERVER_COMMAND = (*PYTHON, "-m", "zerotui.server")
_START_SECONDS, _LOOK_SECONDS = 60, 3
_ANSWER_SECONDS = 60
_SUCCESSOR_SECONDS = 10


def connect() -> Connection | None:
    connection = server_address.connect()
    if sys.platform == "win32":
        return connection
    return None if connection is None else socket.socket(fileno=connection.detach())


def await_successor() -> None:
    """Wait for the next server. Whoever asked for a restart starts it, perhaps from newer code."""
    deadline = time.monotonic() + _SUCCESSOR_SECONDS
    while (connection := connect()) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    if connection:
        connection.close()


def _start_server(meanwhile: Callable[[], object]) -> str:
    """Start a server, and return its complaints.

    It detaches itself, and closes that pipe once it, or a rival, is listening.
    """
    environment = dict(os.environ)
    if home := server_address.home_override():
        environment["ZEROTUI_HOME"] = home
    starter = subprocess.Popen(
        SERVER_COMMAND,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd=os.path.abspath(os.sep),
        env=environment,
        start_new_session=True,
    )
    meanwhile()
    for _ in range(_START_SECONDS // _LOOK_SECONDS):
        with suppress(subprocess.TimeoutExpired):
            return starter.communicate(timeout=_LOOK_SECONDS)[1].decode(errors="replace")
        if server_address.is_suspended():
            break
    starter.kill()
    return ""


def connect_or_start(*, warn: bool = False, meanwhile: Callable[[], object] = lambda: None) -> Connection:
    """Connect to the server, starting it if need be.

    With ``warn``, print the faults that a new server has met. ``meanwhile`` runs as one starts.
    """
    if connection := connect():
        return connection
    complaint = _start_server(meanwhile)
    if connection := connect():
        if warn and complaint:
            print(complaint, end="", file=sys.stderr)
        return connection
    if server_address.is_suspended():  # before it listened, or after it had stopped listening
        raise server_address.unresponsive()
    cause = complaint.strip().rpartition("\n")[2] or "Run `zerotui doctor`."
    raise ZerotuiError(f"The server did not start. {cause}")


class _HungUpError(ZerotuiError):
    """The server closed the connection without an answer."""


def first_request(connection: Connection, request: wire.Message, awaited: str) -> wire.Message:
    """Greet the server and return its answer of the awaited type. A failure closes the connection."""
    try:
        with suppress(OSError):
            liveness.send(connection, wire.encode(wire.hello()) + wire.encode(request))
            for message in _messages(connection):
                if message["type"] == awaited:
                    return message
                if message["type"] == "error":
                    raise errors.from_status(message["status"], message["message"])
        raise _HungUpError("The server did not answer. Run `zerotui doctor` to find its log.")
    except ZerotuiError:
        connection.close()
        raise


def _messages(connection: Connection) -> Iterator[wire.Message]:
    received = bytearray()
    while data := liveness.receive(connection, patience=_ANSWER_SECONDS):
        received += data
        if b"\n" in data:
            *lines, received = received.split(b"\n")
            yield from map(wire.decode, lines)


class GreetedConnection(NamedTuple):
    """This is a new connection, with the settings that the server sent on it."""

    connection: Connection
    settings: wire.Message


def greet(meanwhile: Callable[[], object] = lambda: None) -> GreetedConnection:
    """Connect, starting the server if need be, and get the settings. This call blocks."""

    def attempt() -> GreetedConnection:
        connection = connect_or_start(meanwhile=meanwhile)
        return GreetedConnection(connection, first_request(connection, {"type": "settings"}, "settings"))

    with suppress(_HungUpError):  # a server that is dying still takes connections, until its socket closes
        return attempt()
    return attempt()


def call(connection: Connection, verb: Call[Result], **arguments: object) -> Result:
    """Run one verb on a new connection, and close it."""
    with connection:
        request = {"type": "call", "id": 1, "verb": verb.name, "args": arguments}
        return cast(Result, first_request(connection, request, "result")["value"])
