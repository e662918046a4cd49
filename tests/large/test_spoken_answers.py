"""This test uses voice with a real language model, whose answer streams inside a tool call."""

import pytest

from tests.support import chat, fakes, models, sounds
from tests.support.waiting import until


def heard(tape, home):
    return sounds.words_on(tape, home).replace("disc", "disk")  # they sound alike


@pytest.mark.timeout(900)
def test_a_spoken_request_and_a_spoken_summary_are_answered_aloud(home, room):
    settings = {"speech_engine": "piper", "voice_language": "en", "voice_target": "AI"}
    sounds.equip(home, llm_model=models.smollm("1.7B"), **settings)
    codex = fakes.start(home, "codex", "reporting", "--reply", "All twelve tests pass.")
    home.script("build", "echo 'error: the disk is full'; exec cat", "--focus")
    home.run("voice", "on")
    asks = {"Ask Codex to run the tests, and then summarize.": "pass", "Summarize the terminal.": "disk"}
    for ask, word in asks.items():
        with room.taping() as tape:
            room.say(sounds.speech(ask))
            until(
                lambda word=word: any(who == "AI" and word in said for who, said in chat.lines(home)),
                lambda: chat.lines(home),
                patience=300,
            )
            until(lambda word=word: tape.falls_silent() and word in heard(tape, home))
            until(lambda: tape.falls_silent(1) and not home.json("voice", "status")["speaking"])
    print(chat.lines(home))
    assert len(codex.prompts()) == 1
