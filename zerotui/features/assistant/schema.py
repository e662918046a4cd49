"""These types describe what the assistant's verbs return, and the events of its turns."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, NotRequired, TypedDict, final

from zerotui.protocol.calls import Call
from zerotui.protocol.events import StateEvent

Phase = Literal["idle", "thinking", "generating", "acting"]
EventKind = Literal[
    "activity", "delta", "answer", "note", "step", "diff", "output", "ask", "answered", "decided", "design"
]
FlagValues = dict[str, Any]  # the server's `Flags`, which a client only hands back with its next call
JsonSchema = dict[str, Any]  # a plugin or an MCP server may use any keyword


class AssistantPhase(StateEvent):
    """This event tells what AI mode is doing now."""

    public: ClassVar[bool] = False
    phase: Phase = "idle"
    detail: str = ""


class DecisionFields(TypedDict, total=False):
    """These fields hold the decision step's answer, in `assistant decide` and in a `decided` event."""

    question: str
    choice: str | None
    probabilities: Mapping[str, float] | None
    confidence: float | None


class EventDetails(DecisionFields, total=False):
    """These fields belong to only some kinds of a turn's events, which the comments name."""

    phase: Phase  # activity
    sender: str  # answer
    tool: str  # step, as are the next two
    ok: bool
    seconds: float
    id: str  # ask and answered
    risk: str  # ask, as are the next two
    warning: str
    always: str  # what an answer of "always" would cover


class TurnEvent(EventDetails):
    """A turn event is one item of the stream that tells how a turn is going."""

    event: EventKind
    text: str


class TextResult(TypedDict):
    """A text result holds words for the person."""

    text: str


class Answer(TextResult):
    """An answer is what a request returns even when no turn has run to its end."""

    ok: bool
    stopReason: str | None
    session: NotRequired[str | None]
    event: NotRequired[Literal["result"]]  # in the last line of --jsonl


class ModelUsed(TypedDict):
    """These fields name the model behind a result, if there is one."""

    provider: str | None
    model: str | None


class TurnResult(Answer, ModelUsed):
    """A turn result tells what a request came to, in the form of agent-one's JSON."""

    steps: int
    elapsedMs: int


class AiModeStatus(ModelUsed):
    """This status tells what AI mode is doing, and what it has spent today."""

    problem: str | None
    phase: Phase
    detail: str
    worker_pid: int | None
    requests_today: int
    usd_today: float


class BackgroundStatus(TypedDict):
    """This status tells what a workspace's background conversation is doing."""

    session: str
    root: str
    busy: bool
    doing: str | None
    asks: str | None  # the id of the approval that it waits for
    turns: int
    smart: bool
    yes: bool
    last: str | None  # why its latest turn stopped


class ConversationRow(TypedDict):
    """A conversation row describes one stored conversation."""

    id: str
    root: str
    title: str
    updated: float
    turns: int
    background: bool


class MessageRow(TextResult):
    """A message row is one message of a stored conversation."""

    role: str


class ToolRow(TypedDict):
    """A tool row describes one of the model's tools."""

    name: str
    arguments: list[str]
    risk: str
    about: str
    schema: JsonSchema


class ChatOpening(TypedDict):
    """A chat opening holds all that the prompt of `assistant chat` needs in order to start."""

    flags: FlagValues
    plain: bool
    model: str
    notices: list[str]
    recap: str
    commands: Sequence[Sequence[str]]  # the name, usage and help of each
    history: str | None  # the path of the file that Up recalls from


class CommandResult(TextResult):
    """A command result holds a slash command's text, and the flags that hold from now on."""

    flags: FlagValues


class CaseResult(TypedDict):
    """A case result tells how the coder did on one case of an evaluation."""

    name: str
    ok: bool
    flaws: list[str]
    tools: list[str]
    seconds: float


@final
class CasesReport(ModelUsed):
    """A cases report tells how the coder did on a suite of cases."""

    passed: int
    cases: list[CaseResult]


class RoutingResult(TypedDict):
    """A routing result tells which tool and pane a model chose for one ask."""

    ask: str
    language: str
    expected: str
    got: str
    ok: bool
    family: str | None
    seconds: float


class RoutingScore(TypedDict):
    """A routing score sums up the asks in one language."""

    right: int
    asks: int
    median_seconds: float


@final
class RoutingReport(ModelUsed):
    """A routing report tells how well a model chose tools and panes."""

    scores: dict[str, RoutingScore]
    cases: list[RoutingResult]


# What cancelling and closing each return.
Cancelled = dict[Literal["cancelled"], bool]
Closed = dict[Literal["kept"], bool]

AI_MODE_SAY = Call[None]("bot-say")
AI_MODE_CANCEL = Call[Cancelled]("assistant cancel")
AI_MODE_RESET = Call[None]("assistant reset")
AI_MODE_STATUS = Call[AiModeStatus]("assistant status")
LIST_CONVERSATIONS = Call[list[ConversationRow]]("assistant session ls")
CHAT_OPEN = Call[ChatOpening]("assistant chat")
CHAT_TURN = Call[TurnResult]("assistant-turn")  # it streams `TurnEvent`s
CHAT_ANSWER = Call[None]("assistant-answer")
CHAT_COMMAND = Call[CommandResult]("assistant-command")
CHAT_CLOSE = Call[Closed]("assistant-close")
