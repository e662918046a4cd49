"""These are the results and calls of the model verbs."""

from typing import Literal, TypedDict

from zerotui.mux.schema import PaneRow
from zerotui.protocol.calls import Call

ModelStatus = Literal["available", "missing", "partial", "ready"]


class ModelRow(TypedDict):
    """A row describes a model that is stored here, or can be pulled."""

    name: str
    status: ModelStatus
    bytes: int | None
    download_bytes: int | None
    path: str | None
    source: str  # names this model and no other
    engine: str
    job: str
    in_use: bool
    about: str


class ModelSwitch(TypedDict):
    """A switch to a model changes some settings."""

    before: dict[str, str]  # the old values of those that change
    lack: str  # what must be installed before it can run


LIST_MODELS = Call[list[ModelRow]]("models-ls")
PULL_MODEL = Call[PaneRow]("models-pull")
USE_MODEL = Call[ModelSwitch]("models-use")
REMOVE_MODEL = Call[None]("models-rm")
