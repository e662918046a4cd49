"""Forks and subagents of the real CLIs add their own replies to the cost, and no more."""

import pytest

from tests.support.waiting import until_equal
from zerotui.agents.record_format import format_of

pytestmark = pytest.mark.timeout(600)


def test_a_codex_subagent_and_a_fork_whose_first_request_fails_count_each_reply_once(home, clis):
    def replies():
        return home.json("cost")["replies"]

    clis.launch("codex")
    home.run("ask", "codex", 'call spawn_agent {"message": "say child", "fork_context": true}')
    until_equal(replies, 3)
    files = (home.root / ".codex/sessions").rglob("*.jsonl")
    parent = str(min(files, key=lambda file: file.name))
    assert len(format_of("codex").usage_between(parent, parent, 0, 1e11)) == 3
    home.run("send", "codex", "/fork")
    home.run("wait", "codex", "--until", "blocked")
    home.run("answer", "codex", "1")
    home.run("wait", "codex", "--until", "idle")
    home.run("send", "codex", "limit 1")

    def refused_sessions():
        files = (home.root / ".codex/sessions").rglob("*.jsonl")
        return sum("usage_limit_exceeded" in file.read_text() for file in files)

    until_equal(refused_sessions, 1)
    assert replies() == 3
