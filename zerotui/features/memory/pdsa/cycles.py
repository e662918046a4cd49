"""These are the steps of a PDSA cycle: Plan, Do, Study, Act.

A project has one open cycle, whose steps can come in that order only.
"""

from collections.abc import Sequence

from zerotui.errors import RefusedError, UsageError
from zerotui.features.memory.learning import lessons, safeguard_bypasses
from zerotui.features.memory.pdsa import expectations
from zerotui.features.memory.retrieval import recall, task_classifier
from zerotui.features.memory.schema import CycleData, CycleStep
from zerotui.features.memory.scope_lookup import ProjectPlace
from zerotui.features.memory.storage.rows import Cycle, CyclePhase, Memory, iso_time
from zerotui.features.memory.storage.transaction import Transaction

MAX_EXPECTED, MAX_LESSONS = 20, 5
_NEXT: dict[str, tuple[CycleStep, ...]] = {"plan": ("do",), "do": ("study", "do"), "study": ("act",)}
_NEWEST = "scope = ? ORDER BY number DESC"


def phases_of(db: Transaction, cycle: Cycle) -> list[CyclePhase]:
    return db.find(CyclePhase, "cycle = ? ORDER BY number", cycle.number)


def _allowed(db: Transaction, cycle: Cycle | None) -> tuple[CycleStep, ...]:
    return ("plan",) if cycle is None or cycle.closed else _NEXT[phases_of(db, cycle)[-1].step]


def _latest_before(db: Transaction, scope: str, step: CycleStep) -> Cycle | None:
    """Return the latest cycle, or refuse if it is not the time for the step."""
    cycle = db.first(Cycle, _NEWEST, scope)
    if step not in (allowed := _allowed(db, cycle)):
        state = f"{cycle.id} is open" if cycle and not cycle.closed else "no cycle is open"
        command = f"zerotui pdsa {allowed[0]}"
        raise RefusedError(f"It is not the time for {step}: {state}. The next step is `{command}`.")
    return cycle


def _open_cycle(db: Transaction, scope: str, step: CycleStep) -> Cycle:
    cycle = _latest_before(db, scope, step)
    assert cycle
    return cycle


def _record(db: Transaction, cycle: Cycle, step: CycleStep, note: str, source: str) -> Cycle:
    if not note:
        raise UsageError(f"Say what you {'will try' if step == 'plan' else 'did'}.")
    db.save(CyclePhase(cycle=db.save(cycle).number, step=step, note=note, source=source, time=db.now))
    return cycle


def plan(db: Transaction, place: ProjectPlace, source: str, goal: str, expected: Sequence[str]) -> Cycle:
    before = _latest_before(db, place.project, "plan")
    if not 0 < len(expected) <= MAX_EXPECTED:
        raise UsageError(f"A plan needs 1 to {MAX_EXPECTED} expectations, as in: --expect 'p95 < 200 ms'.")
    texts = (db.clean_whole(each, lessons.MAX_LINE, "An expectation") for each in expected)
    lines = (str(expectations.parse(text)) for text in texts)
    goal = db.clean_whole(goal, lessons.MAX_BODY, "A plan")
    known = recall.relevant(db, task_classifier.classify(goal, db.policies), place.scopes)
    built_on = " ".join(each.memory.id for each in known)
    cycle = Cycle(scope=place.project, expected="\n".join(lines), built_on=built_on)
    cycle.follows = before.number if before and before.verdict in ("unmet", "partial") else None
    return _record(db, cycle, "plan", goal, source)


def do(db: Transaction, place: ProjectPlace, source: str, note: str) -> Cycle:
    cycle = _open_cycle(db, place.project, "do")
    return _record(db, cycle, "do", db.clean_whole(note, lessons.MAX_BODY, "A note"), source)


def study(db: Transaction, place: ProjectPlace, source: str, measured: Sequence[str]) -> Cycle:
    cycle = _open_cycle(db, place.project, "study")
    expected = list(map(expectations.parse, cycle.expected.split("\n")))
    values = [db.clean_whole(each, lessons.MAX_LINE, "A value") for each in measured]
    cycle.verdict, account = expectations.judge(expected, expectations.actuals_from(values, expected))
    return _record(db, cycle, "study", account, source)


def act(db: Transaction, place: ProjectPlace, source: str, learned: Sequence[str]) -> Cycle:
    """Close the cycle and propose its lessons.

    Even a person's lessons go to review here, since Act draws them from one trial.
    """
    cycle = _open_cycle(db, place.project, "act")
    results: list[str] = []
    if len(learned) > MAX_LESSONS:
        raise UsageError(f"A cycle can teach {MAX_LESSONS} lessons. Put quotes round each.")
    goal, *_, done, account = (phase.note for phase in phases_of(db, cycle))
    result = "; ".join(account.split("\n"))[:700]
    draft = f"Plan: {goal[:500].rstrip('.')}. Tried: {done[:700].rstrip('.')}. Result: {result}."
    kind = "procedural"
    if not learned and safeguard_bypasses.mentions_bypass(done):
        results.append("No lesson is drafted, since what was tried gets round a safeguard.")
    elif not learned:
        learned = [" ".join(draft.split())]
        kind = "episodic" if cycle.verdict == "met" else "failure"
    blank = Memory(scope=cycle.scope, source=source, cycle=cycle.number, type=kind)
    for text in learned:
        memory = lessons.revised(db, blank, {"body": text})
        entered = lessons.propose(db, memory, f"{cycle.id} was {cycle.verdict}: {result}")
        review = f", for review as {entered.review.id}" if entered.review else ""
        results.append(f"{entered.memory.id} {entered.result}{review}")
    cycle.closed = db.now
    return _record(db, cycle, "act", "\n".join(results), source)


def drop(db: Transaction, place: ProjectPlace, source: str) -> Cycle:
    if (cycle := db.first(Cycle, _NEWEST, place.project)) is None or cycle.closed:
        raise RefusedError("No cycle is open here.")
    cycle.closed = db.now
    cycle.verdict = cycle.verdict or "dropped"
    return db.save(cycle)


def as_data(db: Transaction, cycle: Cycle) -> CycleData:
    phases = phases_of(db, cycle)
    known = filter(None, (db.by_id(Memory, name) for name in cycle.built_on.split()))
    statuses = db.policies["retrieval"]["recall_statuses"]
    return {
        "id": cycle.id,
        "title": phases[0].note,
        "status": "closed" if cycle.closed else "open",
        "next": _allowed(db, cycle)[0],
        "expected": cycle.expected.split("\n"),
        "verdict": cycle.verdict or None,
        "reinforces": Cycle.id_of(cycle.follows),
        "built_on": [{"id": memory.id, "body": memory.body} for memory in known if memory.status in statuses],
        "closed_at": iso_time(cycle.closed),
        "phases": [{"step": p.step, "note": p.note, "by": p.source, "at": iso_time(p.time)} for p in phases],
    }


def newest(db: Transaction, scope: str, most: int) -> list[CycleData]:
    return [as_data(db, cycle) for cycle in db.find(Cycle, f"{_NEWEST} LIMIT ?", scope, most)]
