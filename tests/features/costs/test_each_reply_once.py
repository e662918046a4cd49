"""No copy of a reply counts twice, and no two replies count as one."""

import json
import sys
from contextlib import closing
from datetime import UTC, datetime

import apsw
import pytest

from tests.support import usage_records
from zerotui.agents.record_format import format_of
from zerotui.agents.token_usage import ContextUsage
from zerotui.runtime.migrations import migrate
from zerotui.runtime.store import MIGRATIONS

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

START = 1_600_000_000
SESSIONS = ".codex/sessions/2020/09/13"
MESSAGE = "msg_0123456789abcdef"


def at(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat()


def uuid_7(second):
    digits = f"{int((START + second) * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


def entry(second, kind, **payload):
    return {"timestamp": at(second), "type": kind, "payload": payload}


def session(second, **more):
    return entry(second, "session_meta", id=uuid_7(second), **more)


def turn(second, has_id=True):
    return entry(second, "turn_context", model="gpt-5", **({"turn_id": uuid_7(second)} if has_id else {}))


def count(second, total, last):
    info = {"total_token_usage": {"total_tokens": total}, "last_token_usage": {"input_tokens": last}}
    return entry(second, "event_msg", type="token_count", info=info)


def record(second, tokens, name=None):
    name = name or f"resp_{second:016}"
    return entry(second, "token_usage_record", response_id=name, usage={"input_tokens": tokens})


def restamped(entries, second):
    return [each | {"timestamp": at(second)} for each in entries]


def lines(entries):
    return "".join(json.dumps(each) + "\n" for each in entries).encode()


def codex(home, name, *entries):
    return usage_records.put(home.root / SESSIONS / f"rollout-{name}.jsonl", lines(entries))


def claude(home, name, *entries):
    return usage_records.put(home.root / f".claude/projects/p/{name}.jsonl", lines(entries))


def message(second, usage, name=MESSAGE, **more):
    said = {"id": name, "model": "claude-sonnet-5", "usage": usage}
    return {"type": "assistant", "timestamp": at(second), "message": said, **more}


def iteration(kind, tokens, **more):
    return {"type": kind, "input_tokens": tokens, **more}


def inputs(home, by="by_model"):
    return {name: (each["replies"], each["input"]) for name, each in home.json("cost")[by].items()}


def own_inputs(cli, path, since=0):
    return [reply.input for reply in format_of(cli).usage_between(str(path), str(path), START + since, 2e9)]


ADVISED = {
    "input_tokens": 2100,
    "iterations": [
        iteration("message", 1000),
        iteration("advisor_message", 100_000, model="claude-opus-5"),
        iteration("message", 1100),
    ],
}
FORK = {"forked_from_id": uuid_7(0)}
SPAWN = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": uuid_7(0)}}}}


def test_an_advisor_counts_under_its_own_model_and_not_in_the_context(home):
    path = claude(home, "s", message(0, {"input_tokens": 1000}))
    assert inputs(home) == {"claude-sonnet-5": (1, 1000)}
    claude(home, "s", message(1, ADVISED), message(2, ADVISED))
    assert inputs(home) == {"claude-sonnet-5": (2, 2100), "claude-opus-5": (1, 100_000)}
    assert own_inputs("claude", path) == [1000, 100_000, 1100]
    assert format_of("claude").read_context(str(path), "") == ContextUsage(1100)


@pytest.mark.parametrize(
    ("iterations", "expected"),
    [
        ([iteration("message", 10)], [10]),
        ([iteration("message", 10), iteration("compaction", 900)], [10, 900]),
        ([iteration("message", 7, model="other"), iteration("fallback_message", 10)], [7, 10]),
        ([iteration("some_new_kind", 5)], [10, 5]),
        ([None, "odd"], [10]),
        (7, [10]),
    ],
)
def test_every_type_of_iteration_counts_once(iterations, expected, home):
    path = claude(home, "s", message(0, {"input_tokens": 10, "iterations": iterations}))
    assert own_inputs("claude", path) == expected
    assert format_of("claude").read_context(str(path), "") == ContextUsage(10)


def test_replies_to_which_a_gateway_gave_one_id_stay_apart(home):
    growing = [message(n, {"input_tokens": 100, "output_tokens": n}, "same") for n in (1, 2)]
    claude(home, "s", *growing, message(3, {"input_tokens": 200}, "same"))
    claude(home, "resumed", *growing)
    claude(home, "t", *(message(4, {"input_tokens": 5}, None, requestRef=name) for name in "aab"))
    codex(home, "a", session(0), turn(1), record(2, 10, "same"), record(3, 20, "same"))
    assert inputs(home, "by_agent") == {"claude": (4, 310), "codex": (2, 30)}


@pytest.mark.parametrize("has_ids", [True, False])
def test_forks_and_subagents_count_their_own_replies_however_they_copy(has_ids, home):
    history = [turn(1, has_ids), count(5, 1000, 1000), turn(10, has_ids), count(15, 3000, 2000)]
    codex(home, "parent", session(0), *history, turn(900, has_ids), count(905, 3500, 500))
    children = {
        100: [session(100, **FORK), *restamped(history, 100)],
        200: [session(200, **FORK), *restamped([session(0), *history], 200)],
        300: [session(300, **SPAWN), *history],
        400: [session(400, **SPAWN), *restamped([session(0), *history], 400)],
    }
    for began, copies in children.items():
        # Each has a reply of the same size, after a repeat of the total that it was left.
        own = [turn(began, has_ids), count(began + 2, 3000, 2000), count(began + 5, 3500, 500)]
        assert own_inputs("codex", codex(home, began, *copies, *own), began - 1) == [500]
    assert inputs(home) == {"gpt-5": (7, 5500)}


def test_a_subagent_that_copies_no_counts_keeps_even_a_quick_first_reply(home):
    parent = codex(home, "parent", session(0), turn(1), count(5, 1000, 1000))
    codex(home, "child", session(9, **SPAWN), session(0), turn(1), turn(9), count(9.1, 1000, 1000))
    codex(home, "fork", session(20, **FORK), turn(21), count(25, 7, 7))
    assert own_inputs("codex", parent) == [1000, 1000]
    assert inputs(home) == {"gpt-5": (3, 2007)}


def test_a_copy_of_a_record_or_of_its_count_adds_nothing(home):
    history = [turn(1), record(5, 1000), count(5, 1000, 1000)]
    day = 86_400
    codex(home, "parent", session(0), *history)
    fork = codex(home, "fork", session(day, **FORK), *restamped(history, day))
    codex(home, "child", session(9, **SPAWN), history[0], history[2])
    linked = session(20, **FORK, history_base={"thread_id": uuid_7(0)}, cli_version="0.177.4")
    codex(home, "refused", linked, turn(30), count(31, 1000, 1000))
    assert own_inputs("codex", fork) == []
    assert inputs(home, "by_day") == {datetime.fromtimestamp(START).date().isoformat(): (1, 1000)}


def test_a_total_that_starts_again_gives_new_replies_and_one_that_repeats_does_not(home):
    path = codex(home, "a", session(0), turn(1), count(2, 10, 10), count(3, 20, 10))
    codex(home, "a", turn(500), count(501, 20, 10), turn(900), count(901, 10, 10))
    assert own_inputs("codex", path, 400) == [10]
    assert inputs(home) == {"gpt-5": (3, 30)}


def test_a_compressed_session_counts_once_and_a_damaged_one_is_reported(home):
    path = codex(home, "a", session(0), turn(1), count(2, 10, 10))
    assert inputs(home) == {"gpt-5": (1, 10)}
    packed = zstd.compress(path.read_bytes() + lines([count(3, 30, 20)]))
    path.with_suffix(".jsonl.zst").write_bytes(packed)
    path.unlink()
    many = [session(5), turn(6), *(record(7 + n, 1) for n in range(4500))]  # more than a batch holds
    path.with_name("many.jsonl.zst").write_bytes(zstd.compress(lines(many)))
    assert inputs(home) == {"gpt-5": (4502, 4530)}
    assert home.json("cost")["bytes_read"] == 0
    path.with_name("cut.jsonl.zst").write_bytes(packed[:-9])
    path.with_name("other.jsonl.zst").write_bytes(b"not compressed")
    report = json.loads(home.attempt("cost", "--json").stdout)
    assert report["replies"] == 4502
    assert ["damaged or cut short" in each for each in report["problems"]] == [True, True]


def test_rows_that_the_first_release_stored_come_right_and_those_without_transcripts_stay(home):
    history = [turn(1), count(5, 1000, 1000)]
    files = [
        codex(home, "a", session(100, **FORK), *history, turn(101), count(105, 1500, 500)),
        codex(home, "b", session(200, **FORK), session(0), *history, turn(201), count(205, 1200, 200)),
        claude(home, "s", message(0, ADVISED)),
    ]
    moved = home.root / "moved"
    usage_records.put(moved / "c.jsonl.zst", zstd.compress(lines([session(300), turn(301), record(302, 7)])))
    stored = [
        ("codex", f"{uuid_7(0)}:1000", "gpt-5", 1000),  # the parent, whose transcript is gone
        ("codex", f"{uuid_7(100)}:1000", "gpt-5", 1000),
        ("codex", f"{uuid_7(100)}:1500", "gpt-5", 500),
        ("codex", f"{uuid_7(0)}:1200", "gpt-5", 200),
        ("claude", MESSAGE, "claude-sonnet-5", 2100),
        ("claude", "msg_gone", "claude-sonnet-5", 1),
    ]
    home.state.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(apsw.Connection(str(home.state / "zerotui.db"))) as database:
        migrate(database, MIGRATIONS[:6])
        database.executemany(f"INSERT INTO usage VALUES (?, ?, {START}, ?, '', ?, 0, 0, 0, 0, NULL)", stored)
        for file in files:
            facts = file.stat()
            row = bytes(file), f"{facts.st_size}:{facts.st_mtime_ns}", json.dumps({"offset": facts.st_size})
            database.execute("INSERT INTO usage_files VALUES (?, ?, ?)", row)
        places = json.dumps([["codex", str(moved), "**/*.jsonl"], ["claude", "/nowhere", "**/*.jsonl"]])
        database.execute("INSERT INTO documents VALUES ('usage places', ?)", (places,))
    assert inputs(home) == {"gpt-5": (4, 1707), "claude-sonnet-5": (3, 2101), "claude-opus-5": (1, 100_000)}
