"""The loop around a host's run: preflight before it, and postflight after."""

import json
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import trio

from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.text import abridge
from zerotui.memory import block, calls, checkout, detours, recall, routing, turns, verdict
from zerotui.memory.bank import Bank
from zerotui.memory.block import Injection
from zerotui.memory.documents import Document
from zerotui.memory.places import Place
from zerotui.memory.policies import RECALLABLE
from zerotui.memory.recall import Found, Recalled
from zerotui.memory.requests import Signals
from zerotui.memory.rows import GLOBAL, Memory, Turn
from zerotui.memory.service import Memories

_SECONDS = 0.7  # of preflight's budget. The rest is for its command to start and print
_FINAL = {"success": "completed", "partial": "partial", "failure": "failed"}
_MAX_OUTPUT = 300
_READ_OUTPUT = 20_000  # more than the longest private key, which is known by its first line
_REMEDIES = {
    "test_exit_code": "Read the first failing test, mend its cause, and run the tests again.",
    "build_exit_code": "Mend the first error of the build, and build again.",
    "session_error": "Look at the host's error, and run the task again.",
    "user_interrupted": "Ask what should be done differently.",
}


@dataclass(frozen=True)
class Run:
    """What a host says of a run as it begins."""

    caller: Caller  # in the run's folder
    host: str
    asked: str
    session: str = ""
    task: str = ""
    loop: str = field(default_factory=turns.new_loop)
    tried: deque[calls.Call] = field(default_factory=lambda: deque(maxlen=calls.MAX_CALLS))  # as hooks tell


@dataclass
class Briefing:
    task: routing.Task
    recalled: list[Recalled]
    memories: list[dict[str, Any]]
    injection: Injection
    warnings: list[str]
    turn: str | None = None  # once it is recorded


def notes_for(
    bank: Bank, task: routing.Task, place: Place, conversation: str | None, *, has_vault: bool
) -> list[Found]:
    """Only the assistant's conversations are told of its others."""
    rules, external = bank.policies["injection"], bank.policies["external"]
    found = recall.notes(bank, task, "section", place.scopes, rules["section_max_items"])
    if conversation is not None:
        summaries = recall.notes(
            bank, task, "conversation", [place.project], rules["conversation_max_items"] + 1
        )
        found += [each for each in summaries if each.note.source != conversation][
            : rules["conversation_max_items"]
        ]
    if has_vault and external["enabled"]:
        pointers = recall.notes(bank, task, "external", [GLOBAL], external["max_items"])
        found += [each for each in pointers if len(each.words) >= external["min_tag_overlap"]]
    return [each for each in found if each.score >= rules["note_min_score"]]


def _open(bank: Bank, run: Run, place: Place) -> Turn:
    host, task, session = (bank.clean(name, 200) for name in (run.host, run.task, run.session))
    asked = bank.clean(run.asked, turns.MAX_TEXT)
    return Turn(
        loop=run.loop,
        scope=place.project,
        asked=asked,
        started=bank.now,
        host=host,
        task=task,
        session=session,
    )


class Flights:
    def __init__(self, memories: Memories, environment: Mapping[str, str]) -> None:
        self.memories = memories
        self._environment = environment  # git never runs in an agent's, which could make it do anything
        self._baselines: dict[str, trio.Event] = {}  # that are being taken

    async def before(
        self,
        run: Run,
        *,
        recalls: bool = True,
        records: bool = True,
        with_conversations: bool = False,
        asks_git: bool = True,
        awaits_git: bool = False,
    ) -> Briefing:
        """Raises if it cannot recall in time. If it can recall and not record, that is only a warning."""
        memories, deadline = self.memories, trio.current_time() + _SECONDS

        async def look() -> tuple[Place, Briefing]:
            place = await memories.place(run.caller.folder, run.session)
            return place, await memories.use(
                partial(
                    self._brief, run=run, place=place, recalls=recalls, with_conversations=with_conversations
                ),
                run.caller,
            )

        def record(bank: Bank) -> str:
            turn = _open(bank, run, place)
            turn.category = briefing.task.category
            turns.note_recalls(
                bank, bank.save(turn), [int(name[1:]) for name in briefing.injection.memory_ids]
            )
            return turn.id

        place, briefing = await memories.by(deadline, look)
        if not records:
            return briefing
        try:
            briefing.turn = await memories.by(deadline, partial(memories.use, record, run.caller))
        except ZerotuiError as error:
            briefing.warnings.append(f"the run is not recorded: {error}")
            return briefing
        if place.is_repository and asks_git:
            self._baselines[run.loop] = taken = memories.behind(
                "git", partial(self._take_baseline, run.loop, place.root)
            )
            with trio.move_on_at(deadline if awaits_git else 0):
                await taken.wait()
        memories.keep_up()
        return briefing

    def _brief(self, bank: Bank, run: Run, place: Place, recalls: bool, with_conversations: bool) -> Briefing:
        task = routing.classify(bank.clean(abridge(run.asked, 6000), 7000), bank.policies)
        if not recalls:
            return Briefing(task, [], [], Injection(), [])
        recalled = recall.relevant(bank, task, place.scopes)
        notes = notes_for(
            bank,
            task,
            place,
            run.session if with_conversations else None,
            has_vault=bool(self.memories.vault),
        )
        listed = [block.as_data(bank, each.memory) | {"final_score": each.score} for each in recalled]
        problems = [
            *self.memories.policies.problems,
            *self.memories.vault_problems[:1] * bool(self.memories.vault),
        ]
        return Briefing(task, recalled, listed, block.render(bank, recalled, notes), problems)

    async def _take_baseline(self, loop: str, root: str) -> None:
        try:
            if found := await checkout.snapshot(root, self._environment):
                statement = "UPDATE turns SET baseline = ? WHERE loop = ? AND ended IS NULL"
                await self.memories.use(lambda bank: bank.query(statement, json.dumps(found), loop))
        finally:
            del self._baselines[loop]

    async def _evidence(self, turn: Turn | None, place: Place) -> Document:
        before: checkout.Snapshot | None = json.loads(turn.baseline) if turn and turn.baseline else None
        root = before["root"] if before else place.root if place.is_repository else None
        if not (root and (after := await checkout.snapshot(root, self._environment))):
            return {}
        return {
            "repo_resolved": True,
            "files_changed": await checkout.changed_between(before, after, self._environment)
            if before
            else [],
            "preexisting_files": list((before or after)["dirty"]),
            "before_source": "preflight" if before else "recaptured at postflight",
        }

    async def after(
        self, run: Run, signals: Signals, *, is_reported: bool = False, asks_git: bool = True
    ) -> Document:
        """The parts of postflight's answer that it knows. A second report of one run changes nothing."""
        memories = self.memories
        if run.loop in self._baselines:
            await self._baselines[run.loop].wait()
        place = await memories.place(run.caller.folder)
        turn = await memories.use(lambda bank: bank.first(Turn, "loop = ?", run.loop))
        evidence = await self._evidence(turn, place) if asks_git and not (turn and turn.report) else {}

        def conclude(bank: Bank) -> Document:
            found = bank.first(Turn, "loop = ?", run.loop)
            if found and found.report:
                return dict(json.loads(found.report)) | {"replayed": True}
            turn = found or bank.save(_open(bank, run, place))
            own = (
                signals if found else signals.model_copy(update={"memories_used": []})
            )  # nothing was recalled
            report = _conclude(
                bank, turn, own, evidence, [*run.tried, *calls.from_trace(own.tool_trace)], is_reported
            )
            report["warnings"] += ["no preflight is known for this loop_id"] * (not found)
            if is_reported:
                bank.query("UPDATE turns SET report = ? WHERE number = ?", json.dumps(report), turn.number)
            return report

        return await memories.use(conclude, run.caller)


def _files_in(signals: Signals) -> list[str]:
    diff = signals.diff.get("files") if isinstance(signals.diff, dict) else signals.diff
    entries = [*(signals.files_changed or ()), *(diff if isinstance(diff, list) else ())]
    names = (
        e.get("file") or e.get("path") or e.get("filename") if isinstance(e, dict) else e for e in entries
    )
    return [name for name in names if isinstance(name, str) and name]


def _account(bank: Bank, signals: Signals) -> str:
    """For a reviewer. None of it counts towards the verdict."""
    output = f"{signals.test_stdout}\n{signals.test_stderr}" if signals.test_exit_code else ""
    parts = {
        "Reason": signals.reason,
        "Error": "" if isinstance(signals.session_error, bool) else signals.session_error,
        "Tests": signals.test_command,
        "Build": signals.compile_command,
        "Output": bank.clean(output[-_READ_OUTPUT:], 2 * _READ_OUTPUT)[-_MAX_OUTPUT:],
        "Calls": signals.tool_calls,
        "Trace": signals.tool_trace,
    }
    return " ".join(
        f"{name}: {bank.clean(str(value), _MAX_OUTPUT)}" for name, value in parts.items() if value
    )


def _attribute(bank: Bank, turn: Turn, names: Sequence[str]) -> list[str]:
    warnings = []
    for name in names[:50]:
        if (memory := bank.named(Memory, name)) and memory.status in RECALLABLE:
            turns.credit(bank, turn, memory)
        else:
            warnings.append(f"memories_used: {bank.clean(name, 40)} is no approved memory")
    return warnings


def _conclude(
    bank: Bank,
    turn: Turn,
    signals: Signals,
    evidence: Document,
    tried: Sequence[calls.Call],
    is_reported: bool,
) -> Document:
    given = {name: value for name, value in vars(signals).items() if value is not None}
    if signals.compile_exit_code is not None:  # another name for it. If they differ, the failure counts
        given["build_exit_code"] = signals.build_exit_code or signals.compile_exit_code
    changed = list(dict.fromkeys([*evidence.get("files_changed", ()), *_files_in(signals)]))
    judged, warnings = (
        verdict.judge(given, changed, bank.policies["outcome"]),
        _attribute(bank, turn, signals.memories_used),
    )
    for name in signals.memory_retrieved[:50] if isinstance(signals.memory_retrieved, list) else ():
        if memory := bank.named(Memory, name):
            bank.query("INSERT OR IGNORE INTO recalls VALUES (?, ?)", turn.number, memory.number)
    if turn.ended:  # a person has labelled it meanwhile, and their word stands
        learning = turns.Learning()
    else:
        turn.summary = bank.clean(signals.response_summary, turns.MAX_TEXT)
        turn.basis = f"{turn.basis} {_account(bank, signals)}".strip()
        turn.category = bank.clean(signals.skill_used, 200) or turn.category
        learning = turns.end(bank, turn, judged, changed, is_reported=is_reported)
    if proposed := detours.propose(bank, turn, tried):
        learning.candidates_recorded += proposed
        learning.hypotheses_pending_review += proposed
        learning.needs_review = True
    lists = {"files_changed": changed, "preexisting_files": evidence.get("preexisting_files", [])}
    return {
        "final_status": _FINAL[turn.outcome],
        "evidence": evidence
        | {
            name: [bank.clean(path, 500) for path in paths[: turns.MAX_PATHS]]
            for name, paths in lists.items()
        }
        | {"test_passed": None if signals.test_exit_code is None else signals.test_exit_code == 0},
        "recovery": {
            "failures_detected": len(judged.failures),
            "final_status": _FINAL[turn.outcome],
            "plan": {"steps": [_REMEDIES[name] for name in judged.failures]} if judged.failures else None,
        },
        "learning": asdict(learning),
        "warnings": warnings,
    }
