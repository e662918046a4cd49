"""These tests cover the pickers' fuzzy matching."""

from zerotui.ui.widgets.fuzzy_match import match

LABELS = [
    "Split right",
    "Split down",
    "Swap with previous pane",
    "Close pane",
    "api/claude",
    "New tab: claude",
]


def best(query: str) -> str:
    return max((found.score, label) for label in LABELS if (found := match(query, label)))[1]


def test_the_likeliest_label_wins():
    assert best("spr") == best("RIGHT split") == "Split right"
    assert best("clo") == "Close pane"
    assert best("claude") == "api/claude"
    assert best("new cl") == "New tab: claude"
    assert match("xyz", LABELS[0]) is None


def test_repeated_letters_are_no_trouble():
    assert len(match("a" * 40 + "b", "a " * 99 + "b").offsets) == 41
