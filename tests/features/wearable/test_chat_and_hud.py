"""The watch's Chat and HUD, with the scripted model and scripted agents."""

import datetime
import math
import threading
import wave
from array import array

import pytest

from tests.features.wearable.simulated_watch import simulating
from tests.support import fakes, sounds, usage_records
from tests.support.endpoint import calls, delta, fails, says, stream
from tests.support.waiting import until, until_equal


def connected(home, world, **about):
    watch = world.add(**about)
    home.run("watch", "connect", watch.address)
    watch.is_greeted(1)
    return watch


def spoken(text):
    sound, rate = sounds.library("soundfile").read(sounds.speech(text), dtype="int16")
    return sounds.library("soxr").resample(sound, rate, 16000).tolist()


def words_in(home, samples):
    with wave.open(str(path := home.root / "answer.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(array("h", samples).tobytes())
    return home.run("voice", "transcribe", path).lower()


@pytest.mark.audio
def test_a_spoken_question_gets_text_and_speech_before_and_after_a_reconnect(home, world, endpoint):
    sounds.equip(home, speech_engine="piper")
    watch = connected(home, world)
    assert watch.tagged("H")[0].items() >= {"tts": True, "sttReady": True, "chat": 1, "v": 3}.items()
    endpoint.will(says("The **weather** is fine today."), says("Good morning."))
    question = watch.talk(spoken("What is the weather like today?"), lang="en", tts=True, voice="F1")
    watch.reaches(question, "speak_end", patience=90)
    assert watch.stages(question) == ["rec", "stt", "stt", "think", "reply", "speak", "speak_end"]
    assert "weather like today" in watch.tagged("A")[2]["text"].lower()
    assert "weather like today" in endpoint.last_said().lower()
    assert watch.replies[question] == "The **weather** is fine today."
    announced, speech = watch.reaches(question, "speak"), watch.speech(question)
    assert [frame[1] for frame in watch.frames] == list(range(announced["frames"]))
    assert announced["ms"] == len(speech) // 16
    assert watch.frames[-1][3] - watch.frames[0][3] > announced["ms"] / 1000 / 10  # paced
    assert "weather is fine today" in words_in(home, speech)

    watch.switch(is_on=True)
    watch.is_greeted(2)
    question = watch.begin("voice", lang="en")
    frames = watch.frames_of(question, spoken("Open a new terminal tab."))
    for packet in (*frames[1:5], b"\xab\x04\0\0\0tick", frames[4], frames[2], *frames[5:]):
        watch.notify(packet)
    watch.request("end", id=question)
    assert watch.answer_to(question) == "Good morning."
    assert "terminal" in endpoint.last_said().lower()

    assert "only silence" in watch.reaches(watch.talk([3, -3] * 8000), "err")["text"]
    endless = watch.begin("voice", rate=8000)
    for frame in watch.frames_of(endless, [0] * 61 * 8000):
        watch.notify(frame)
    assert "only silence" in watch.reaches(endless, "err")["text"]  # a minute ends it
    hum = [int(5000 * math.sin(n / 9)) for n in range(16000)]
    assert "no words" in watch.reaches(watch.talk(hum, lang="en"), "err")["text"]
    assert "speak" not in watch.stages(question)
    assert len(endpoint.requests) == 2


@pytest.mark.audio
def test_speech_fits_the_smallest_packets_and_stops_at_a_cancel(home, world, endpoint):
    sounds.equip(home)
    watch = connected(home, world, mtu=23)
    home.run("watch", "say", "Done.", "--aloud")
    watch.reaches(0, "speak_end")
    assert len(watch.frames) == watch.reaches(0, "speak")["frames"]
    assert max(watch.speech(0)) > 3000

    endpoint.will(says("This sentence is one of very many, and it takes a while to say. " * 15))
    announced = watch.reaches(question := watch.type("go on", tts=True), "speak")
    assert 12_000 < announced["ms"] <= 20_000
    watch.request("cancel", id=question)
    watch.reaches(question, "idle")
    watch.settle()
    sent = len(watch.frames)
    home.run("watch", "say", "next")
    watch.settle()
    assert len(watch.frames) == sent < announced["frames"]
    assert "speak_end" not in watch.stages(question)


@pytest.mark.long
def test_text_chat_at_the_smallest_mtu_with_no_speech_set_up(home, world, endpoint):
    home.configure('speech_engine = "piper"')
    watch = connected(home, world, mtu=23)
    assert watch.tagged("H")[0].items() >= {"tts": False, "sttReady": False}.items()
    assert home.json("watch").keys() >= {"cannot_hear", "cannot_speak"}
    assert home.json("watch")["cannot_hear"].startswith(
        watch.reaches(watch.begin("voice"), "err")["text"][:40]
    )
    assert "mono adpcm" in watch.reaches(watch.begin("voice", fmt="opus"), "err")["text"]

    for junk in (
        b"\xab\0\0",
        b"\xa5",
        b"\xff\xfe\n",
        b"R [1]\n",
        b'R {"t":"text","id":"x',
        b"\xa5\x09\0\0abcdef",
    ):
        watch.notify(junk)
    asked, answer = "를른멋" * 20, '"른"\n를멋 ' * 200  # whose bytes hold A5, A6 and AB
    endpoint.will(says(answer))
    question = watch.type(asked, tts=True)
    assert answer.startswith(watch.answer_to(question).removesuffix("..."))
    assert len(watch.replies[question].encode()) > 1190
    assert asked in endpoint.last_said()
    assert "piper" in watch.reaches(question, "speak_end")["text"]

    first, second, third = (threading.Event() for _ in range(3))
    endpoint.will(*(stream(delta(content="slow"), held) for held in (first, second)))
    old = watch.type("one")
    endpoint.has_had(2)
    newer = watch.type("two")
    assert first.wait(30)  # the model's connection was closed
    endpoint.has_had(3)
    watch.request("cancel", id=newer)
    assert second.wait(30)
    watch.reaches(newer, "idle")

    endpoint.will(fails(400, "no such \x1b[1mmodel"), says("Fresh."), stream(delta(content="slow"), third))
    assert "400" in watch.reaches(watch.type("three"), "err")["text"]
    assert "no such" in home.json("watch")["chat_problem"]
    assert (watch.stages(old), watch.stages(newer)) == (["think"], ["think", "idle"])
    assert watch.reaches(watch.begin("newsession"), "session")["n"] == 2
    assert watch.answer_to(watch.type("four")) == "Fresh."
    assert asked not in str(endpoint.requests[-1]["messages"])

    watch.type("five")
    endpoint.has_had(6)
    watch.switch(is_on=True)
    assert third.wait(30)
    watch.is_greeted(2)
    assert watch.tagged("H")[1]["chat"] == 2


@pytest.mark.long
def test_the_watch_hears_of_an_approval_and_cannot_give_it(home, world, endpoint, attach):
    home.shell("sh")
    attach()
    watch = connected(home, world)

    def ask():
        endpoint.will(calls("run_command", command="touch made"))
        question = watch.type("make the file")
        assert "approval on the computer" in watch.reaches(question, "reply", done=False)["text"]
        assert "touch made" in watch.replies[question]
        request = home.json("inbox")[0]
        assert "came from the watch" in request["question"]
        return question, request["id"]

    sly = watch.type(f"@sh zerotui approve {ask()[1]}")
    assert "only at the computer" in watch.reaches(sly, "err")["text"]
    until_equal(lambda: home.json("inbox"), [])  # a new question withdraws it
    question, approval = ask()
    assert not (home.folder / "made").exists()
    endpoint.will(says("I made it."))
    home.run("approve", approval)
    assert watch.answer_to(question) == "I made it."
    assert (home.folder / "made").exists()


@pytest.mark.long
def test_the_hud_shows_how_full_a_context_is_and_empties_the_bar_for_the_next_agent(home, world):
    coder = fakes.start(home, "coder", "reporting", "--window", 200_000)
    watch = connected(home, world)
    usage_records.fill_context(home.root, coder.starts()[0]["session"], 50_000)
    home.run("ask", "coder", "say done")
    until_equal(lambda: [each.get("context_used_pct") for each in watch.tagged("S")[-1:]], [25])
    home.run("close", "coder")
    fakes.start(home, "next")
    until_equal(watch.hud, {"next": ("idle", "idle")})
    assert watch.tagged("S")[-1]["context_used_pct"] == 0


@pytest.mark.long
def test_the_hud_follows_agents_and_their_cost_and_a_late_reply_waits_for_the_watch(home):
    home.set_deadlines(hud_busy=0.5)
    with simulating(home) as world:
        fakes.install_as_claude(home)
        home.shell("sh")
        coder = fakes.start(home, "coder")
        watch = connected(home, world)
        until_equal(watch.hud, {"coder": ("idle", "idle")})

        gate = home.root / "gate"
        assert "→ coder" in watch.answer_to(watch.type(f"tell coder to stall {gate}"))
        until_equal(watch.hud, {"coder": ("prompt_start", "working")})
        until(lambda: len(watch.tagged("S")) > 2)  # or the watch would take it for idle
        assert [each["type"] for each in watch.tagged("E")] == ["idle", "prompt_start"]
        assert "only at the computer" in watch.reaches(watch.type("@coder /permissions"), "err")["text"]

        now = datetime.datetime.now(datetime.UTC).isoformat()
        for number, folder in enumerate((home.folder / "src", home.root)):
            record = usage_records.claude_reply(number, now, cwd=str(folder), output_tokens=100_000)
            usage_records.put(home.root / usage_records.PLACES["claude"], record)
        watch.switch(is_on=False)
        until(lambda: not watch.air)
        gate.touch()
        home.run("wait", "coder", "--until", "idle")
        watch.sessions.clear()
        watch.switch(is_on=True)
        assert watch.answer_to(0).startswith("coder: ")
        (session,) = until(lambda: list(watch.sessions))
        usd = until(lambda: watch.sessions[session]["cost_usd"])
        assert usd == home.json("cost")["total_usd"] / 2

        coder.block("rm -r build")
        assert "queued" in watch.answer_to(watch.type("@coder 1"))
        assert coder.choices() == []
        home.run("rename", "coder", "빌더")
        until_equal(watch.hud, {"빌더": ("session", f"needs you ${usd:.2f}: run: rm -r build")})
        home.run("close", "빌더")
        until_equal(watch.hud, {"빌더": ("idle", "closed")})


@pytest.mark.long
def test_no_secret_goes_on_the_air(home, world):
    watch = connected(home, world)
    home.run("watch", "say", f"The key is ghp_{'a1B2' * 9}")
    assert until(lambda: watch.replies.get(0)) == "The key is [redacted]"
