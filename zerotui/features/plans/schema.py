"""These types describe the results and events of the plan verbs."""

from typing import ClassVar, Literal, NotRequired, TypedDict

from zerotui.protocol.calls import Call
from zerotui.protocol.events import LiveEvent, UiEvent

PlanKind = Literal["photos", "changes", "undo", "resume"]
StepKind = Literal["mkdir", "move", "write", "edit", "run", "rmdir", "delete"]  # the last two only ever undo
StepOutcome = Literal["intended", "applied", "not_applied", "unknown", "failed"]  # only a command fails
PlanState = Literal["ready", "running", "succeeded", "failed", "cancelled", "interrupted"]
FileKind = Literal["nothing", "file", "folder", "other"]


class PlanSummary(TypedDict):
    """A summary says what a plan is and how far it has got, without its steps."""

    id: str
    digest: str
    state: PlanState | Literal["expired"]
    reason: str
    kind: PlanKind
    title: str
    root: str
    author: str | None
    proposer: str
    created: float
    expires: float
    total: int
    of: str | None  # the plan that it undoes or resumes
    approved: float | None
    finished: float | None
    done: int
    in_effect: int | None
    followed_by: str | None
    ran: NotRequired[bool]  # whether this very call ran it


class ReceiptRow(TypedDict):
    """A receipt row says what became of a step."""

    outcome: StepOutcome
    time: float
    detail: str


class StepRow(TypedDict):
    """A step row is one step of a plan, as a person is shown it. Steps count from 1."""

    step: int
    kind: StepKind
    path: str | None
    source: str | None
    command: str | None
    note: str | None
    needs: list[int]
    irreversible: bool
    before: str | None
    after: str | None
    diff: list[str] | None
    receipt: ReceiptRow | None
    in_effect: bool | None


class PlanDetails(PlanSummary):
    """A plan's details are its summary, its steps, and notes on what it leaves alone."""

    actions: list[StepRow]
    notes: list[str]


class FileRow(TypedDict):
    """A file row gives a file's version, the steps that it allows, and the plan that last changed it."""

    path: str
    kind: FileKind
    identity: int | None
    size: int | None
    version: str | None
    operations: list[str]
    plan: str | None


class FileListing(TypedDict):
    """A file listing is what `plan view` found."""

    root: str
    resources: list[FileRow]
    more: int  # how many were left out


class Conflicts(TypedDict):
    """Conflicts are what stands in the way of an undo or a resumption."""

    conflicts: list[str]
    has_rest: bool  # whether skipping those leaves steps to take


class PlanChanged(UiEvent):
    """A plan was made, or its state has changed."""

    plan: str
    title: str
    state: str
    reason: str


class PlanProgress(LiveEvent):
    """The making or applying of a plan has got further."""

    from_hosts = True
    public: ClassVar[bool] = False
    plan: str  # empty while one is being made
    doing: str
    done: int
    total: int


PLAN_PHOTOS = Call[PlanDetails]("plan photos")
APPLY_PLAN = Call[PlanSummary]("plan apply")
UNDO_PLAN = Call[PlanDetails]("plan undo")
RESUME_PLAN = Call[PlanDetails]("plan resume")
FIND_CONFLICTS = Call[Conflicts]("plan-conflicts")
LIST_PLANS = Call[list[PlanSummary]]("plan ls")
SHOW_PLAN = Call[PlanDetails]("plan show")
CANCEL_PLAN = Call[PlanSummary]("plan cancel")
