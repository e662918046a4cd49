"""Memory forgets wholly when it is told to, and at no other time."""

import pytest

from tests.support import coder
from tests.support.memory import ScratchMemory, call_contract, injected
from tests.support.waiting import until
from tests.support.wall_clock import WallClock
from zerotui.features.memory.learning import reviews, turns, upkeep
from zerotui.features.memory.storage.rows import GLOBAL, Memory, MemoryTurn
from zerotui.features.memory.storage.transaction import DAY


def files_with(home, word):
    return [path.name for path in home.state.glob("memory.db*") if word.encode() in path.read_bytes()]


@pytest.mark.long
@pytest.mark.usefixtures("unhurried")
@pytest.mark.parametrize("what", ["memory", "knowledge", "conversation"])
def test_what_is_removed_is_in_neither_the_database_nor_its_log(home, endpoint, what):
    if what == "memory":
        home.run("memory", "add", "The merger is called zanzibar")
        removal = "memory", "rm", "k1"
    elif what == "knowledge":
        (home.folder / "plan.md").write_text("# Merger\n\nIt is called zanzibar.\n")
        home.run("knowledge", "init")
        removal = "knowledge", "rm"
    else:
        coder.results(home, endpoint, text="tell me about zanzibar")
        (turn,) = until(lambda: [each for each in home.json("memory", "turns") if each["ended_at"]])
        home.run("memory", "review", "label", turn["id"], "--outcome", "success")  # which drafts a lesson
        removal = "assistant", "session", "rm", turn["session_id"]
    assert files_with(home, "zanzibar")
    home.run(*removal)
    assert files_with(home, "zanzibar") == []


def test_a_forgotten_conversation_is_quoted_in_no_review_or_history():
    db = ScratchMemory()
    lesson = db.learn("The tests need Postgres")
    for loop, outcome in enumerate(("success", "failure")):
        turn = MemoryTurn(
            loop=str(loop), session="s1", host="test", scope=GLOBAL, started=1, asked="zanzibar"
        )
        turns.credit(db, db.save(turn), lesson)
        turns.label(db, turn, outcome)
    turns.forget_conversation(db, "s1")
    assert "zanzibar" not in str([db.query(f"SELECT * FROM {name}") for name in ("reviews", "rationales")])
    assert [each.body for each in db.find(Memory)] == [lesson.body]


@pytest.mark.long
@pytest.mark.usefixtures("unhurried")
def test_a_jump_of_the_clock_drops_no_run_and_ages_no_lesson(home):
    clock = WallClock(home)
    home.run("memory", "add", "Cache the fonts")
    home.run("memory", "add", "The office is closed", "--revalidate-after", "2001-01-01")
    call_contract(home, "postflight", task_id="early", loop_id="early")
    clock.set_ahead(100 * DAY)
    injected(home, "mend the build")  # the first prompt starts the daily round
    retiring = until(lambda: [e for e in home.json("memory", "review", "list") if e["kind"] == "retire"])
    clock.set_ahead(0)
    assert [each["memory_id"] for each in retiring] == ["k2"]
    assert home.json("memory", "show", "k1")["decay_factor"] == 1
    assert "early" in [each["task_id"] for each in home.json("memory", "turns")]


def test_a_rejected_lesson_does_not_keep_its_prompt_for_good():
    db = ScratchMemory()
    turn = MemoryTurn(loop="1", host="test", scope=GLOBAL, started=db.now, asked="ship it")
    turns.label(db, db.save(turn), "success")
    reviews.reject(db, *db.waiting())
    db.now += 91 * DAY
    upkeep.drop_turns(db, 90)
    assert (db.find(MemoryTurn), [each.turn for each in db.find(Memory)]) == ([], [None])


@pytest.mark.long
def test_the_end_of_a_long_private_key_in_test_output_is_not_stored(home):
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "zanzibar\n" * 700 + "-----END RSA PRIVATE KEY-----"
    call_contract(home, "postflight", task_id="a", loop_id="a", test_exit_code=1, test_stdout=key)
    assert "Output: [redacted]" in home.json("memory", "turns")[0]["basis"]
