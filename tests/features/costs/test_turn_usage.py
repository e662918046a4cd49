"""The replies of one session in a span of time, and their price."""

import json
import math
from datetime import UTC, datetime

import psutil
import pytest

from tests.support import usage_records
from tests.support.usage_records import claude_reply
from zerotui.agents.record_format import format_of
from zerotui.agents.token_usage import ReplyUsage
from zerotui.features.costs.prices import price_of
from zerotui.features.costs.settings import Price


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def between(kind, path, since=0, until=math.inf, session=None):
    return format_of(kind).usage_between(str(path), session or str(path), since, until)


@pytest.mark.parametrize(("kind", "number"), [("claude", 6), ("codex", 10), ("gemini", 6), ("opencode", 6)])
def test_spans_that_meet_share_out_a_sessions_replies_each_once(kind, number, tmp_path):
    path = usage_records.install(tmp_path, kind)
    session = json.loads(usage_records.recorded(kind).splitlines()[0]).get("id")
    whole = between(kind, path, session=session)
    assert [(reply.input, reply.cached) for reply in whole] == [(1000, 200)] * number
    for middle in (reply.time for reply in whole):
        assert between(kind, path, 0, middle, session) + between(kind, path, middle, session=session) == whole


def test_claudes_subagents_count_and_its_other_sessions_do_not(tmp_path):
    names = ("s", "s/subagents/agent-1", "s/subagents/workflows/w/agent-2", "t", "t/subagents/agent-3")
    for number, name in enumerate(names, 1):
        usage_records.put(tmp_path / f"{name}.jsonl", claude_reply(name, at(1000), output_tokens=number))
    assert [reply.output for reply in between("claude", tmp_path / "s.jsonl")] == [1, 2, 3]


def test_geminis_subagents_count(tmp_path):
    path = usage_records.install(tmp_path, "gemini")
    reply = {"id": "child", "timestamp": at(1000), "tokens": {"input": 7}}
    folder = path.with_name(format_of("gemini").session_id(str(path)))
    usage_records.put(folder / "child.jsonl", json.dumps(reply).encode())
    assert [reply.id for reply in between("gemini", path, until=2000)] == ["child"]


def test_opencodes_child_sessions_count_and_its_other_sessions_do_not(tmp_path):
    path = usage_records.install(tmp_path, "opencode")
    session, _, message, *_ = map(json.loads, usage_records.recorded("opencode").splitlines())
    for name, parent in {"child": session["id"], "grandchild": "child", "other": None}.items():
        rows = [session | {"id": name, "parent_id": parent}, message | {"id": name, "session_id": name}]
        usage_records.put_rows(path, rows)
    names = {reply.id for reply in between("opencode", path, session=session["id"])}
    assert {name for name in names if not name.startswith("msg_")} == {"child", "grandchild"}


def test_only_the_end_of_a_long_transcript_is_read(tmp_path):
    replies = [claude_reply(n, at(100 * n), cwd="x" * 900, output_tokens=1) for n in range(10_000)]
    path = usage_records.put(tmp_path / "s.jsonl", b"".join(replies))
    format_of("claude")
    before = psutil.Process().io_counters().read_chars
    assert [reply.time for reply in between("claude", path, 999_750)] == [999_800, 999_900]
    assert psutil.Process().io_counters().read_chars - before < 1 << 20


def test_replies_have_a_price_only_if_each_has_one():
    listed = ReplyUsage("a", 0, "claude-opus-5-6", "", 1000, 0, 0, 0, 100)
    unknown = listed._replace(model="mock")
    stated = unknown._replace(usd=2.0)
    assert price_of([listed, stated], {}) == pytest.approx(2.006)
    assert price_of([stated], {"mock": Price(input=1, output=10)}) == pytest.approx(0.002)
    assert price_of([listed, unknown], {}) is None
    assert price_of([], {}) is None
