"""Spoken commands, and the names of panes in them, are understood."""

from zerotui.features.assistant import spoken_names
from zerotui.features.voice import spoken_commands
from zerotui.features.voice.dictation import for_a_shell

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
        assert [spoken_commands.parse(phrase) for phrase in phrases] == [command] * len(phrases)


def test_a_sentence_that_holds_a_commands_word_is_dictation():
    for text in (
        "Stop the server.",
        "Don't stop",
        "Summarise this file",
        "서버를 그만 돌려",
        "",
        "stop " * 5000,
    ):
        assert spoken_commands.parse(text) is None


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


def test_a_pane_name_wins_over_a_program_name():
    assert spoken_names.closest("codex", {"a": ["left", "codex"], "b": ["right", "codex"]}) == ["a", "b"]
    assert spoken_names.closest("codex", {"a": ["left", "codex"], "b": ["codex", "codex"]}) == ["b"]


def test_a_shell_gets_a_command_and_not_a_sentence():
    assert [for_a_shell(each) for each in ("Git status.", "HEAD", "cd ..")] == ["git status", "HEAD", "cd .."]
