"""This module asks whether systemd-logind would end the server at logout."""

import subprocess
from contextlib import suppress

_ASK = "busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager"


def kills_at_logout() -> bool:
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            [*_ASK.split(), "KillUserProcesses"], capture_output=True, timeout=2, check=False
        )
        return done.stdout.split() == [b"b", b"true"]
    return False
