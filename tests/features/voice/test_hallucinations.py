"""Text that Whisper makes up is told from speech."""

from zerotui.features.voice.whisper_hallucinations import is_hallucination


def test_hallucinations_go_and_speech_stays():
    for text in (
        *("", " . ", "[Music]", "(applause) ♪", "Thanks for watching!", "Thank you.", " you"),
        *("Subtitles by the Amara.org community", "시청해 주셔서 감사합니다.", "MBC 뉴스 이덕영입니다"),
        *("I'm sorry. " * 20, "Transcribed by ESO.", "Claude, Codex."),
    ):
        assert is_hallucination(text, 0.5, ["Claude", "Codex"]), text
    for text in (
        "Yes.",
        "No, no, no.",
        "Thank you, now commit it.",
        "Subscribe to the event (twice).",
        "Codex",
    ):
        assert not is_hallucination(text, 0.5, ["Claude", "Codex"]), text
    assert not is_hallucination("Thank you.", 0.01)
    assert not is_hallucination("Captions by default should be off.")
