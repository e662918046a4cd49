"""This module notices that a microphone has gone under PulseAudio or PipeWire. It is for workers.

They move its recorders to another source unasked, and that may be the speakers' own sound.
"""

import os
import re
import subprocess
import threading
import time
from contextlib import suppress

from zerotui.audio.capture_queue import CaptureQueue
from zerotui.errors import ZerotuiError

DEVICES = ("default", "pulse", "pipewire")  # PortAudio's names for the sound server's default
_EVERY_SECONDS = 0.4


def _pactl(*words: str) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        environment = {**os.environ, "LC_ALL": "C"}
        done = subprocess.run(
            ["pactl", *words], stdin=subprocess.DEVNULL, capture_output=True, env=environment, timeout=2
        )
        return done.stdout.decode(errors="replace")
    return ""


def follow_default_source(capture: CaptureQueue) -> None:
    """End the capture when that source goes. Without pactl, it does nothing."""
    defaults = dict(re.findall(r"^Default (Sink|Source): (.+)$", _pactl("info"), re.MULTILINE))
    if not (source := os.environ.get("PULSE_SOURCE") or defaults.get("Source")):
        return
    if source == f"{defaults.get('Sink')}.monitor":
        raise ZerotuiError("No microphone was found: the system's input is its own speaker. Plug one in.")

    def poll() -> None:
        while not capture.is_over:
            time.sleep(_EVERY_SECONDS)
            if (sources := _pactl("list", "short", "sources")) and f"\t{source}\t" not in sources:
                capture.end()

    threading.Thread(target=poll, daemon=True).start()
