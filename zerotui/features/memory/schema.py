"""These are the results of memory's verbs, and its events. Most keys have Agent OS's names."""

from typing import Literal, NotRequired, TypedDict, final

from zerotui.protocol.calls import Call
from zerotui.protocol.events import UiEvent

MemoryStatus = Literal[
    "candidate", "active", "verified", "deprecated", "superseded", "invalidated", "archived"
]
RunOutcome = Literal["success", "partial", "failure"]
NoteKind = Literal["section", "conversation", "external"]
ReviewKind = Literal["create", "conflict", "reinforce", "weaken", "retire", "label"]
ReviewResult = Literal["approved", "rejected", "labelled", "stale"]
EntryResult = Literal["added", "proposed", "merged", "rejected before"]
CycleStep = Literal["plan", "do", "study", "act"]


class ReviewOpened(UiEvent):
    """A new review waits in the inbox."""

    id: str
    kind: ReviewKind
    source: str


class WordedResult(TypedDict):
    """A worded result has a sentence that tells a person what happened."""

    text: str


class MemoryData(TypedDict):
    """This is one memory, as the verbs give it."""

    id: str
    memory_id: str
    type: str
    evidence_level: str
    status: MemoryStatus
    scope: str
    title: str  # its own, or else the start of its body
    own_title: str
    body: str
    when_to_apply: str
    tags: list[str]
    category: str
    confidence: str
    is_hypothesis: bool
    decay_factor: float
    use_count: int
    version: int
    source: str
    turn: str | None
    cycle: str | None
    created_at: str | None
    last_used_at: str | None
    revalidate_after: str
    expired: bool


class MemoryDetail(MemoryData):
    """This is a memory with the results of the runs that credited it, and every decision about it."""

    observations: int
    successes: int
    quality: float
    history: list[dict[Literal["at", "question", "choice", "basis"], str | None]]


class RetiredMemory(MemoryData, WordedResult):
    """This is a memory that has just been retired."""


class LessonEntry(WordedResult):
    """An entry says what became of a lesson that was added or proposed."""

    id: str
    status: MemoryStatus
    result: EntryResult
    review: str | None


class NewLessonEntry(MemoryData, LessonEntry):
    """This is the entry of a lesson that was new, with the memory that it became."""


class Credit(WordedResult):
    """A credit names the memory, and either the run that it counts in or the review that doubts it."""

    id: str
    turn: NotRequired[str]
    review: NotRequired[str]


class SeedCounts(WordedResult):
    """These are the numbers of a seed file's lessons that went in, and that did not."""

    added: int
    skipped: int


@final
class MemoryMatch(MemoryData):
    """This is a memory that a search has found, with an account of its score."""

    score: float
    why: str


@final
class NoteMatch(TypedDict):
    """This is an excerpt of a note that a search has found. Its id is the note's source."""

    id: str
    type: NoteKind
    title: str
    body: str
    score: float
    why: str


SearchMatch = MemoryMatch | NoteMatch


class ReviewSubject(TypedDict):
    """A review's subject is what it asks. One about a run has no memory and no rival."""

    source: str
    title: str
    effect: str
    question: str
    memory: NotRequired[MemoryData]
    rival: NotRequired[MemoryData | None]


class ReviewData(ReviewSubject):
    """This is an open review."""

    id: str
    review_id: int
    kind: ReviewKind
    opened: float
    memory_id: str | None
    turn: str | None


class ReviewAnswer(WordedResult):
    """This says what came of answering a review."""

    review: str
    result: ReviewResult
    memory_id: str | None


class Learning(TypedDict):
    """This counts what one run has taught."""

    candidates_recorded: int
    hypotheses_pending_review: int
    promoted: int
    needs_review: bool


class LabelledTurn(Learning):
    """This is a run that a person has labelled, with what the label taught."""

    turn: str
    outcome: RunOutcome


class TurnData(TypedDict):
    """This is a recorded run. An agent is not shown the words of one."""

    id: str
    loop_id: str
    task_id: str
    session_id: str
    host: str  # the agent or script that made the run
    scope: str
    asked: NotRequired[str]
    category: str
    summary: NotRequired[str]
    outcome: RunOutcome
    quality: float
    confidence: float
    basis: NotRequired[str]
    started_at: str | None
    ended_at: str | None
    recalled: list[str]
    credited: list[str]
    files: list[str]


class PhaseData(TypedDict):
    """This is one step that a PDSA cycle has taken."""

    step: CycleStep
    note: str
    by: str
    at: str | None


class CycleData(TypedDict):
    """This is a PDSA cycle."""

    id: str
    title: str
    status: Literal["open", "closed"]
    next: CycleStep
    expected: list[str]
    verdict: str | None
    reinforces: str | None
    built_on: list[dict[Literal["id", "body"], str]]
    closed_at: str | None
    phases: list[PhaseData]


class IndexReport(TypedDict):
    """This says what indexing a folder's Markdown has changed."""

    files: int
    changed: list[str]
    removed: int
    problems: list[str]


class QueryResult(TypedDict):
    """This is the table that a Cypher query returns."""

    columns: list[str]
    rows: list[list[object]]
    truncated: bool


class GraphDrawing(TypedDict):
    """This is the newest part of the graph, and a line for each kind of node and edge."""

    nodes: list[dict[Literal["id", "kind", "label"], str]]
    edges: list[dict[Literal["kind", "start", "end"], str]]
    schema: list[str]


class MemoryCounts(TypedDict):
    """These are the numbers of stored memories."""

    total: int
    recallable: int
    by_status: dict[str, int]


class ReviewCounts(TypedDict):
    """These are the numbers of open reviews."""

    pending: int
    by_kind: dict[str, int]


class Census(TypedDict, total=False):
    """A census counts the database's rows. It is empty if they cannot be read."""

    schema: dict[Literal["expected", "installed"], int]
    memories: MemoryCounts
    reviews: ReviewCounts
    observations: dict[str, int]
    pending_postflight: dict[Literal["outstanding"], int]
    notes: dict[str, int]
    cycles: dict[str, int]


class MemoryHealth(Census):
    """This is what `memory doctor` finds."""

    ok: bool
    status: Literal["READY", "FAIL"]
    enabled: bool
    contract_version: str
    supported_versions: list[str]
    paths: dict[str, str]
    features: dict[Literal["graph"], bool]
    hosts: dict[str, str]  # how each agent CLI gets its lessons
    problems: list[str]


class DashboardOptions(TypedDict):
    """These tell the calling process how to serve the dashboard."""

    port: int | None
    open: bool


# Agent OS's contract. Its documents are passed on whole, and ``documents.py`` spells out each section's keys.
ContractSection = dict[str, object]


class ContractAnswer(TypedDict):
    """These keys are in every answer of the contract."""

    schema_version: str
    phase: str
    aos_status: Literal["ok", "degraded", "fallback"]
    task_id: str
    loop_id: str
    session_id: str


class RecallSection(TypedDict):
    """This is the part of a preflight's answer that has what was recalled."""

    retrieved: int
    memories: list[ContractSection]
    hypotheses: list[ContractSection]
    ranking: list[ContractSection]
    status: str
    injection: ContractSection


@final
class PreflightAnswer(ContractAnswer):
    """This is the answer to a preflight."""

    classification: ContractSection
    router: ContractSection
    memory: RecallSection
    skill: ContractSection
    warnings: list[str]
    artifacts: dict[Literal["turn"], str]


class RunReport(TypedDict):
    """A run's report is the part of a postflight's answer that is stored, for a replay."""

    final_status: str
    evidence: ContractSection
    recovery: ContractSection
    learning: Learning
    warnings: list[str]
    replayed: NotRequired[bool]


class PostflightAnswer(ContractAnswer, RunReport):
    """This is the answer to a postflight."""

    evidence_path: str
    aos_error: str


LIST_MEMORIES = Call[list[MemoryData]]("memory ls")
SHOW_MEMORY = Call[MemoryDetail]("memory show")
SEARCH_MEMORY = Call[list[SearchMatch]]("memory search")
ADD_MEMORY = Call[LessonEntry]("memory add")
EDIT_MEMORY = Call[MemoryData]("memory edit")
RETIRE_MEMORY = Call[RetiredMemory]("memory retire")
RESTORE_MEMORY = Call[MemoryData]("memory restore")
LIST_REVIEWS = Call[list[ReviewData]]("memory review list")
APPROVE_REVIEW = Call[ReviewAnswer]("memory review approve")
LIST_TURNS = Call[list[TurnData]]("memory turns")
LIST_CYCLES = Call[list[CycleData]]("pdsa status")
QUERY_GRAPH = Call[QueryResult]("memory cypher")
DRAW_GRAPH = Call[GraphDrawing]("memory-graph")
CHECK_MEMORY = Call[MemoryHealth]("memory doctor")
