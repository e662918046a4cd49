"""Real sound, through a real sound server and Whisper, to a page."""

import pytest

from tests.support import sounds
from tests.support.plugins import bridge, launch, listed
from tests.support.sounds import speech
from tests.support.waiting import until, until_equal
from zerotui.text.strings import letters

pytestmark = pytest.mark.audio

WORDS = "Please run the unit tests again."


def heard(page) -> list[str]:
    return [letters(each["text"]).lower() for each in page.events("note.transcript") if not each["isPartial"]]


def test_the_person_stays_in_charge_of_the_microphone(home, room):
    sounds.equip(home)
    url, typed = launch(home, "hello", "microphone"), home.logger("editor", "", "--focus")
    with bridge(url) as page:
        started = page.call("note.start", sensitivity=75, source=None)
        assert started.items() >= {"ok": True, "capturing": True, "sensitivity": 75}.items()
        assert (home.json("voice", "status")["target"], listed(home)["state"]) == (
            "plugin hello",
            "listening",
        )
        with bridge(url) as second:
            assert "plugin hello has the microphone" in second.call("note.start")["error"]

        home.run("voice", "mute")
        assert "muted" in page.event("note.error")["message"]
        until_equal(room.recorders, 0)
        home.run("voice", "unmute")
        until_equal(room.recorders, 1)

        home.run("voice", "on")
        assert "taken back" in page.event("note.error")["message"]
        assert "Dictation has the microphone" in page.call("note.start")["error"]
        room.say(speech(WORDS))
        until(typed.received)
        assert page.events("note.transcript") == []
        home.run("voice", "off")

        before = typed.received()
        assert page.call("note.start", source="SystemLoopback")["ok"]
        with room.playing(speech(WORDS)) as player:
            player.wait()
        page.call("note.stop")  # it waits for the last words
        assert (heard(page), typed.received()) == ([letters(WORDS).lower()], before)
        for channel in ("note.utterance-start", "note.utterance-end", "note.speaking"):
            assert page.events(channel)

        assert page.call("note.start")["source"] == "Microphone"
        home.run("plugin", "revoke", "hello")
        assert "may not listen" in page.event("note.error")["message"]
        until_equal(room.recorders, 0)
        assert "may not listen" in page.call("music.start")["error"]
        home.run("plugin", "grant", "hello", "microphone")
        assert page.call("note.start")["ok"]
    until_equal(room.recorders, 0)


def test_sensitivity_decides_whether_a_faint_voice_counts(home, room):
    sounds.equip(home)
    sound, rate = (soundfile := sounds.library("soundfile")).read(speech(WORDS))
    soundfile.write(faint := home.root / "faint.wav", sound / 15, rate)
    with bridge(launch(home, "hello", "microphone")) as page:
        high = page.call("note.start", sensitivity=-5)["threshold"]
        room.say(faint)
        loudest = max(each["rms"] for each in page.events("note.amplitude"))
        assert page.events("note.utterance-start") == []
        assert page.call("note.set-sensitivity", value=80)["threshold"] < loudest < high
        with room.playing(faint, "mouth"):
            page.event("note.utterance-start")


def test_a_page_names_music_and_speaks(home, room):
    sounds.equip(home, speech_engine="piper")
    with bridge(launch(home, "hello", "microphone")) as page:
        assert "zerotui models pull ast" in page.call("music.start")["error"]
        until_equal(room.recorders, 0)
        home.run("config", "set", "music_classifier", "yamnet")
        home.run("config", "set", "music_model", sounds.yamnet())
        with room.playing(sounds.song(home.root)):
            assert (
                page.call("music.start", topK=8).items() >= {"ok": True, "source": "SystemLoopback"}.items()
            )
            tick = page.event("music.tick")
        assert (len(tick["labels"]), len(tick["spectrum"])) == (8, 32)
        assert {"name": "Music", "index": 132}.items() <= tick["labels"][0].items()
        assert 0.2 < max(max(each["spectrum"]) for each in page.events("music.spectrum")) <= 1
        assert max(each["rms"] for each in page.events("music.amplitude")) > 0.005
        page.call("music.stop")
        until_equal(room.recorders, 0)

        with room.taping() as tape:
            call = page.begin("tts.speak", text=WORDS * 20)
            tape.sounds()
            page.call("tts.stop")
            assert page.reply(call)["result"]["error"] == "It was stopped."

        assert page.call("music.start", source="Microphone", topK=0)["ok"]
        home.run("voice", "mute")
        assert "muted" in page.event("music.error")["message"]
        until_equal(room.recorders, 0)
        assert page.call("music.start")["ok"]
    until_equal(room.recorders, 0)
