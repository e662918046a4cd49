"""These operations are what the server can ask of a plan worker."""

from typing import Generic, Literal, NotRequired, TypedDict, TypeVar, final

from zerotui.features.plans.schema import Conflicts, FileListing, PlanDetails, PlanSummary
from zerotui.runtime.worker_operations import Operation

A = TypeVar("A")
R = TypeVar("R")
FollowUpKind = Literal["undo", "resume"]


class PlanJob(TypedDict, Generic[A]):
    """A job is an operation's own arguments, with what every operation needs."""

    database: str
    author: str | None  # the agent that asks, which sees only its own plans
    proposer: str  # that agent's pane and workspace
    expiry_seconds: float
    keep_days: float
    quota_mb: float
    steady_time: float  # the server's `expiry_clock.now()`, past which keep_days are not counted
    arguments: A


@final
class Tick(TypedDict):
    """A tick says how far a long job has got."""

    doing: str
    done: int
    total: int


@final
class Interruption(TypedDict):
    """An interruption names a plan whose process was found to have died."""

    interrupted: PlanSummary


class InFolder(TypedDict):
    """These arguments name the folder that a job stays inside."""

    root: str


class PhotosArguments(InFolder):
    """These arguments ask for a plan that files photos by month."""

    zone: str | None
    deduplicate: bool


class CreateArguments(InFolder):
    """These arguments hold the text and name of a file of steps."""

    text: str
    name: str


class ChangeArguments(InFolder):
    """These arguments ask for a plan of one step, spelt as in a file of steps."""

    step: dict[str, str]
    title: str
    conversation: NotRequired[str]


class CopyArguments(InFolder):
    """These arguments ask for a plan in which a desktop editor saves an edited copy."""

    step: dict[str, str]
    editor: list[str]


class ViewArguments(InFolder):
    """These arguments name a file or folder to list."""

    path: str


class OnePlan(TypedDict):
    """These arguments name a plan by its id, as a person typed it."""

    plan: str


class ApplyArguments(OnePlan):
    """These arguments approve a plan, and give the environment for its commands."""

    digest: str
    environment: dict[str, str]


class FollowUpArguments(OnePlan):
    """These arguments ask for a plan that undoes or resumes another."""

    only: list[tuple[str, str]]  # each path as it was given, and as resolved from the caller's folder
    skip_conflicts: bool


class ForgetArguments(TypedDict):
    """These arguments name a conversation whose plans are to be deleted, and further plans."""

    conversation: str
    plans: list[str]


PlanOperation = Operation[PlanJob[A], Tick | Interruption, R]

PHOTOS = PlanOperation[PhotosArguments, PlanDetails]("photos")
CREATE = PlanOperation[CreateArguments, PlanDetails]("create")
CHANGE = PlanOperation[ChangeArguments, PlanDetails]("change")
COPY = PlanOperation[CopyArguments, PlanDetails]("copy")
UNDO = PlanOperation[FollowUpArguments, PlanDetails]("undo")
RESUME = PlanOperation[FollowUpArguments, PlanDetails]("resume")
REHEARSE_UNDO = PlanOperation[FollowUpArguments, Conflicts]("rehearse undo")
REHEARSE_RESUME = PlanOperation[FollowUpArguments, Conflicts]("rehearse resume")
APPLY = PlanOperation[ApplyArguments, PlanSummary]("apply")
CANCEL = PlanOperation[OnePlan, PlanSummary]("cancel")
STATUS = PlanOperation[OnePlan, PlanSummary]("status")
SHOW = PlanOperation[OnePlan, PlanDetails]("show")
LIST = PlanOperation[None, list[PlanSummary]]("ls")
VIEW = PlanOperation[ViewArguments, FileListing]("view")
FORGET = PlanOperation[ForgetArguments, None]("forget")
UPKEEP = PlanOperation[None, None]("upkeep")
