"""This module picks the PTY back end for the operating system."""

import sys
from collections.abc import Sequence

from zerotui.runtime.faults import Faults
from zerotui.runtime.supervisor import Supervisor
from zerotui.terminal.pty import PtyBackend


def platform_backend(supervisor: Supervisor, faults: Faults, server_command: Sequence[str]) -> PtyBackend:
    """Return this system's back end. It runs ``server_command`` if the server dies under programs."""
    if sys.platform == "win32":
        from zerotui.terminal.windows_pty import ConPtyBackend

        backend = ConPtyBackend()
    else:
        from zerotui.terminal.keeper_client import KeeperClient

        backend = KeeperClient(supervisor, faults, server_command)
    return backend
