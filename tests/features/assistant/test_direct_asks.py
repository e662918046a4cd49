"""These tests show which asks are plain enough to pass on with no model."""

import pytest

from zerotui.errors import UsageError
from zerotui.features.assistant import direct_ask_parser
from zerotui.features.assistant.pane_list import PaneEntry

PANES = [
    PaneEntry("Claude", "z1", "claude", is_agent=True),
    PaneEntry("code (review)", "z2", "codex", is_agent=True),
    PaneEntry("server", "z3", "shell"),
    PaneEntry("far", "z4", "gemini", is_agent=True, is_near=False, is_in_project=False),
]


@pytest.mark.parametrize(
    ("ask", "panes", "text"),
    [
        ("tell claude to run  the Tests,\nall of them.", "z1", "run  the Tests,\nall of them."),
        ("Please ask Code (Review) to fix the server", "z2", "fix the server"),
        ("tell codex: read CLAUDE.md", "z2", "read CLAUDE.md"),
        ("tell claude to summarise README.md", "z1", "summarise README.md"),
        ("tell claude to stop using tabs", "z1", "stop using tabs"),
        ('@"code (review)" @server, ls and summarise', "z2 z3", "ls and summarise"),
        ("tell claude and Codex to pull", "z1 z2", "pull"),
        ("ask far, claude, and code (review): ready?", "z4 z1 z2", "ready?"),
        ("claude랑 far한테 전해줘: 안녕", "z1 z4", "안녕"),
        ("@all @@here", "z1 z2", "@here"),
        ("claude한테 테스트 돌리라고 해줘", "z1", "테스트 돌리라"),
        ('Claude에게 "빌드 확인해줘"라고 전해줘', "z1", "빌드 확인해줘"),
        ("claude한테 전해줘: 안녕", "z1", "안녕"),
        ("코덱스한테 테스트 돌리라고 해줘", "z2", "테스트 돌리라"),
    ],
)
def test_a_plain_ask_is_split_into_its_panes_and_its_text(ask, panes, text):
    found = direct_ask_parser.parse(ask, PANES)
    assert (" ".join(entry.id for entry in found.targets), found.text) == (panes, text)


@pytest.mark.parametrize(
    "ask",
    [
        "ask Codex to review it and summarise",
        "ask claude to check it, then tell me why",
        "tell claude to write it and have far review it",
        "tell claude to stop",
        "tell claude and server to restart",
        "tell server to restart",  # prose would be run as a command
        "don't tell claude to push",
        "tell me what claude said",
        "tell claudette to go",
        "@@claude is a handle",
        "claude한테 토론해줘",
    ],
)
def test_any_other_ask_is_left_for_the_model(ask):
    assert direct_ask_parser.parse(ask, PANES) is None


@pytest.mark.parametrize(
    ("heard", "relayed"),
    [
        ("Tell Clawed to run the tests.", ("z1", "run the tests.")),
        ("Tell Claude, run the tests.", ("z1", "run the tests.")),
        ("Please, ask Code X, to pull, and to push.", ("z2", "pull, and to push.")),
        ("클로드에게 빌드하라고 해줘", ("z1", "빌드하라")),
        ("Tell Clawed to check it, then tell me why.", None),
        ("Ask Claude, and summarise.", None),
        ("Tell me, is Claude done?", None),
        ("Tell Serva to restart.", None),
        ("Get code to compile.", None),
    ],
)
def test_a_spoken_name_is_matched_by_its_sound(heard, relayed):
    found = direct_ask_parser.parse(heard, PANES, is_spoken=True)
    assert (found and (found.targets[0].id, found.text)) == relayed
    assert heard.isascii() == (direct_ask_parser.parse(heard, PANES) is None)


@pytest.mark.parametrize(
    ("ask", "error"), [("@claud hi", "Did you mean 'Claude'"), ("@claude", "Write a message")]
)
def test_a_mistyped_mention_is_explained(ask, error):
    with pytest.raises(UsageError, match=error):
        direct_ask_parser.parse(ask, PANES)
