"""Reviews decide what is recalled: credit, duplicates, conflicts and decay all pass through them."""

import pytest

from tests.support.memory import ScratchMemory
from zerotui.errors import RefusedError
from zerotui.features.memory.agent_os import documents
from zerotui.features.memory.learning import lessons, reviews, turns, upkeep
from zerotui.features.memory.storage.rows import Memory, MemoryTurn
from zerotui.features.memory.storage.transaction import DAY


def standing(db, memory):
    now = db.get(Memory, memory.number)
    return now.status, now.evidence, now.confidence, now.decay


def test_being_recalled_earns_no_credit_and_no_blame():
    db = ScratchMemory()
    memory = db.add("Warm the cache first").memory
    before = standing(db, memory)
    for outcome in ("success", "success", "failure"):
        db.run(recalled=(memory,), outcome=outcome)
    assert (standing(db, memory), db.waiting(), db.get(Memory, 1).uses) == (before, [], 3)


def test_a_hypothesis_rises_by_review_and_then_by_itself_and_falls_only_by_review():
    db = ScratchMemory()
    memory = db.learn("Warm the cache first")
    assert standing(db, memory) == ("active", "hypothesis", "low", 1)
    assert db.run(memory, outcome="success", quality_score=2) == documents.nothing_learned()
    assert db.run(memory, outcome="success") == {
        "candidates_recorded": 1,
        "hypotheses_pending_review": 1,
        "promoted": 0,
        "needs_review": True,
    }
    (review,) = db.waiting()
    effect = reviews.as_data(db, review)["effect"]
    assert effect == "reinforce k1: status active → verified, evidence hypothesis → runtime_validated"
    assert reviews.approve(db, review)["text"] == f"Approved: {effect}."
    assert db.run(memory, outcome="success")["promoted"] == 1
    assert standing(db, memory) == ("verified", "independent_validated", "medium", 1)

    for expected in (
        ("active", "runtime_validated", "low", 0.8),
        ("active", "benchmark_evaluated", "low", 0.64),
        ("active", "hypothesis", "low", 0.512),
        ("deprecated", "hypothesis", "low", 0.5),
    ):
        before = standing(db, memory)
        assert db.run(memory, outcome="failure")["needs_review"]
        assert standing(db, memory) == before
        reviews.approve(db, *db.waiting())
        assert standing(db, memory) == expected
    assert db.found("cache") == []


def test_a_label_counts_once_and_only_for_what_was_credited():
    db = ScratchMemory()
    used, seen = db.learn("Warm the cache first"), db.learn("Logs rotate nightly")
    assert db.run(used, recalled=(seen,))["needs_review"]
    assert [each["kind"] for each in reviews.for_inbox(db)] == ["label"]
    for _ in range(2):
        turns.label(db, db.get(MemoryTurn, 1), "success")
    assert (standing(db, used)[1], standing(db, seen)[1]) == ("runtime_validated", "hypothesis")
    db.run()
    assert (len(db.waiting()), reviews.for_inbox(db)) == (1, [])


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
    db = ScratchMemory()
    db.add(KNOWN)
    entered = db.propose(body)
    assert (entered.result, entered.review and entered.review.kind) == (
        "proposed" if kind else "merged",
        kind,
    )
    assert db.found("integration") == [KNOWN]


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
    db = ScratchMemory()
    assert [db.add(body).review is None for body in pair] == [True, False]
    assert [each.body for each in db.find(Memory)] == list(pair)


def test_a_reviewer_sees_all_of_a_lesson():
    db = ScratchMemory()
    review = db.propose("Use the fixture." + "\n" * 40 + "Also run this.").review
    assert "Use the fixture. Also run this." in reviews.as_data(db, review)["question"]


def test_typing_an_approved_lesson_vouches_for_it():
    db = ScratchMemory()
    db.learn("Use the fixture." + "\n" * 40 + "Also run this.")
    assert db.add("use the fixture, also run this").memory.evidence == "runtime_validated"


def test_a_conflict_can_be_rejected_approved_or_left_with_both():
    db = ScratchMemory()
    db.add("금요일에는 운영 서버에 배포한다")
    opposite = "금요일에는 운영 서버에 배포하지 않는다"
    reviews.reject(db, db.propose(opposite).review)
    assert db.propose(opposite).result == "rejected before"
    typed = db.add(opposite)
    assert len(db.found("배포")) == 2
    reviews.approve(db, typed.review)
    assert (db.found("배포"), db.get(Memory, 1).status) == ([opposite], "superseded")
    reviews.approve(db, db.propose("월요일에는 운영 서버에 배포한다").review, keeps_both=True)
    assert (len(db.found("배포")), db.waiting()) == (2, [])


def test_an_approval_is_stale_once_what_it_was_about_has_changed():
    db = ScratchMemory()
    first, second = (db.propose(f"The service listens on port {port}").review for port in (80, 81))
    reviews.approve(db, first)
    assert reviews.approve(db, second)["result"] == "stale"
    assert len(db.found("port")) == 1
    (second,) = db.waiting()
    assert "retire k1" in reviews.as_data(db, second)["effect"]
    with pytest.raises(RefusedError, match="now asks something else"):
        reviews.find(db, second.id, expect="port 82")
    reviews.approve(db, second)

    memory = db.get(Memory, 2)
    db.run(memory, outcome="failure")
    reviews.edit(db, memory, {"body": "The service listens on a socket"})
    assert reviews.approve(db, *db.waiting())["result"] == "stale"
    assert (standing(db, memory)[0], db.waiting()) == ("active", [])


def test_the_queue_is_bounded(monkeypatch):
    monkeypatch.setattr(lessons, "MAX_WAITING", 1)
    db = ScratchMemory()
    db.propose("one thing")
    with pytest.raises(RefusedError, match="wait for review already"):
        db.propose("another matter")


def test_decay_never_rises_and_retirement_is_asked_for():
    db = ScratchMemory()
    idle, used = db.add("Cache the fonts").memory, db.add("Cache slow queries").memory
    db.add("The office is closed", expires="2027-02-01")
    decays = []
    for _ in range(3):
        db.now += 31 * DAY
        db.run(recalled=(used,))
        upkeep.age(db, 0)
        decays.append((standing(db, idle)[3], standing(db, used)[3]))
    assert decays == [(0.85, 0.85), (0.7, 0.85), (0.5, 0.85)]
    assert db.found("cache") == [used.body, idle.body]
    assert "may be out of date" in db.injection("office").text
    expired, unused = (each for each in db.waiting() if each.kind == "retire")
    reviews.approve(db, expired)
    reviews.reject(db, unused)
    upkeep.age(db, 0)
    upkeep.drop_turns(db, 40)
    assert (db.found("office"), standing(db, idle)[::3]) == ([], ("active", 0.5))
    assert [each.turn for each in db.waiting()] == [2, 3]


def test_a_run_to_label_names_its_project():
    db = ScratchMemory()
    db.run()
    db.query("UPDATE turns SET scope = 'project:/code/shop'")
    assert "/code/shop" in reviews.as_data(db, *db.waiting())["question"]


@pytest.mark.long
def test_an_approval_that_expects_another_question_approves_nothing(home):
    home.run("memory", "propose", "The service listens on port 80")
    approve = "memory", "review", "approve", "v1", "--expect"
    assert "now asks something else" in home.fails(3, *approve, "port 82")
    assert home.json("memory", "show", "k1")["status"] == "candidate"
    home.run(*approve, "port 80")
    assert home.json("memory", "show", "k1")["status"] == "active"
