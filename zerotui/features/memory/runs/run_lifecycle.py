"""This is what memory does around an agent's run: preflight before it, and postflight after."""

import json
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import trio

from zerotui.errors import ZerotuiError
from zerotui.features.memory.agent_os.documents import nothing_learned
from zerotui.features.memory.agent_os.requests import RunSignals
from zerotui.features.memory.learning import command_fixes, turns, verdict
from zerotui.features.memory.learning.tool_calls import MAX_CALLS, AgentToolCall, from_trace
from zerotui.features.memory.retrieval import prompt_block, recall
from zerotui.features.memory.retrieval.task_classifier import ClassifiedTask, classify
from zerotui.features.memory.schema import ContractSection, RunReport
from zerotui.features.memory.scope_lookup import ProjectPlace
from zerotui.features.memory.service import MemoryService
from zerotui.features.memory.storage.rows import GLOBAL, Memory, MemoryTurn
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.git import changed_files
from zerotui.platform.deadlines import deadline
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import ServerEnvironment
from zerotui.text.strings import abridge

_SECONDS = deadline("recall", 0.7)  # of preflight's budget. The rest is for its command to start and print
FINAL_STATUS = {"success": "completed", "partial": "partial", "failure": "failed"}
_NO_PREFLIGHT = "no preflight is known for this loop_id"
_MAX_OUTPUT = 300
_READ_OUTPUT = 20_000  # more than the longest private key, which is known by its first line
_REMEDIES = {
    "test_exit_code": "Read the first failing test, mend its cause, and run the tests again.",
    "build_exit_code": "Mend the first error of the build, and build again.",
    "session_error": "Look at the host's error, and run the task again.",
    "user_interrupted": "Ask what should be done differently.",
}


@dataclass(frozen=True)
class AgentRun:
    """This is what an agent says of a run as it begins."""

    caller: Caller  # in the run's folder
    source: str  # the agent or script that makes it
    asked: str
    session: str = ""
    task: str = ""
    recalls: bool = True
    is_reported: bool = False  # through Agent OS's contract, and not just seen by a hook
    loop: str = field(default_factory=turns.new_loop)
    tried: deque[AgentToolCall] = field(default_factory=lambda: deque(maxlen=MAX_CALLS))  # as hooks tell


@dataclass
class Briefing:
    """A briefing is what preflight has recalled for a run."""

    task: ClassifiedTask
    recalled: list[recall.RankedMemory]
    memories: list[ContractSection]
    injection: prompt_block.Injection
    warnings: list[str]
    turn: str | None = None  # once it is recorded


def _notes_for(
    db: Transaction, task: ClassifiedTask, place: ProjectPlace, chat: str | None, has_vault: bool
) -> list[recall.RankedNote]:
    """Return the notes for a prompt. Only a chat with the assistant is told of its other conversations."""
    rules = db.policies["injection"]
    found = recall.notes(db, task, "section", place.scopes, rules["section_max_items"])
    if chat is not None:
        most = rules["conversation_max_items"]
        summaries = recall.notes(db, task, "conversation", [place.project], most + 1)
        found += [each for each in summaries if each.note.source != chat][:most]
    external = db.policies["external"]
    if has_vault and external["enabled"]:
        pointers = recall.notes(db, task, "external", [GLOBAL], external["max_items"])
        found += [each for each in pointers if len(each.words) >= external["min_tag_overlap"]]
    return [each for each in found if each.score >= rules["note_min_score"]]


def _new_turn(db: Transaction, run: AgentRun, place: ProjectPlace) -> MemoryTurn:
    turn = MemoryTurn(loop=run.loop, scope=place.project, started=db.now, host=db.clean(run.source, 200))
    turn.task = db.clean(run.task, 200)
    turn.session = db.clean(run.session, 200)
    turn.asked = db.clean(run.asked, turns.MAX_TEXT)
    return turn


@dataclass(eq=False)
class RunLifecycle:
    """The lifecycle of runs recalls lessons before each one, and records and judges it after."""

    memories: MemoryService
    _environment: ServerEnvironment  # git never runs in an agent's, which could make it do anything
    _baselines: dict[str, trio.Event] = field(default_factory=dict)  # that are being taken

    async def before(
        self, run: AgentRun, *, records: bool = True, with_conversations: bool = False, asks_git: bool = True
    ) -> Briefing:
        """Recall lessons for the run, and record that it has begun.

        This raises if it cannot recall in time. If it can recall and not record, that is only a warning.
        """
        memories = self.memories
        deadline = trio.current_time() + _SECONDS
        chat = run.session if with_conversations else None

        async def look() -> tuple[ProjectPlace, Briefing]:
            place = await memories.place(run.caller.folder, run.session)
            return place, await memories.use(lambda db: self._brief(db, run, place, chat), run.caller)

        def record(db: Transaction) -> str:
            turn = _new_turn(db, run, place)
            turn.category = briefing.task.category
            turns.note_recalls(db, db.save(turn), briefing.injection.memory_ids)
            return turn.id

        place, briefing = await memories.finish_by(deadline, look)
        if not records:
            return briefing
        try:
            briefing.turn = await memories.finish_by(deadline, partial(memories.use, record, run.caller))
        except ZerotuiError as error:
            briefing.warnings.append(f"the run is not recorded: {error}")
            return briefing
        if place.is_repository and asks_git:
            taken = memories.in_background("git", partial(self._take_baseline, run.loop, place.root))
            self._baselines[run.loop] = taken
            with trio.move_on_at(deadline if run.is_reported else 0):
                await taken.wait()
        memories.start_upkeep()
        return briefing

    def _brief(self, db: Transaction, run: AgentRun, place: ProjectPlace, chat: str | None) -> Briefing:
        task = classify(db.clean(abridge(run.asked, 6000), 7000), db.policies)
        if not run.recalls:
            return Briefing(task, [], [], prompt_block.Injection(), [])
        recalled = recall.relevant(db, task, place.scopes)
        has_vault = bool(self.memories.vault)
        notes = _notes_for(db, task, place, chat, has_vault)
        listed = [{**prompt_block.as_data(db, each.memory), "final_score": each.score} for each in recalled]
        problems = self.memories.policies.problems + (self.memories.vault_problems[:1] if has_vault else [])
        return Briefing(task, recalled, listed, prompt_block.render(db, recalled, notes), problems)

    async def _take_baseline(self, loop: str, root: str) -> None:
        try:
            if found := await changed_files.snapshot(root, self._environment):
                statement = "UPDATE turns SET baseline = ? WHERE loop = ? AND ended IS NULL"
                await self.memories.use(lambda db: db.query(statement, json.dumps(found), loop))
        finally:
            del self._baselines[loop]

    async def after(self, run: AgentRun, signals: RunSignals, *, asks_git: bool = True) -> RunReport:
        """Judge the run and learn from it. A second report of one run changes nothing."""
        memories = self.memories
        if run.loop in self._baselines:
            await self._baselines[run.loop].wait()
        place = await memories.place(run.caller.folder)
        turn = await memories.use(lambda db: db.first(MemoryTurn, "loop = ?", run.loop))
        evidence: changed_files.GitEvidence = {}
        if asks_git and not (turn and turn.report):
            before = json.loads(turn.baseline) if turn and turn.baseline else None
            if before or place.is_repository:
                evidence = await changed_files.since(before, place.root, self._environment)

        def conclude(db: Transaction) -> RunReport:
            found = db.first(MemoryTurn, "loop = ?", run.loop)
            if found and found.report:
                report: RunReport = json.loads(found.report)
                return report | {"replayed": True}
            turn = found or db.save(_new_turn(db, run, place))
            # With no preflight, nothing was recalled.
            warnings = _credit_used(db, turn, signals.memories_used) if found else [_NO_PREFLIGHT]
            report = _conclude(db, turn, run, signals, evidence) | {"warnings": warnings}
            if run.is_reported:
                db.query("UPDATE turns SET report = ? WHERE number = ?", json.dumps(report), turn.number)
            return report

        return await memories.use(conclude, run.caller)


def _files_in(signals: RunSignals) -> list[str]:
    diff = signals.diff.get("files") if isinstance(signals.diff, dict) else signals.diff
    entries = [*(signals.files_changed or ()), *(diff if isinstance(diff, list) else ())]
    names = (
        e.get("file") or e.get("path") or e.get("filename") if isinstance(e, dict) else e for e in entries
    )
    return [name for name in names if isinstance(name, str) and name]


def _account(db: Transaction, signals: RunSignals) -> str:
    """Word the signals for a reviewer. None of this counts towards the verdict."""
    output = f"{signals.test_stdout}\n{signals.test_stderr}" if signals.test_exit_code else ""
    parts = {
        "Reason": signals.reason,
        "Error": "" if isinstance(signals.session_error, bool) else signals.session_error,
        "Tests": signals.test_command,
        "Build": signals.compile_command,
        "Output": db.clean(output[-_READ_OUTPUT:], 2 * _READ_OUTPUT)[-_MAX_OUTPUT:],
        "Calls": signals.tool_calls,
        "Trace": signals.tool_trace,
    }
    return " ".join(f"{name}: {db.clean(str(value), _MAX_OUTPUT)}" for name, value in parts.items() if value)


def _credit_used(db: Transaction, turn: MemoryTurn, names: Sequence[str]) -> list[str]:
    warnings = []
    for name in names[:50]:
        if (memory := db.by_id(Memory, name)) and memory.is_approved:
            turns.credit(db, turn, memory)
        else:
            warnings.append(f"memories_used: {db.clean(name, 40)} is no approved memory")
    return warnings


def _conclude(
    db: Transaction, turn: MemoryTurn, run: AgentRun, signals: RunSignals, git: changed_files.GitEvidence
) -> RunReport:
    changed = list(dict.fromkeys([*git.get("files_changed", ()), *_files_in(signals)]))
    judged = verdict.judge(signals, changed, db.policies["outcome"])
    for name in signals.memory_retrieved[:50] if isinstance(signals.memory_retrieved, list) else ():
        if memory := db.by_id(Memory, name):
            db.query("INSERT OR IGNORE INTO recalls VALUES (?, ?)", turn.number, memory.number)
    if turn.ended:  # a person has labelled it meanwhile, and their word stands
        learning = nothing_learned()
    else:
        turn.summary = db.clean(signals.response_summary, turns.MAX_TEXT)
        turn.basis = f"{turn.basis} {_account(db, signals)}".strip()
        turn.category = db.clean(signals.skill_used, 200) or turn.category
        learning = turns.end(db, turn, judged, changed, is_reported=run.is_reported)
    if proposed := command_fixes.propose(db, turn, [*run.tried, *from_trace(signals.tool_trace)]):
        learning["candidates_recorded"] += proposed
        learning["hypotheses_pending_review"] += proposed
        learning["needs_review"] = True
    return {
        "final_status": FINAL_STATUS[turn.outcome],
        "evidence": {
            **git,
            "files_changed": turns.clean_paths(db, changed),
            "preexisting_files": turns.clean_paths(db, git.get("preexisting_files", [])),
            "test_passed": None if signals.test_exit_code is None else signals.test_exit_code == 0,
        },
        "recovery": {
            "failures_detected": len(judged.failures),
            "final_status": FINAL_STATUS[turn.outcome],
            "plan": {"steps": [_REMEDIES[name] for name in judged.failures]} if judged.failures else None,
        },
        "learning": learning,
        "warnings": [],
    }
