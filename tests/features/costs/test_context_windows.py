"""How full each agent's context is."""

import json
import os

import pytest

from tests.support import fakes, usage_records
from tests.support.usage_records import claude_reply
from tests.support.waiting import until_equal
from zerotui.agents.token_usage import ContextUsage
from zerotui.features.costs.context_windows import read_context

WHEN = "2020-06-01T12:00Z"


def read(cli, path, session):
    return read_context(cli, [path], session)


def line(**entry):
    return json.dumps(entry).encode() + b"\n"


@pytest.mark.parametrize("kind", usage_records.PLACES)
def test_each_clis_record_gives_its_last_reply_and_no_invented_window(kind, tmp_path):
    path, session = (
        usage_records.install(tmp_path, kind),
        json.loads(usage_records.recorded(kind).splitlines()[0]).get("id"),
    )
    assert read(kind, str(path), session) == ContextUsage(1250, 258_400 if kind == "codex" else None)


@pytest.mark.parametrize(
    ("kind", "entry"),
    [
        ("codex", {"type": "compacted"}),
        ("gemini", {"$patch": {"removeIds": ["a"]}}),
        ("gemini", {"$rewindTo": "a"}),
    ],
)
def test_a_count_from_before_the_history_was_cut_is_not_given(kind, entry, tmp_path):
    assert (
        read(kind, str(usage_records.put(usage_records.install(tmp_path, kind), line(**entry))), "")
        == ContextUsage()
    )


def test_opencodes_sessions_share_a_database_and_a_summary_cuts_one(tmp_path):
    path = usage_records.install(tmp_path, "opencode")
    session, _, message, *_ = map(json.loads, usage_records.recorded("opencode").splitlines())
    assert read("opencode", str(path), "another") is None
    summary = {"id": "summary", "time_created": 2 * 10**12, "data": message["data"] | {"summary": True}}
    usage_records.put_rows(path, [message | summary])
    assert read("opencode", str(path), session["id"]) == ContextUsage()


def test_subagents_odd_lines_and_long_ones_are_passed_over(tmp_path):
    reply = json.loads(claude_reply(1, WHEN, input_tokens=5, cache_creation_input_tokens=60, output_tokens=2))
    path = usage_records.put(tmp_path / "record", line(**reply, padding="x" * 600_000))
    subagent = json.loads(claude_reply(2, WHEN, input_tokens=9)) | {"isSidechain": True}
    for later in (
        line(**subagent),
        claude_reply("made up", WHEN, input_tokens=0),
        line(type="user", text="y" * 900_000),
        b'\xff "usage"\n["usage"]\n\n',
        claude_reply("half", WHEN, input_tokens=9)[:-9],
    ):
        assert read("claude", str(usage_records.put(path, later)), "") == ContextUsage(67)
    usage_records.put(path, b"\n" + b"z" * (16 << 20))
    os.mkfifo(tmp_path / "pipe")
    for other in (path, tmp_path / "pipe", tmp_path, tmp_path / "gone", "\0"):
        assert read("claude", str(other), "") is None


def test_agents_in_one_folder_each_have_their_own(home):
    assert "No agent is running" in home.run("context")
    home.shell("sh")
    sized = fakes.start(home, "sized", "reporting", "--window", 200_000)
    plain = fakes.start(home, "plain")

    def seen():
        return {c["name"]: (c["tokens"], c["window"], c["percent"]) for c in home.json("context")}

    assert seen() == {"sized": (None, 200_000, None), "plain": (None, None, None)}
    record = usage_records.fill_context(home.root, sized.starts()[0]["session"], 50_000)
    usage_records.fill_context(home.root, plain.starts()[0]["session"], 700)
    assert seen() == {"sized": (50_000, 200_000, 25), "plain": (700, None, None)}
    assert plain.sh("zerotui context sized").split("\n")[1].split()[3:] == ["50,000", "200,000", "25%"]
    usage_records.put(record, line(type="system", subtype="compact_boundary"))
    assert "cut since its last reply" in home.run("context", "sized")
    assert "No agent runs in 'sh'" in home.fails(1, "context", "sh")


@pytest.mark.long
def test_the_screen_follows_the_contexts_and_leads_to_an_agent(home, attach):
    agent = fakes.start(home, "[b]full", "reporting", "--window", 1000)
    home.shell("sh")
    home.run("focus", "sh")
    ui = attach()
    ui.command(":Context\r")
    ui.see("no reply is on record")
    usage_records.fill_context(home.root, agent.starts()[0]["session"], 900)
    _, row = ui.see("▲ 90%")
    assert "[b]full" in ui.lines()[row]
    ui.type("\r")
    ui.see("? for shortcuts")
    ui.type("hello")
    until_equal(agent.received, "hello")
