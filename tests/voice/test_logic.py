"""The parts of voice that need no sound."""

import random

import pytest

from zerotui.assistant import spoken_names
from zerotui.assistant.narrating import answer_in
from zerotui.ui.music_view import bars
from zerotui.voice import commands
from zerotui.voice.hallucinations import is_hallucination
from zerotui.voice.segmenter import Segmenter
from zerotui.voice.sentences import sentences
from zerotui.voice.typing_in import for_a_shell

PANES = {
    name: [name]
    for name in (
        "claude",
        "claude-2",
        "codex",
        "gemini",
        "opencode",
        "tests",
        "api_server",
        "빌드",
        "bash",
        "docs",
    )
}
RIVALS = ("fish", "Docker", "CSS", "pytest", "Vitest", "German", "context", "gold", "메인")
REPLY = """# Done

I fixed **two bugs**, e.g. the one in `cart.py`. See https://example.com/a?b=1, or [the notes](x.md)! 🎉

```python
print("No. Never. ")
```

1. Version 1.2 is out. It took 3.5 s
2. Run `rm -rf build. now` later

| Test | Result |
|---|---|
| cart_total | passed |

빌드가 끝났습니다. 확인해 주세요"""


def test_spoken_commands_in_both_languages():
    known = {
        ("stop", ""): ["Stop.", "stop, stop!", "OK, stop talking please", "그만", "그만해.", "멈춰 줘"],
        ("summarise", ""): [
            *("Summarise the terminal", "summarized the terminal.", "Summarise what the terminal is doing."),
            *("터미널 작업 요약해 줘.", "화면 요약", "터미널을 요약해주세요"),
        ],
        ("summarise", "codex"): ["Sum up the Codex pane."],
        ("summarise", "클로드"): ["클로드 터미널 요약해 줘"],
        ("switch", "claude 2"): ["Switch to Claude 2.", "please switch over to the Claude-2 tab"],
        ("switch", "코덱스"): ["코덱스로 전환해 줘", "코덱스 탭으로 이동"],
        ("talk", "gemini"): ["Talk to Gemini."],
    }
    for command, phrases in known.items():
        assert [commands.parse(phrase) for phrase in phrases] == [command] * len(phrases)
    for text in (
        "Stop the server.",
        "Don't stop",
        "Summarise this file",
        "서버를 그만 돌려",
        "",
        "stop " * 5000,
    ):
        assert commands.parse(text) is None


def test_names_match_by_sound_and_other_words_match_none():
    heard = {
        "claude": ["Clawd", "Cloud", "Claward", "clod", "클로드"],
        "claude-2": ["Claude two", "cloud 2", "클로드 투"],
        "codex": ["code X", "Codecs", "코덱스"],
        "gemini": ["Jiminy", "제미나이"],
        "opencode": ["open code", "오픈코드"],
        "tests": ["test", "테스트"],
        "api_server": ["API server"],
        "빌드": ["빌드", "build"],
    }
    for name, spellings in heard.items():
        assert [spoken_names.closest(each, PANES) for each in spellings] == [[name]] * len(spellings), (
            spellings
        )
    for other in ("main branch", "typescript", "claude 3", "tabs", "postgres", "", "a dark theme", *RIVALS):
        assert spoken_names.closest(other, PANES) == [], other
    assert spoken_names.closest("codex", {"a": ["left", "codex"], "b": ["right", "codex"]}) == ["a", "b"]
    assert spoken_names.closest("codex", {"a": ["left", "codex"], "b": ["codex", "codex"]}) == ["b"]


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


def test_a_reply_is_spoken_without_code_or_marks():
    assert sentences(REPLY) == [
        "Done",
        "I fixed two bugs, e.g. the one in cart.py.",
        "See , or the notes!",
        "Version 1.2 is out.",
        "It took 3.5 s",
        "Run later",
        "Test, Result",
        "cart total, passed",
        "빌드가 끝났습니다.",
        "확인해 주세요",
    ]
    spoken = {
        "5~10 minutes, or 5~10분, for 3*4 in C#": "5 to 10 minutes, or 5에서 10분, for 3 4 in C#",
        "~~Delete it.~~ Edit `src/main.py` now": "Edit main.py now",
        "Press the ` key": "Press the key",
    }
    assert [sentences(text) for text in spoken] == [[each] for each in spoken.values()]
    assert max(map(len, sentences("word " * 500))) <= 300


def test_a_growing_reply_gives_each_sentence_once_it_has_ended_and_never_takes_one_back():
    whole = sentences(REPLY)
    for length in range(len(REPLY)):
        so_far = sentences(REPLY[:length], is_whole=False)
        assert so_far == whole[: len(so_far)], REPLY[:length]
    assert sentences("It **passed. ", is_whole=False) == ["It passed."]
    assert sentences("It took 3.", is_whole=False) == []


def test_only_an_answer_is_narrated():
    assert answer_in('{"tool":"done","args":{"text":"Say \\"hi\\".\\nTh\\u00e9n\\u00') == 'Say "hi".\nThén'
    assert answer_in('{"tool":"send","args":{"text":"Do it. Now. ') is None
    assert answer_in("Plain. ") == "Plain. "


def segments(chances: list[float], sensitivity: int = 50, pause: float = 0.5) -> list[list[int]]:
    """The numbers of the frames in each utterance."""
    found = []
    segmenter = Segmenter(found.append)
    for number, chance in enumerate(chances):
        segmenter.feed(number.to_bytes(2) * 512, chance, sensitivity=sensitivity, pause=pause)
    return [
        [int.from_bytes(each.audio[n : n + 2]) for n in range(0, len(each.audio), 1024)] for each in found
    ]


def test_an_utterance_has_its_pre_roll_and_its_rests_but_no_long_tail():
    chances = [0] * 40 + [1] * 10 + [0] * 12 + [1] * 10 + [0] * 40 + [1] * 2 + [0] * 40
    assert segments(chances) == [list(range(27, 78))]  # and a click is none
    assert len(segments(chances, pause=0.3)) == 2
    assert [len(segments([0.3] * 9, sensitivity)) for sensitivity in (50, 90)] == [0, 1]


@pytest.mark.parametrize("seed", range(2))
def test_long_speech_is_cut_to_fit_and_none_is_lost_or_doubled(seed):
    dice = random.Random(seed)
    chances = [each for _ in range(20) for each in [1] * dice.randint(3, 1200) + [0] * dice.randint(1, 60)]
    found = segments(chances)
    kept = [number for each in found for number in each]
    assert kept == sorted(set(kept))
    assert max(map(len, found)) * 0.032 <= 30
    assert {number for number, chance in enumerate(chances) if chance} <= set(kept)


def test_a_shell_gets_a_command_and_not_a_sentence():
    assert [for_a_shell(each) for each in ("Git status.", "HEAD", "cd ..")] == ["git status", "HEAD", "cd .."]


def test_all_bands_show_in_a_narrow_dock_too():
    bands = [-60] * 64
    bands[34], bands[63] = -3, -32
    assert [row[34] + row[63] for row in bars(bands, 64, 2)] == ["█ ", "██"]
    assert [row[17] + row[31] for row in bars(bands, 32, 2)] == ["⡇ ", "⡇⢸"]
