"""Verdicts, credit, duplicates, conflicts and decay."""

import pytest

from tests.support.memory import Scratch
from zerotui.core.errors import RefusedError
from zerotui.memory import lessons, policies, reviews, turns, upkeep, verdict
from zerotui.memory.bank import DAY
from zerotui.memory.rows import Memory, Turn

CLEAN = {"test_exit_code": 0, "build_exit_code": 0, "tool_errors": 0}


@pytest.mark.parametrize(
    ("signals", "expected"),
    [
        ({}, ("partial", 0, 0)),
        ({"response_summary": "All done, a full success!"}, ("partial", 0, 0)),
        (CLEAN, ("partial", 5, 0)),
        ({"outcome": "success"}, ("success", 3.5, 1)),
        ({"outcome": "success", "quality_score": 2, "test_exit_code": 1}, ("success", 2, 1)),
        ({"test_exit_code": 1}, ("failure", 0, 0.45)),
        (CLEAN | {"user_interrupted": True}, ("failure", 0, 0.95)),
        ({"tool_errors": 9}, ("partial", 0, 0.1)),
        (
            {"build_exit_code": 0, "validation_status": "FAIL", "tool_errors": [1, 2], "diff": []},
            ("partial", 2.36, 0.55),
        ),
    ],
)
def test_the_verdict(signals, expected):
    judged = verdict.judge(signals, [], policies.shipped()["outcome"])
    assert (judged.outcome, judged.quality, judged.confidence) == expected


def test_a_policy_can_let_signals_decide_a_success():
    judged = verdict.judge(CLEAN, [], policies.shipped()["outcome"] | {"infer_success": True})
    assert (judged.outcome, judged.confidence) == ("success", 0.75)


def standing(bank, memory):
    now = bank.get(Memory, memory.number)
    return now.status, now.evidence, now.confidence, now.decay


def test_being_recalled_earns_no_credit_and_no_blame():
    bank = Scratch()
    memory = bank.add("Warm the cache first").memory
    before = standing(bank, memory)
    for outcome in ("success", "success", "failure"):
        bank.run(recalled=(memory,), outcome=outcome)
    assert (standing(bank, memory), bank.waiting(), bank.get(Memory, 1).uses) == (before, [], 3)


def test_a_hypothesis_rises_by_review_and_then_by_itself_and_falls_only_by_review():
    bank = Scratch()
    memory = bank.learn("Warm the cache first")
    assert standing(bank, memory) == ("active", "hypothesis", "low", 1)
    assert bank.run(memory, outcome="success", quality_score=2) == turns.Learning()
    assert bank.run(memory, outcome="success") == turns.Learning(1, 1, 0, needs_review=True)
    (review,) = bank.waiting()
    effect = reviews.as_data(bank, review)["effect"]
    assert effect == "reinforce k1: status active → verified, evidence hypothesis → runtime_validated"
    assert reviews.approve(bank, review).text == f"Approved: {effect}."
    assert bank.run(memory, outcome="success").promoted == 1
    assert standing(bank, memory) == ("verified", "independent_validated", "medium", 1)

    for expected in (
        ("active", "runtime_validated", "low", 0.8),
        ("active", "benchmark_evaluated", "low", 0.64),
        ("active", "hypothesis", "low", 0.512),
        ("deprecated", "hypothesis", "low", 0.5),
    ):
        before = standing(bank, memory)
        assert bank.run(memory, outcome="failure").needs_review
        assert standing(bank, memory) == before
        reviews.approve(bank, *bank.waiting())
        assert standing(bank, memory) == expected
    assert bank.found("cache") == []


def test_a_label_counts_once_and_only_for_what_was_credited():
    bank = Scratch()
    used, seen = bank.learn("Warm the cache first"), bank.learn("Logs rotate nightly")
    assert bank.run(used, recalled=(seen,)).needs_review
    assert [each["kind"] for each in reviews.for_inbox(bank)] == ["label"]
    for _ in range(2):
        turns.label(bank, bank.get(Turn, 1), "success")
    assert (standing(bank, used)[1], standing(bank, seen)[1]) == ("runtime_validated", "hypothesis")
    bank.run()
    assert (len(bank.waiting()), reviews.for_inbox(bank)) == (1, [])


KNOWN = "Run the database migrations on port 5432 before you start the integration tests with -x"


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (KNOWN.upper().replace("-X", "-x") + ".", None),
        ("Always run database migration on port 5432 before you start integration tests with -x", None),
        (KNOWN.replace("Run", "Never run"), "conflict"),
        (KNOWN.replace("Run", "Don't run"), "conflict"),
        (KNOWN.replace("Run", "Dont run"), "conflict"),
        (KNOWN + " on Fridays", "conflict"),
        (KNOWN.replace("5432", "5433"), "conflict"),
        (KNOWN.replace("before", "after"), "conflict"),
        (KNOWN.replace("-x", "-X"), "conflict"),
        (
            "Run the integration tests on port 5432 before you start the database migrations with -x",
            "conflict",
        ),
        ("The integration tests write their logs to tmp", "create"),
    ],
)
def test_near_duplicates_merge_and_contradictions_go_to_review(body, kind):
    bank = Scratch()
    bank.add(KNOWN)
    entered = bank.propose(body)
    assert (entered.result, entered.review and entered.review.kind) == (
        "proposed" if kind else "merged",
        kind,
    )
    assert bank.found("integration") == [KNOWN]


@pytest.mark.parametrize(
    "pair",
    [
        ("Indent with tabs", "Indent with spaces"),
        (
            "The release build of the site writes all its files to ./dist",
            "The release build of the site writes all its files to ../dist",
        ),
        (
            "운영 서버 로그 폴더 안의 오래된 압축 파일은 삭제해도 된다",
            "운영 서버 로그 폴더 안의 오래된 압축 파일은 삭제하면안된다",
        ),
    ],
)
def test_a_typed_fact_never_overwrites_one_that_means_something_else(pair):
    bank = Scratch()
    assert [bank.add(body).review is None for body in pair] == [True, False]
    assert [each.body for each in bank.find(Memory)] == list(pair)


def test_a_reviewer_sees_all_of_a_lesson_and_typing_it_vouches_for_it():
    bank = Scratch()
    review = bank.propose("Use the fixture." + "\n" * 40 + "Also run this.").review
    assert "Use the fixture. Also run this." in reviews.as_data(bank, review)["question"]
    reviews.approve(bank, review)
    assert bank.add("use the fixture, also run this").memory.evidence == "runtime_validated"


def test_each_answer_to_a_conflict():
    bank = Scratch()
    bank.add("금요일에는 운영 서버에 배포한다")
    opposite = "금요일에는 운영 서버에 배포하지 않는다"
    reviews.reject(bank, bank.propose(opposite).review)
    assert bank.propose(opposite).result == "rejected before"
    typed = bank.add(opposite)
    assert len(bank.found("배포")) == 2
    reviews.approve(bank, typed.review)
    assert (bank.found("배포"), bank.get(Memory, 1).status) == ([opposite], "superseded")
    reviews.approve(bank, bank.propose("월요일에는 운영 서버에 배포한다").review, keeps_both=True)
    assert (len(bank.found("배포")), bank.waiting()) == (2, [])


def test_an_approval_is_stale_once_what_it_was_about_has_changed():
    bank = Scratch()
    first, second = (bank.propose(f"The service listens on port {port}").review for port in (80, 81))
    reviews.approve(bank, first)
    assert reviews.approve(bank, second).result == "stale"
    assert len(bank.found("port")) == 1
    (second,) = bank.waiting()
    assert "retire k1" in reviews.as_data(bank, second)["effect"]
    with pytest.raises(RefusedError, match="now asks something else"):
        reviews.approve(bank, second, expect="port 82")
    reviews.approve(bank, second)

    bank.run(memory := bank.get(Memory, 2), outcome="failure")
    reviews.edit(bank, memory, {"body": "The service listens on a socket"})
    assert reviews.approve(bank, *bank.waiting()).result == "stale"
    assert (standing(bank, memory)[0], bank.waiting()) == ("active", [])


def test_the_queue_is_bounded(monkeypatch):
    monkeypatch.setattr(lessons, "MAX_WAITING", 1)
    (bank := Scratch()).propose("one thing")
    with pytest.raises(RefusedError, match="wait for review already"):
        bank.propose("another matter")


def test_decay_never_rises_and_retirement_is_asked_for():
    bank = Scratch()
    idle, used = bank.add("Cache the fonts").memory, bank.add("Cache slow queries").memory
    bank.add("The office is closed", expires="2027-02-01")
    decays = []
    for _ in range(3):
        bank.now += 31 * DAY
        bank.run(recalled=(used,))
        upkeep.age(bank, 0)
        decays.append((standing(bank, idle)[3], standing(bank, used)[3]))
    assert decays == [(0.85, 0.85), (0.7, 0.85), (0.5, 0.85)]
    assert bank.found("cache") == [used.body, idle.body]
    assert "may be out of date" in bank.injection("office").text
    expired, unused = (each for each in bank.waiting() if each.kind == "retire")
    reviews.approve(bank, expired)
    reviews.reject(bank, unused)
    upkeep.age(bank, 0)
    upkeep.drop_turns(bank, 40)
    assert (bank.found("office"), standing(bank, idle)[::3]) == ([], ("active", 0.5))
    assert [each.turn for each in bank.waiting()] == [2, 3]


def test_policies_are_overridden_entry_by_entry_and_none_opens_the_gate(tmp_path):
    (tmp_path / "policies").mkdir()
    (tmp_path / "policies" / "injection.json").write_text('{"max_items": 2, "max_chars": "many"}')
    text = '[Retrieval]\nTop_K = 9\nrecall_statuses = ["candidate"]\ntopk = 1\n[axes.types]\ntip = "Tip"\n'
    (tmp_path / "policies.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    rules = (source := policies.Source(tmp_path)).current()
    assert (rules["retrieval"]["top_k"], rules["retrieval"]["recall_statuses"]) == (9, ["active", "verified"])
    assert (rules["injection"]["max_items"], rules["injection"]["max_chars"]) == (2, 1400)
    assert len(rules["axes"]["types"]) == 7
    for problem, words in zip(
        source.problems, ("whole number", "Did you mean 'top_k'", "only active"), strict=True
    ):
        assert words in problem
