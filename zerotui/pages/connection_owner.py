"""This tells which user has made a connection on loopback. Only Linux lists that."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ROOT = 0  # who can read the token anyway, and who relays connections from containers


def _sockets() -> Iterator[tuple[int, int, int | None]]:
    """Yield each TCP socket's port, its peer's port, and its user. A closed one has no user."""
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            for row in Path("/proc/net", table).read_text().splitlines()[1:]:
                _, local, remote, _, _, _, _, user, _, inode, *_ = row.split()
                yield int(local[-4:], 16), int(remote[-4:], 16), int(user) if int(inode) else None


def may_be_another_user(server_port: int, client_port: int) -> bool:
    """Tell whether a connection to this process is another user's, or closed before it was looked up."""
    if sys.platform == "linux":
        users = {(own, peer): user for own, peer, user in _sockets()}
        if (client_port, server_port) in users:
            return users[client_port, server_port] not in (os.getuid(), _ROOT)
        # Under WSL the browser's end is not listed, but ours is.
        return bool(users) and (server_port, client_port) not in users
    return False
