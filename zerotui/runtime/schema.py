"""These are the runtime's events that a UI receives. They are apart, since a UI does not load trio."""

from zerotui.protocol.events import LocalUiEvent, UiEvent


class ApprovalRequested(UiEvent):
    """This event is a request that now waits for a person's yes or no."""

    id: str
    topic: str  # what an answer applies to. Each topic is asked about once
    pane: str | None
    name: str
    question: str
    since: float
    is_in_pane: bool = False  # its pane shows the question too
    workspace: str = ""  # the name of the one that it comes from


class FaultFound(UiEvent):
    """This event tells of a new fault."""

    message: str


class TaskFailed(LocalUiEvent):
    """This event tells that a supervised task has raised an error."""

    task: str
    error: str
