"""The tests of storage faults share this fixture."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support import needs


@pytest.fixture
def small_disk(home):
    """The state folder is a 2 MB file system that only the server sees. Yields a path that leads there."""
    home.state.mkdir()
    script = 'mount -t tmpfs -o size=2m small "$ZEROTUI_HOME" && echo ready && exec cat'
    unshare = [needs.program("unshare"), "--mount", *["--map-root-user"] * (os.getuid() != 0)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [*unshare, "sh", "-c", script], env={"ZEROTUI_HOME": home.state}, **pipes
    ) as holder:
        if holder.stdout.readline() != b"ready\n":
            needs.missing("this system lets us mount no file system")
        enter = f"{needs.program('nsenter')} -t {holder.pid} -m -w{home.folder}"
        enter += " -U --preserve-credentials" * (os.getuid() != 0)
        wrapper = home.root / "inside"
        wrapper.write_text(f'#!/bin/sh\nexec {enter} {home.executable} "$@"\n')
        wrapper.chmod(0o700)
        home.executable = wrapper
        yield Path(f"/proc/{holder.pid}/root{home.state}")
        home.run("server", "stop")
