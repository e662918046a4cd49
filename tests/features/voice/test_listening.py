"""Speech into a real microphone, through real recognisers, to panes."""

import os
import signal
import threading
from contextlib import contextmanager

import pytest

from tests.support import chat, fakes, needs, patches, sounds
from tests.support.home import EVERY_PROGRAM
from tests.support.sounds import speech
from tests.support.waiting import until, until_equal
from zerotui.text.strings import letters

pytestmark = pytest.mark.audio

RUN_TESTS = "Please run the unit tests again."


def status(home) -> dict:
    return home.json("voice", "status")


def plain(texts: list[str]) -> list[str]:
    return [letters(text).lower() for text in texts]


def worker(home, name: str):
    return until(lambda: next((p for p in home.processes() if f"workers.{name}" in p.cmdline()[-1]), None))


@contextmanager
def holding(outer, key: str):
    released = threading.Event()

    def repeat() -> None:
        while not released.wait(0.03):
            outer.type(key)

    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        released.set()
        thread.join()


def test_speech_reaches_one_pane_while_keys_go_to_another(home, room, attach):
    sounds.equip(home)
    codex, typed = fakes.start(home, "codex"), home.logger("editor", "", "--focus")
    outer = attach("logging")
    outer.command("Tcodex\r")
    outer.command("v")
    outer.see("→ codex ▁▁▁▁  ● MIC")
    with room.playing(speech(RUN_TESTS), "mouth") as player:
        outer.see("▂▄")
        outer.type("typed meanwhile")
        typed.expect(b"typed meanwhile")
        player.wait()
    until_equal(lambda: plain(codex.prompts()), plain([RUN_TESTS]))

    gate = codex.stall()  # it goes by the queue, so it waits for a turn to end
    room.say(speech("Then update the documentation."))
    until(lambda: [each for each in home.json("queue", "ls") if "documentation" in each["text"]])
    assert len(codex.prompts()) == 2
    gate.touch()
    until(lambda: "documentation" in codex.prompts()[-1])
    assert typed.received() == b""

    outer.command("B")
    outer.see("→ AI ▁")
    outer.command("M")
    outer.see("→ codex ▁")
    outer.command("v")
    outer.miss("MIC")
    outer.command("v\x02v\x02v")
    outer.see("▁▁▁▁  ● MIC")
    outer.command("?")
    outer.see("twice")
    assert "● MIC" in outer.lines()[0]
    outer.command("d")
    until_equal(room.recorders, 0)  # no UI is left to show that it is open


def test_a_shell_gets_the_words_and_no_enter_and_commands_move_the_target(home, room):
    sounds.equip(home, voice_language="en")
    claude = fakes.start(home, "claude")
    home.shell("build", "--focus")
    assert home.run("voice", "on") == "Listening. Speech goes to build."
    room.say(speech("Make everything."))
    home.wait("build", "everything")
    room.say(speech("Before the morning."))
    home.wait("build", "morning")
    assert (
        home.run("read", "build").strip().lower().replace(",", "") == "$ make everything before the morning"
    )

    room.say(speech("Talk to Claude."))
    until_equal(lambda: status(home)["target"], "claude")
    home.run("rename", "claude", "writer")
    until_equal(lambda: home.json("config", "show")["settings"]["voice_target"], "project/writer")
    room.say(speech("Switch to the main branch."))  # no pane, so no command
    until_equal(lambda: plain(claude.prompts()), ["switchtothemainbranch"])

    (home.root / "other").mkdir()
    home.run("workspace", "add", "../other")
    namesake = home.logger("namesake", "", "--cwd", "../other")
    home.run("rename", "other/namesake", "writer")
    home.run("close", "project/writer")
    room.say(speech(RUN_TESTS))
    chat.shows(home, "", "Heard, and not sent: Please run")
    assert "tests" not in home.run("read", "build")
    assert namesake.received() == b""
    room.say(speech("Switch to build."))
    until_equal(lambda: status(home)["target"], "build")


def test_words_never_act_as_keys_and_speech_never_cuts_them_short(home, room):
    sounds.equip(home, voice_language="en")
    (home.folder / "notes").write_text("keep this\n")
    home.script("question", 'read -n1 -p "Overwrite? [y/n] "; echo answered', "--focus")
    home.wait("question", "Overwrite")
    home.run("voice", "on")
    room.say(speech(RUN_TESTS))
    (waiting,) = until(lambda: home.json("queue", "ls"))
    assert "question" in waiting["reason"]
    assert "answered" not in home.run("read", "question")

    home.run("new", "--name", "editor", "--focus", "--", needs.program("vim"), "-N", "-u", "NONE", "notes")
    home.wait("editor", "keep this")
    home.run("voice", "on", "--hold")
    with room.taping() as tape, home.start("voice", "say", "The build has finished.") as saying:
        room.say(speech(RUN_TESTS))
        tape.runs_on(1)
        assert not tape.loud()
        home.run("voice", "off")
        tape.sounds()
        assert saying.wait() == 0
    home.wait("editor", r"Please run the unit tests again\.?keep this")


def test_vosk_shows_words_while_they_are_spoken(home, room, attach):
    sounds.equip(home, voice_recognizer="vosk", voice_model=sounds.vosk_korean())
    typed = home.logger("pane")
    outer = attach("logging")
    home.run("voice", "on", "--hold")
    greeting, partials = sounds.korean(home.root, "안녕하세요 감사합니다"), set()
    with room.playing(greeting, "mouth"):
        until(lambda: partials.add(status(home)["partial"]) or len(partials - {""}) >= 2, lambda: partials)
        until(lambda: (words := status(home)["partial"]) and words[-2:] in outer.lines()[0], outer.text)
    assert typed.received() == b""
    home.run("voice", "off")
    assert any("가" <= letter <= "힣" for letter in until(typed.received).decode())
    assert any("가" <= letter <= "힣" for letter in home.run("voice", "transcribe", greeting))


def test_push_to_talk_by_a_tap_and_by_a_held_key(home, room, attach):
    sounds.equip(home, voice_language="en")
    with (home.state / "config.toml").open("a") as file:
        file.write('direct_keys.voice-talk = "f9"\n')
    codex = fakes.start(home, "codex")
    outer = attach("codex")
    outer.command("V")
    outer.see("▁▁▁▁  ● MIC")
    room.say(speech(RUN_TESTS))
    until_equal(lambda: plain(codex.prompts()), plain([RUN_TESTS]))
    outer.miss("MIC")
    assert room.recorders() == 0

    clips = [speech("Open the first file."), speech("Then read the second one.")]
    with room.taping("mic") as tape, holding(outer, "\x1b[20~"):
        outer.see("▁▁▁▁  ● MIC")
        for clip in clips:
            room.say(clip)
            tape.falls_silent(1.3)  # which would end a message
    until(lambda: len(codex.prompts()) == 2)
    assert plain(codex.prompts())[1] == "openthefirstfilethenreadthesecondone"
    outer.miss("MIC")


def test_a_mute_closes_the_device_and_outlasts_speech_and_a_restart(home, room, attach):
    sounds.equip(home)
    typed = home.logger("pane")
    outer = attach("logging")
    home.run("voice", "on", "--hold")
    room.say(speech(RUN_TESTS))
    outer.command("m")
    outer.see("⊘ muted")
    until_equal(room.recorders, 0)
    home.run("voice", "say", "Done.")
    assert (status(home)["microphone"], room.recorders()) == ("muted", 0)
    home.run("server", "restart")
    assert "muted" in home.run("voice", "on")
    assert "unmute" in home.fails(3, "voice", "on", "--once")
    assert "unmute" in home.fails(1, "music", "listen", "--source", "microphone")
    assert room.recorders() == 0
    home.run("voice", "unmute")
    until_equal(room.recorders, 1)
    assert typed.received() == b""


def test_each_missing_thing_gets_one_message_and_the_pane_carries_on(home, room, attach):
    sounds.library("sounddevice")
    typed = home.logger("pane")
    assert "Run `zerotui models pull whisper-base`" in home.fails(1, "voice", "on")
    sounds.equip(home, audio_input="webcam")
    assert "No microphone is called 'webcam'" in home.fails(1, "voice", "on")
    assert {"kind": "microphone", "name": "headset", "default": False} in home.json("voice", "devices")
    sounds.equip(home, audio_input="HEADSET", voice_language="en")
    over_ssh = home.attempt("voice", "on", env=home.env | {"SSH_CONNECTION": "10.0.0.2 5 10.0.0.1 22"})
    assert (over_ssh.returncode, over_ssh.stderr.count("the server's")) == (0, 1)

    outer = attach("logging")
    os.kill(worker(home, "recognition").pid, signal.SIGKILL)
    room.say(speech(RUN_TESTS))
    until(lambda: b"unit tests" in typed.received())

    home.run("config", "set", "audio_input", '""')
    home.run("voice", "on")
    until(lambda: status(home)["microphone"] == "listening")
    room.unplug_microphone()  # which leaves only the sound of the speakers
    outer.see("The microphone has gone")
    outer.miss("MIC")
    assert home.log().count("The microphone has gone") == outer.text().count("has gone") == 1
    assert "its own speaker" in home.fails(1, "voice", "on")
    room.unplug()
    assert "No microphone was found" in home.fails(1, "voice", "on")
    assert "No speaker was found" in home.fails(1, "voice", "say", "Hello.")
    outer.type("!")
    until(lambda: typed.received().endswith(b"!"))

    sounds.equip(home)
    with room:
        home.run("voice", "on")
        assert status(home)["microphone"] == "listening"


def test_a_driver_that_hangs_counts_as_a_lost_device(home, room):
    sounds.equip(home)
    home.run("voice", "on")
    worker(home, "sound").suspend()
    until(lambda: "The microphone has gone" in (status(home)["problem"] or ""))
    until_equal(room.recorders, 0)
    home.run("voice", "on")
    assert status(home)["microphone"] == "listening"


def test_without_portaudio_or_the_extra_it_says_what_to_install(home):
    sounds.equip(home)
    home.inject(patches.hide_shared_libraries, into=EVERY_PROGRAM)
    home.inject(patches.hide_modules, "onnx", into=EVERY_PROGRAM)
    assert "libportaudio2" in home.fails(1, "voice", "on")
    assert f"pip install -e '{needs.ROOT}[music]'" in home.fails(1, "music", "classify", speech(RUN_TESTS))


def test_a_lost_server_takes_the_microphones_badge_with_it(home, room, attach):
    sounds.equip(home)
    home.logger("pane")
    outer = attach("logging")
    home.run("voice", "on")
    outer.see("MIC")
    home.run("server", "restart")
    outer.see("The server has left")
    outer.miss("MIC")
