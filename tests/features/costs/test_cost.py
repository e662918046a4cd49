import json
import os
from datetime import UTC, datetime

import psutil
import pytest

from tests.support import usage_records
from tests.support.endpoint import says
from tests.support.usage_records import claude_reply
from zerotui.agents.record_format import format_of
from zerotui.features.costs import prices
from zerotui.features.costs.settings import Price

NOW = datetime.now(UTC).isoformat()
# From shared/agent-clis/README.md: each whole reply has 1000, 200 and 50. Claude's interrupted one has 1.
SHARED = {
    "claude": (6, 6000, 1200, 251),
    "codex": (10, 10_000, 2000, 500),
    "gemini": (6, 6000, 1200, 300),
    "opencode": (6, 6000, 1200, 300),
}


def counts(report):
    names = ("replies", "input", "cached", "output")
    return {kind: tuple(each[name] for name in names) for kind, each in report["by_agent"].items()}


def test_the_shared_records_add_up_exactly_with_a_half_written_line(home):
    files = {kind: usage_records.install(home.root, kind) for kind in SHARED}
    late = claude_reply("late", NOW, input_tokens=7, output_tokens=3)
    usage_records.put(files["claude"], late[:-20])
    for kind in ("codex", "gemini"):
        usage_records.put(files[kind], usage_records.recorded(kind).splitlines()[4][:150])
    report = home.json("cost")
    assert counts(report) == SHARED
    assert report["by_agent"]["claude"]["usd"] == pytest.approx((6000 * 4 + 1200 * 0.2 + 251 * 20) / 1e6)
    assert (report["by_agent"]["codex"]["usd"], report["unpriced"]) == (None, ["mock-model"])
    assert report["total_usd"] == pytest.approx(0.02926 + 0.005715)
    assert home.json("cost")["bytes_read"] == 0

    usage_records.put(files["claude"], late[-20:])
    home.run("cost", "price", "MOCK", "--input", "1", "--output", "10", "--cache-read", "0.5")
    report = home.json("cost")
    assert report["bytes_read"] == len(late)
    assert counts(report) == SHARED | {"claude": (7, 6007, 1200, 254)}
    assert (report["by_agent"]["codex"]["usd"], report["unpriced"]) == (pytest.approx(0.016), [])


def test_a_list_price_is_found_under_a_gateways_name_for_the_model():
    assert prices.list_price("us.anthropic.claude-opus-4-5-20251101-v1:0").input == 5
    assert prices.list_price("anthropic/Claude-Sonnet-4.5").input == 3
    assert prices.list_price("gpt-5.1-codex-mini").input == 0.25


@pytest.mark.parametrize("model", ["gpt-5.9", "claude-opus-5-9", "gpt-5.5-pro", "x"])
def test_a_model_that_is_not_listed_has_no_price(model):
    assert prices.list_price(model) is None


def test_the_persons_longest_name_wins_and_prices_no_other_listed_model():
    own = {"gpt": Price(input=1, output=1), "gpt-5.9": Price(input=2, output=2)}
    assert [prices.own_price(name, own).input for name in ("gpt-5.9-codex", "gpt-7")] == [2, 1]
    assert prices.own_price("claude-opus-5-6", {"claude-opus-5": own["gpt"]}) is None


def test_each_kind_of_token_has_its_price():
    tokens = {"input_tokens": 1, "output_tokens": 10, "cache_read_input_tokens": 100}
    tokens |= {"cache_creation_input_tokens": 11_000, "cache_creation": {"ephemeral_1h_input_tokens": 10_000}}
    reply = format_of("claude").usage(json.loads(claude_reply(1, NOW, **tokens)), {})
    price = Price(input=1, output=2, cache_read=3, cache_write=4, cache_write_1h=5)
    assert prices.charge(price, reply._asdict()) == pytest.approx(0.054321)


def test_an_older_codex_has_only_running_totals():
    entries = [
        e
        for e in map(json.loads, usage_records.recorded("codex").splitlines())
        if e["type"] != "token_usage_record"
    ]
    context = {}
    replies = {reply.id: reply for entry in entries if (reply := format_of("codex").usage(entry, context))}
    assert {reply[2:] for reply in replies.values()} == {
        ("mock-model", "/tmp/demo", 1000, 200, 0, 0, 50, None)
    }
    assert len(replies) == 10


@pytest.mark.long
def test_variables_move_the_records_and_copies_count_once(home):
    home.run("server", "start")
    moved = {
        "CLAUDE_CONFIG_DIR": "c",
        "CODEX_HOME": "x",
        "GEMINI_CLI_HOME": "g",
        "OPENCODE_DB": "o/my.sqlite",
    }
    places = {
        "claude": ["c/projects/p/s.jsonl", "c/projects/p/s/subagents/agent-1.jsonl"],
        "codex": ["x/sessions/2026/12/25/rollout-a.jsonl", "x/archived_sessions/rollout-a.jsonl"],
        "gemini": ["g/.gemini/tmp/demo/chats/session-a.jsonl", "g/.gemini/tmp/demo/chats/parent/child.jsonl"],
        "opencode": ["o/my.sqlite"],
    }
    files = [usage_records.install(home.root, kind, place) for kind in places for place in places[kind]]
    usage_records.put(home.root / "g/.gemini/tmp/demo/.project_root", b"/tmp/demo")
    assert counts(home.json("cost")) == {}
    report = home.json("cost", env=home.env | {name: str(home.root / place) for name, place in moved.items()})
    assert (counts(report), list(report["by_workspace"])) == (SHARED, ["/tmp/demo"])

    session, _, message, *_ = map(json.loads, usage_records.recorded("opencode").splitlines())
    later = message["time_updated"] + 10**6
    fork = [session | {"id": "fork", "time_created": later}, message | {"id": "copy", "session_id": "fork"}]
    grown = message["data"] | {"tokens": message["data"]["tokens"] | {"reasoning": 5}, "cost": 0.25}
    usage_records.put_rows(
        files[-1], [row | {"time_updated": later} for row in (*fork, message | {"data": grown})]
    )
    files[0].unlink()
    files[1].write_bytes(
        b"\xff not json\n[]\n" * 3000 + claude_reply("new", NOW, output_tokens=9, input_tokens=None)
    )
    report = home.json("cost")
    assert counts(report) == SHARED | {"claude": (7, 6000, 1200, 260), "opencode": (6, 6000, 1200, 305)}
    assert report["by_agent"]["opencode"]["usd"] == 0.25


@pytest.mark.long
def test_the_report_adds_up_by_day_and_workspace_and_counts_the_assistant(home, endpoint):
    home.env["TZ"] = "Asia/Seoul"
    home.configure("llm_input_usd = 1000\nllm_output_usd = 1000\nmonthly_cap_usd = 1e6")
    moments = {"2020-05-01T14:59:00Z": home.folder / "src", "2020-05-01T15:00:00Z": "/else"}
    for when, cwd in moments.items():
        usage_records.put(
            home.root / usage_records.PLACES["claude"],
            claude_reply(when, when, cwd=str(cwd), output_tokens=10**6),
        )
    home.run("workspace", "add")
    endpoint.will(says("Hello.", usage=(100, 10)))
    home.run("bot", "hello")
    report = home.json("cost")
    own = report["by_agent"]["assistant"]
    assert counts(report)["assistant"] == (1, 100, 0, 10)
    assert (
        own["usd"]
        == pytest.approx((own["input"] + own["cached"] + own["output"]) / 1000)
        == report["month"]["spent"]
    )
    assert list(report["by_day"])[:2] == ["2020-05-01", "2020-05-02"]
    assert {name: each["usd"] for name, each in report["by_workspace"].items()} == {
        "project": pytest.approx(20 + own["usd"]),
        "/else": 20,
    }
    assert home.json("cost", "--since", "2020-05-02")["by_agent"]["claude"]["usd"] == 20
    assert "█" in home.run("cost")
    assert "--since takes" in home.fails(2, "cost", "--since", "soon")


@pytest.mark.heavy
@pytest.mark.timeout(600)
def test_a_gigabyte_is_read_in_bounded_memory_and_only_once(home):
    """One file of 800 MB, with a line of 200 MB in it, and 300 of a megabyte."""
    folder, sample, replies = (
        (home.root / usage_records.PLACES["claude"]).parent,
        usage_records.recorded("claude"),
        0,
    )
    padded = sample + json.dumps({"type": "user", "message": {"content": "x" * 30_000}}).encode() + b"\n"
    for name, copies in {"big": 12_000, **dict.fromkeys(range(300), 20)}.items():
        with usage_records.put(folder / f"{name}.jsonl", b"").open("ab") as file:
            file.writelines([b'{"usage": "', *[b"y" * (1 << 20)] * 200, b'"}\n'] * (name == "big"))
            for copy in range(copies):
                file.write(padded.replace(b"msg_", f"msg_{name}-{copy}".encode()))
            replies += 6 * copies
    assert sum(map(os.path.getsize, folder.iterdir())) > 1 << 30

    def peak(process):
        with open(f"/proc/{process.pid}/status") as status:
            return next(int(line.split()[1]) >> 10 for line in status if line.startswith("VmHWM"))

    server = psutil.Process(home.json("status")["pid"])
    before, first = peak(server), home.attempt("cost", "--json", patience=400)
    assert "MB of new records" in first.stderr
    assert counts(json.loads(first.stdout)) == {
        "claude": (replies, 1000 * replies, 200 * replies, 251 * replies // 6)
    }
    (worker,) = (each for each in server.children() if "zerotui.features.costs.worker" in each.cmdline())
    assert peak(worker) < 120
    assert peak(server) < before + 40

    home.run("server", "restart")
    server = psutil.Process(home.json("status")["pid"])
    usage_records.put(folder / "big.jsonl", last := claude_reply("last", NOW, output_tokens=1))
    report = home.json("cost")
    assert (report["replies"], report["bytes_read"]) == (replies + 1, len(last))
    assert sum(each.io_counters().read_chars for each in (server, *server.children())) < 100 << 20


@pytest.mark.long
def test_a_large_session_of_an_older_gemini_counts_and_a_huge_one_is_reported(home):
    (chats := home.root / ".gemini/tmp/p/chats").mkdir(parents=True)
    reply = {"id": "a", "timestamp": NOW, "model": "m", "tokens": {"input": 7}, "content": "x" * (17 << 20)}
    (chats / "session-1.json").write_text(json.dumps({"messages": [reply]}))
    with (chats / "session-2.json").open("wb") as huge:
        huge.truncate(257 << 20)
    cost = json.loads(home.attempt("cost", "--json").stdout)
    assert cost["by_agent"]["gemini"]["input"] == 7
    assert "larger than 256 MB" in cost["problems"][0]
