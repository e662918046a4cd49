"""This module runs the shell command of a plan's step."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Generator, Mapping

from zerotui.platform.processes import end_tree
from zerotui.text.redaction import redact, secrets_in
from zerotui.text.strings import without_controls

_KEPT_CHARACTERS = 2000
_READ_BYTES = 20_000  # more, so that a secret that straddles the cut is seen whole
_LOOK_SECONDS = 0.1


def run(
    command: str, folder: str, environment: Mapping[str, str], must_stop: Callable[[], bool]
) -> Generator[None, None, tuple[int | None, str]]:
    """Run a command. Return its status, or None if it was stopped, and its last output, without secrets."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            ["/bin/sh", "-c", command],
            cwd=folder,
            env={**environment, "PWD": folder},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        status = None
        try:
            while status is None and not must_stop():
                try:
                    status = process.wait(_LOOK_SECONDS)
                except subprocess.TimeoutExpired:
                    yield None
        finally:
            if status is None:
                end_tree(process.pid)
                process.wait()
        output.seek(max(output.seek(0, os.SEEK_END) - _READ_BYTES, 0))
        text = without_controls(output.read().decode(errors="replace"))
        # It is stored, and the agent that proposed the plan can read it.
        return status, redact(text, secrets_in(environment))[-_KEPT_CHARACTERS:].strip()
