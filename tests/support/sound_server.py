"""A private PulseAudio server, with a virtual microphone and a virtual speaker."""

import array
import os
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from tests.support import needs
from tests.support.waiting import until

RATE = 16_000
_BLOCK = RATE // 100
_MODULES = (
    "null-sink sink_name=speaker rate=48000 norewinds=1",
    "null-sink sink_name=mouth rate=48000 norewinds=1",
    "remap-source source_name=mic master=mouth.monitor",
)
# What Debian's pulseaudio package sets up, and a second microphone. No device here hears the speaker.
_ALSA = "pcm.default { type pulse }\nctl.default { type pulse }\npcm.headset { type pulse device mic }\n"


class SoundRecording:
    """What a source gives, in hundredths of a second, each with its time of arrival and its peak."""

    def __init__(self) -> None:
        self.pcm = bytearray()
        self.peaks: list[tuple[float, float]] = []

    def loud(self) -> list[float]:
        return [at for at, peak in self.peaks[:] if peak > 0.02]

    def sounds(self) -> None:
        until(self.loud, lambda: "nothing was heard")

    def falls_silent(self, seconds: float = 0.7) -> float:
        """Return the time of its last sound."""
        self.sounds()
        until(lambda: self.peaks[-1][0] - self.loud()[-1] > seconds)
        return self.loud()[-1]

    def runs_on(self, seconds: float) -> None:
        wanted = len(self.peaks) + seconds * 100
        until(lambda: len(self.peaks) > wanted)


class Room:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        (folder / "alsa.conf").write_text(_ALSA)
        self.env = {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_COOKIE": f"{folder}/cookie",
            "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
        }
        own = {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder), "PATH": os.environ["PATH"]}
        self._env = self.env | own | {"DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/none"}
        self._folder = folder

    def __enter__(self) -> Self:
        needs.program("pactl")
        socket = f"native-protocol-unix socket={self._folder}/socket auth-cookie={self._folder}/cookie"
        options = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--realtime=no", "--high-priority=no"]
        modules = (f"--load=module-{each}" for each in (*_MODULES, socket))
        self._server = subprocess.Popen(
            [needs.program("pulseaudio"), *options, *modules], env=self._env, stderr=subprocess.DEVNULL
        )
        until(lambda: not self._pactl("set-default-source", "mic").returncode)
        self._pactl("set-default-sink", "speaker")
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    def unplug(self) -> None:
        self._server.terminate()
        self._server.wait()

    def unplug_microphone(self) -> None:
        assert not self._pactl("unload-module", "module-remap-source").returncode

    def _pactl(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["pactl", *words], env=self._env, capture_output=True, text=True)

    def recorders(self) -> int:
        """How many programs have a source open."""
        return self._pactl("list", "short", "source-outputs").stdout.count("protocol-native")

    def leak(self) -> None:
        """Let the microphone hear the speaker, as it does in a real room."""
        loop = ("module-loopback", "source=speaker.monitor", "sink=mouth", "latency_msec=40", "adjust_time=0")
        assert not self._pactl("load-module", *loop).returncode

    @contextmanager
    def playing(self, file: Path, sink: str = "speaker") -> Iterator[subprocess.Popen[bytes]]:
        with subprocess.Popen(["paplay", "--latency-msec=100", "-d", sink, file], env=self._env) as player:
            try:
                yield player
            finally:
                player.terminate()

    def say(self, file: Path) -> None:
        with self.playing(file, "mouth") as player:
            assert player.wait() == 0

    @contextmanager
    def taping(self, source: str = "speaker.monitor") -> Iterator[SoundRecording]:
        tape, options = (
            SoundRecording(),
            ["--raw", "--format=s16le", f"--rate={RATE}", "--channels=1", "--latency-msec=10"],
        )

        def copy() -> None:
            while len(block := recorder.stdout.read(2 * _BLOCK)) == 2 * _BLOCK:
                tape.pcm += block
                tape.peaks.append((time.monotonic(), max(map(abs, array.array("h", block))) / 32768))

        with subprocess.Popen(
            ["parec", "-d", source, *options], env=self._env, stdout=subprocess.PIPE
        ) as recorder:
            thread = threading.Thread(target=copy)
            thread.start()
            try:
                until(lambda: tape.peaks)
                yield tape
            finally:
                recorder.terminate()
                thread.join()
