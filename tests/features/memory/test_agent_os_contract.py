"""The command line keeps Agent OS's contract."""

import json
import os
import signal
import time

import apsw
import pytest

from tests.support.memory import call_contract, injected

SHARED = "schema_version phase aos_status task_id loop_id session_id warnings"
PREFLIGHT = {
    "": f"{SHARED} classification router memory skill artifacts",
    "classification": "category domains roles keywords difficulty",
    "router": "intent taxonomy lead_skill lead_role support_skills support_roles confidence "
    "confidence_numeric route_mode escalation_reason fallback_reason artifact",
    "memory": "retrieved memories hypotheses ranking status injection",
    "memory.injection": "text structured char_count truncated memory_ids dropped",
    "skill": "lead_skill support_skills",
}
POSTFLIGHT = {
    "": f"{SHARED} final_status evidence_path replayed aos_error evidence recovery learning",
    "evidence": "path repo_resolved files_changed preexisting_files before_source test_passed",
    "recovery": "failures_detected recovery_attempted recovery_success final_status plan",
    "learning": "candidates_recorded hypotheses_pending_review promoted needs_review",
}


def check_shape(document):
    for path, names in (PREFLIGHT if document["phase"] == "preflight" else POSTFLIGHT).items():
        part = document
        for name in filter(None, path.split(".")):
            part = part[name]
        assert set(part) == set(names.split())
    return document


@pytest.mark.usefixtures("unhurried")
def test_a_run_from_preflight_to_a_lesson_in_the_next(home, repo):
    repo.write({"untouched.txt": "dirty before"})
    home.run("server", "start")
    task = "fix the crash in the sql migration"
    begun = check_shape(
        call_contract(home, "preflight", schema_version="1.0", task=task, session_id="s", hue=1)
    )
    assert (begun["schema_version"], begun["aos_status"], begun["memory"]["injection"]["text"]) == (
        "1.0",
        "ok",
        "",
    )
    assert begun["warnings"] == ["ignored unknown request field: hue"]
    assert (begun["router"]["lead_skill"], begun["classification"]["domains"]) == ("bugfix", ["database"])
    assert [each["loop_id"] for each in home.json("memory", "pending")] == [begun["loop_id"]]

    (home.folder / "a b.sql").write_text("")
    repo.git("add", "a b.sql")
    repo.git("commit", "-m", "mend")
    (home.folder / "new.txt").write_text("")
    report = {
        "task_id": begun["task_id"],
        "loop_id": begun["loop_id"],
        "outcome": "failure",
        "test_exit_code": 0,
    }
    report["signals"] = {"outcome": "success", "response_summary": "A migration must lock the table first."}
    ended = check_shape(call_contract(home, "postflight", **report))
    assert (ended["final_status"], ended["learning"]["candidates_recorded"]) == ("completed", 1)
    assert [ended["evidence"][name] for name in ("files_changed", "preexisting_files", "test_passed")] == [
        ["a b.sql", "new.txt"],
        ["untouched.txt"],
        True,
    ]
    assert call_contract(home, "postflight", **report | {"signals": {}}) == ended | {"replayed": True}
    assert home.json("memory", "pending") == []

    assert injected(home, "write a migration") == ""
    (review,) = home.json("memory", "review", "list")
    assert review["effect"] == f"recall k1 in {home.folder}"
    home.run(
        "memory", "review", "approve", review["review_id"], "--tags", "migration", "--when", "on Postgres"
    )
    repo.git("worktree", "add", home.root / "tree")
    later = check_shape(
        call_contract(home, "preflight", task="write a migration", cwd=str(home.root / "tree"))
    )["memory"]
    assert "must lock the table first. (When: on Postgres)" in later["injection"]["text"]
    assert (later["retrieved"], later["memories"], later["ranking"][0]["matched"]) == (1, [], ["migration"])
    assert injected(home, "write a migration", cwd=str(home.root)) == ""
    assert injected(home, "write a migration", memory_mode="disabled") == ""


@pytest.mark.usefixtures("unhurried")
def test_bad_requests_get_their_status_and_a_fallback(home):
    home.run("server", "start")
    for phase, payload, complaint in (
        ("preflight", {"task": "x", "schema_version": "2.0"}, "schema_version"),
        ("preflight", {"task": " "}, "task"),
        ("preflight", {"task": "x", "phase": "postflight"}, "phase"),
        ("postflight", {"task_id": "t"}, "loop_id"),
        ("postflight", {"task_id": "t", "loop_id": "l", "signals": {"quality_score": True}}, "quality_score"),
    ):
        done = home.attempt("memory", phase, "--payload", json.dumps(payload))
        document = check_shape(json.loads(done.stdout))
        assert (done.returncode, document["aos_status"], document.get("final_status", "failed")) == (
            3,
            "fallback",
            "failed",
        )
        assert complaint in document["warnings"][-1]


@pytest.mark.usefixtures("unhurried")
def test_a_payload_must_be_json_but_may_have_odd_characters(home):
    home.run("server", "start")
    for phase in ("preflight", "postflight"):
        assert "not valid JSON" in home.fails(1, "memory", phase, "--payload-stdin", stdin=b"{")
    odd = b'\xef\xbb\xbf{"task": "\\ud800 \\u0000 \xff \\" OR 1"}\r\n'
    assert json.loads(home.run("memory", "preflight", "--payload-stdin", stdin=odd))["aos_status"] == "ok"


def test_a_postflight_with_no_preflight_is_degraded(home):
    unknown = call_contract(home, "postflight", task_id="t", loop_id="l", test_exit_code=0, validate=True)
    assert (unknown["aos_status"], unknown["final_status"], len(unknown["warnings"])) == (
        "degraded",
        "partial",
        2,
    )


@pytest.mark.heavy  # it keeps real time
def test_preflight_fails_open_within_its_budget(home):
    def timed():
        began = time.monotonic()
        document = check_shape(call_contract(home, "preflight", task="the cache"))
        assert time.monotonic() - began < 1.2
        return (
            document["aos_status"],
            bool(document["memory"]["injection"]["text"]),
            bool(document["warnings"]),
        )

    assert timed()[0] in ("ok", "degraded", "fallback")  # with no server yet
    home.run("memory", "add", "Warm the cache first")
    os.kill(server := home.json("status")["pid"], signal.SIGSTOP)
    try:
        assert timed() == ("fallback", False, True)
    finally:
        os.kill(server, signal.SIGCONT)
    assert timed() == ("ok", True, False)
    other = apsw.Connection(str(home.state / "memory.db"))
    other.set_busy_timeout(5000)
    other.execute("BEGIN IMMEDIATE")
    assert timed() == ("degraded", True, True)
    other.close()


@pytest.mark.usefixtures("unhurried")
def test_no_secret_reaches_the_disk(home):
    home.env["MY_SERVICE_TOKEN"] = own = "plainwordsnopattern"
    leak = f"deploy with ghp_{'a1B2' * 9} and {own}"
    home.run("memory", "add", leak, "--title", leak, "--tags", leak, "--when", leak)
    home.run("memory", "propose", f"another {leak} lesson of some length", "--why", leak)
    home.run("memory", "retire", "k1", "--reason", leak)
    begun = call_contract(home, "preflight", task=leak)
    signals = dict.fromkeys(
        ("response_summary", "reason", "session_error", "test_stdout", "test_command"), leak
    )
    call_contract(
        home,
        "postflight",
        task_id="t",
        loop_id=begun["loop_id"],
        test_exit_code=1,
        tool_trace=[leak],
        **signals,
    )
    home.run("pdsa", "plan", leak, "--expect", "errors = 0")
    (home.folder / "notes.md").write_text(f"# {leak}\n\n{leak}\n")
    home.run("knowledge", "init")
    assert "never stored" in home.fails(2, "memory", "add", own)
    stored = b"".join(path.read_bytes() for path in home.state.rglob("*") if path.is_file()).lower()
    assert (b"deploy with [redacted]" in stored, b"a1b2a1b2" in stored, own.encode() in stored) == (
        True,
        False,
        False,
    )
