"""The relay hands a command line to ``zerotui.server.command_line``, and prints its answer.

Importing ``socket`` and ``json`` would double the time of a call, so their C halves serve here.
"""

import os
import sys
from _json import encode_basestring_ascii as quote

from zerotui.errors import SERVER_LEFT, UnreadRequestError, ZerotuiError
from zerotui.platform import client_traits
from zerotui.platform.server_address import PROTOCOL, Connection, working_folder
from zerotui.protocol.liveness import NEVER, Probe, receive, send

_TIMEOUT_OPTIONS = {"--timeout": 1.0, "--timeout-ms": 0.001}  # with their units, in seconds


def relay(connection: Connection, argv: list[str], *, patience: float = NEVER) -> int | None:
    """Run words in the server, and return the exit status, or None if it could not parse them."""
    words = ",".join(map(quote, argv))
    environment = ",".join(f"{quote(name)}:{quote(value)}" for name, value in os.environ.items())
    context = f'"protocol":{PROTOCOL},"cwd":{quote(working_folder())},"env":{{{environment}}}'
    context += f',"traits":{client_traits.statement()}'
    received = bytearray()
    is_repeatable = True
    has_bar = False
    probe = Probe(_timeout_in(argv))
    try:
        _send(connection, f'{{"type":"hello",{context},"argv":[{words}]}}')
        while True:
            tag, body = _next_frame(connection, received, probe, patience)
            if tag == b"x":
                return int(body)
            if tag == b"f":
                return None
            if tag == b"i":
                is_repeatable = False
                text = sys.stdin.buffer.read().decode("utf-8", "surrogateescape") if sys.stdin else ""
                _send(connection, f'{{"type":"stdin","text":{quote(text)}}}')
            elif tag == b"p":
                if os.isatty(2):
                    os.write(2, b"\r%s\x1b[K" % body)
                    has_bar = bool(body)
            elif stream := sys.stdout if tag == b"o" else sys.stderr:
                stream.buffer.write(body)
                stream.flush()
    except UnreadRequestError as error:
        raise error if is_repeatable else ZerotuiError(SERVER_LEFT) from None
    finally:
        if has_bar:
            os.write(2, b"\r\x1b[K")
        connection.close()


def _timeout_in(argv: list[str]) -> float | None:
    """Find the verb's timeout. The server keeps it: here it only shortens the wait for a silent one."""
    for index, word in enumerate(argv[: argv.index("--")] if "--" in argv else argv):
        option, _, value = word.partition("=")
        if option in _TIMEOUT_OPTIONS:
            try:
                return float(value or argv[index + 1]) * _TIMEOUT_OPTIONS[option]
            except (ValueError, IndexError):
                break
    return None


def _send(connection: Connection, line: str) -> None:
    try:  # noqa: SIM105 (contextlib is slow to import)
        send(connection, line.encode() + b"\n")
    except ConnectionError:
        pass  # the server may have sent its reason before it hung up


def _next_frame(
    connection: Connection, received: bytearray, probe: Probe, patience: float
) -> tuple[bytes, bytes]:
    while True:
        start = received.find(b"\n") + 1
        if start and len(received) >= (end := start + int(received[1:start])):
            frame = bytes(received[:1]), bytes(received[start:end])
            del received[:end]
            return frame
        try:
            data = receive(connection, probe, patience=patience)
        except ConnectionError:  # as when the other side closes with our request unread
            raise UnreadRequestError(SERVER_LEFT) from None
        if not data:
            raise ZerotuiError(SERVER_LEFT)
        received += data
