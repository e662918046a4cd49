"""``zerotui mcp`` starts by telling the server that tools are due, since the SDK takes seconds to load."""

from contextlib import suppress
from functools import partial

from zerotui.errors import ZerotuiError
from zerotui.protocol import client
from zerotui.protocol.calls import Call


def serve() -> int:
    _tell(done=False)
    from zerotui.cli import mcp_server

    mcp_server.serve(listed=partial(_tell, done=True))
    return 0


def _tell(*, done: bool) -> None:
    with suppress(ZerotuiError):
        if connection := client.connect():
            client.call(connection, Call[None]("tools-loading"), done=done)
