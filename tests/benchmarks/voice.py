"""This benchmark times how soon speech arrives and stops, and what listening costs a key."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.against_peers import Benchmark, echoes
from tests.benchmarks.multiplexers import Zerotui
from tests.benchmarks.report import figure, heading, p99, row
from tests.support import sounds
from tests.support.home import Home
from tests.support.outer_terminal import Outer
from tests.support.sound_server import Room
from tests.support.waiting import until

ORIGINAL_SECONDS = 5.3  # as AgentZero Lite's authors logged it, with Whisper small on their machine
ENGLISH = (
    "Open a new terminal tab.",
    "Run the tests and tell me which of them fail.",
    "Yes, go ahead.",
    "Rename the helper, update every caller, and then write a short note in the change log.",
)
KOREAN = ("안녕하세요", "테스트를 다시 실행해 주세요", "감사합니다", "새 터미널을 열고 빌드를 시작해 주세요")
DRONE = "aaaaah " * 40  # with no gaps, so that a silence is a stop


@contextmanager
def _home(**settings: object) -> Iterator[tuple[Home, Room]]:
    with tempfile.TemporaryDirectory(prefix="zb") as root, Room(Path(root, "room")) as room:
        home = Home(Path(root))
        home.env |= room.env
        sounds.equip(home, **settings)
        try:
            yield home, room
        finally:
            home.tear_down()


def _arrivals(**settings: object) -> Iterator[float]:
    """With a new recogniser, since vosk is quicker at a phrase that it has heard before."""
    with _home(**settings) as (home, room):
        pane = home.logger("pane")
        clips = (
            [sounds.korean(home.root, each) for each in KOREAN] if settings else map(sounds.speech, ENGLISH)
        )
        home.run("voice", "on")
        for clip in clips:
            with room.taping("mic") as tape:
                room.say(clip)
                size, arrived, deadline = -1, 0.0, time.monotonic() + 4
                while time.monotonic() < deadline:  # a message may come in two parts
                    if size != (size := len(pane.received())):
                        arrived = time.monotonic()
                    time.sleep(0.01)
            assert arrived > tape.loud()[-1] + 0.2, "nothing arrived"
            yield arrived - tape.loud()[-1]


def _stops(rounds: int) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {
        "`zerotui voice stop`": [],
        "The key": [],
        'The word "stop", from its start': [],
    }
    with _home(voice_headphones=True) as (home, room):
        home.logger("pane")
        outer, word = Outer(home), sounds.speech("Stop.")
        outer.see("logging")
        home.run("voice", "on")
        acts = (lambda: home.run("voice", "stop"), lambda: outer.command("."), lambda: room.say(word))
        for _ in range(3 * rounds):
            for times, act in zip(found.values(), acts, strict=True):
                with (
                    room.taping() as tape,
                    room.taping("mic") as mic,
                    home.start("voice", "say", DRONE) as saying,
                ):
                    tape.sounds()
                    tape.runs_on(0.5)
                    started = time.monotonic()
                    act()
                    times.append(1000 * (tape.falls_silent(0.4) - next(iter(mic.loud()), started)))
                    until(lambda: not home.json("voice", "status")["recognizing"])
                    saying.kill()
        outer.close()
    return found


def _typing(rounds: int) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {"At rest": [], "While dictating": [], "With the Music tab": []}
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder, Room(Path(folder, "room")) as room:
            subject = Zerotui(["cat"])
            subject.env |= room.env
            (subject.root / "models").symlink_to(sounds.MODELS)
            (subject.root / "config.toml").write_text(
                f'voice_target = "z2"\nmusic_classifier = "yamnet"\nmusic_model = "{sounds.yamnet()}"'
            )
            soundfile, talk = sounds.library("soundfile"), Path(folder, "talk.wav")
            sound, rate = soundfile.read(sounds.speech(ENGLISH[1]))
            soundfile.write(talk, [*sound, *[0] * rate] * 8, rate)
            with subject:
                at_rest, dictating, with_music = found.values()
                at_rest += [each for each, _ in echoes(subject.terminal)]
                subject.run("voice", "on")
                with room.playing(talk, "mouth"):
                    dictating += [each for each, _ in echoes(subject.terminal)]
                subject.run("voice", "off")
                with room.playing(sounds.SONG):
                    subject.terminal.type("\x02M\r\x1b[27u")
                    subject.terminal.drain(4)
                    with_music += [each for each, _ in echoes(subject.terminal)]
    return found


def voice(benchmark: Benchmark) -> None:
    if not sounds.YAMNET.exists():
        print("\nNo voice or music. For those, see the audio tests in docs/architecture.md.")
        return
    heading("End of speech to text in the pane (s)", "Median", "Worst", "Ratio to the original")
    vosk = {"voice_recognizer": "vosk", "voice_model": sounds.vosk_korean()}
    for label, settings in (("whisper-tiny", {}), ("vosk", vosk)):
        times = [each for _ in range(benchmark.rounds) for each in _arrivals(**settings)]
        median = statistics.median(times)
        row(label, figure(median), figure(max(times)), f"{median / ORIGINAL_SECONDS:.2f}")
    heading("To silence (ms)", "Median", "Worst")
    for label, times in _stops(benchmark.rounds).items():
        row(label, figure(statistics.median(times)), figure(max(times)))
    heading("Echo (ms)", "p50", "p99", "Ratio to rest, p50")
    found = _typing(benchmark.rounds)
    for label, times in found.items():
        ratio = statistics.median(times) / statistics.median(found["At rest"])
        row(label, figure(statistics.median(times)), figure(p99(times)), f"{ratio:.2f}")


MEASURES = {"voice": voice}
