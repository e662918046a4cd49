"""Plan, Do, Study, Act. A project has one open cycle, whose steps can come in that order only."""

from collections.abc import Sequence
from typing import Any

from zerotui.core.errors import RefusedError, UsageError
from zerotui.memory import expectations, lessons, recall, routing, safeguards
from zerotui.memory.bank import Bank
from zerotui.memory.block import moment
from zerotui.memory.places import Place
from zerotui.memory.rows import Cycle, Memory, Phase, Step

MAX_EXPECTED, MAX_LESSONS = 20, 5
_NEXT: dict[str, tuple[Step, ...]] = {"plan": ("do",), "do": ("study", "do"), "study": ("act",)}


def latest(bank: Bank, scope: str) -> Cycle | None:
    return bank.first(Cycle, "scope = ? ORDER BY number DESC", scope)


def phases_of(bank: Bank, cycle: Cycle) -> list[Phase]:
    return bank.find(Phase, "cycle = ? ORDER BY number", cycle.number)


def _allowed(bank: Bank, cycle: Cycle | None) -> tuple[Step, ...]:
    return ("plan",) if cycle is None or cycle.closed else _NEXT[phases_of(bank, cycle)[-1].step]


def _check_order(bank: Bank, cycle: Cycle | None, step: Step) -> None:
    if step not in (allowed := _allowed(bank, cycle)):
        state = f"{cycle.id} is open" if cycle and not cycle.closed else "no cycle is open"
        raise RefusedError(
            f"It is not the time for {step}: {state}. The next step is `zerotui pdsa {allowed[0]}`."
        )


def _at(bank: Bank, scope: str, step: Step) -> Cycle:
    _check_order(bank, cycle := latest(bank, scope), step)
    assert cycle
    return cycle


def _record(bank: Bank, cycle: Cycle, step: Step, note: str, source: str) -> Cycle:
    if not note:
        raise UsageError(f"Say what you {'will try' if step == 'plan' else 'did'}.")
    bank.save(Phase(cycle=bank.save(cycle).number, step=step, note=note, source=source, time=bank.now))
    return cycle


def plan(bank: Bank, place: Place, goal: str, expected: Sequence[str], source: str) -> Cycle:
    _check_order(bank, before := latest(bank, place.project), "plan")
    if not 0 < len(expected) <= MAX_EXPECTED:
        raise UsageError(f"A plan needs 1 to {MAX_EXPECTED} expectations, as in: --expect 'p95 < 200 ms'.")
    lines = (
        str(expectations.parse(bank.checked(each, lessons.MAX_LINE, "An expectation"))) for each in expected
    )
    goal = bank.checked(goal, lessons.MAX_BODY, "A plan")
    known = recall.relevant(bank, routing.classify(goal, bank.policies), place.scopes)
    cycle = Cycle(
        scope=place.project, expected="\n".join(lines), built_on=" ".join(each.memory.id for each in known)
    )
    cycle.follows = before.number if before and before.verdict in ("unmet", "partial") else None
    return _record(bank, cycle, "plan", goal, source)


def do(bank: Bank, scope: str, note: str, source: str) -> Cycle:
    return _record(bank, _at(bank, scope, "do"), "do", bank.checked(note, lessons.MAX_BODY, "A note"), source)


def study(bank: Bank, scope: str, measured: Sequence[str], source: str) -> Cycle:
    cycle = _at(bank, scope, "study")
    expected = list(map(expectations.parse, cycle.expected.split("\n")))
    actuals = expectations.actuals_from(
        [bank.checked(x, lessons.MAX_LINE, "A value") for x in measured], expected
    )
    cycle.verdict, account = expectations.judge(expected, actuals)
    return _record(bank, cycle, "study", account, source)


def act(bank: Bank, scope: str, learned: Sequence[str], source: str) -> Cycle:
    """Even a person's lessons go to the gate here, since Act draws them from one trial."""
    cycle = _at(bank, scope, "act")
    results: list[str] = []
    drafts: list[str] = []
    if len(learned) > MAX_LESSONS:
        raise UsageError(f"A cycle can teach {MAX_LESSONS} lessons. Put quotes round each.")
    goal, *_, done, account = (phase.note for phase in phases_of(bank, cycle))
    result = "; ".join(account.split("\n"))[:700]
    draft = f"Plan: {goal[:500].rstrip('.')}. Tried: {done[:700].rstrip('.')}. Result: {result}."
    if not learned and safeguards.mentions_bypass(done):
        results.append("No lesson is drafted, since what was tried gets round a safeguard.")
    elif not learned:
        drafts.append(" ".join(draft.split()))
    for text in learned or drafts:
        kind = "procedural" if learned else "episodic" if cycle.verdict == "met" else "failure"
        memory = Memory(body="", scope=scope, source=source, cycle=cycle.number, type=kind)
        entered = lessons.propose(
            bank, lessons.revised(bank, memory, {"body": text}), f"{cycle.id} was {cycle.verdict}: {result}"
        )
        results.append(
            f"{entered.memory.id} {entered.result}"
            + (f", for review as {entered.review.id}" if entered.review else "")
        )
    cycle.closed = bank.now
    return _record(bank, cycle, "act", "\n".join(results), source)


def drop(bank: Bank, scope: str) -> Cycle:
    if (cycle := latest(bank, scope)) is None or cycle.closed:
        raise RefusedError("No cycle is open here.")
    cycle.closed, cycle.verdict = bank.now, cycle.verdict or "dropped"
    return bank.save(cycle)


def as_data(bank: Bank, cycle: Cycle) -> dict[str, Any]:
    phases = phases_of(bank, cycle)
    known = filter(None, (bank.named(Memory, name) for name in cycle.built_on.split()))
    return {
        "id": cycle.id,
        "title": phases[0].note,
        "status": "closed" if cycle.closed else "open",
        "next": _allowed(bank, cycle)[0],
        "expected": cycle.expected.split("\n"),
        "verdict": cycle.verdict or None,
        "reinforces": Cycle.id_of(cycle.follows),
        "built_on": [
            {"id": m.id, "body": m.body}
            for m in known
            if m.status in bank.policies["retrieval"]["recall_statuses"]
        ],
        "closed_at": moment(cycle.closed),
        "phases": [{"step": p.step, "note": p.note, "by": p.source, "at": moment(p.time)} for p in phases],
    }
