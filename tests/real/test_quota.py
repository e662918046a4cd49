"""The real CLIs give their windows and their contexts."""

import pytest

from tests.support.waiting import until_equal

pytestmark = pytest.mark.timeout(600)


def test_codexs_windows_show_and_a_full_one_is_warned_of(home, clis):
    def used():
        return [(row["agent"], row["window_minutes"], row["used_percent"]) for row in home.json("quota")]

    clis.launch("codex")
    until_equal(used, [("codex", None, None)])
    assert home.run("ask", "codex", "say hi", patience=240) == "hi"
    until_equal(used, [("codex", 300, 42), ("codex", 10_080, 17)])
    until_equal(lambda: home.json("quota")[0]["panes"][0]["tokens"], 1250)
    home.run("send", "codex", "limit 7200")
    until_equal(used, [("codex", 300, 100), ("codex", 10_080, 17)])
    until_equal(lambda: home.pane("codex")["resets_at"], home.json("quota")[0]["resets_at"])
    home.run("close", "codex")
    assert used() == [("codex", 300, 100), ("codex", 10_080, 17)]


def test_claude_with_an_api_key_has_a_context_and_an_unknown_quota(home, clis):
    clis.launch("claude")
    assert home.run("ask", "claude", "say hi", patience=240) == "hi"
    until_equal(lambda: home.json("quota")[0]["panes"][0]["tokens"], 1250)
    (row,) = home.json("quota")
    assert (row["account"], row["used_percent"]) == ("claude (127.0.0.1:18080, own key)", None)
    assert row["panes"][0]["window"]
