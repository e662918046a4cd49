"""This operation is what the server can ask of the llama.cpp worker."""

from typing import Any, NotRequired, TypedDict

from zerotui.runtime.worker_operations import Operation


class LoadOptions(TypedDict):
    """Load options say which model to hold, and how to run it."""

    path: str
    context: int
    threads: int
    gpu: str


class LlamaRequest(TypedDict):
    """A request asks for a reply to some messages, or for the logits of some choices."""

    model: LoadOptions
    lane: str
    messages: list[dict[str, str]]  # each with a role and a content
    opening: str
    grammar: str | None
    weigh: list[str]  # the choices
    tools: list[dict[str, Any]]  # only for those who record requests: the worker goes by the grammar
    temperature: float
    max_tokens: int


class LlamaProgress(TypedDict, total=False):
    """Progress is either the text so far, or what the worker is doing before it has any."""

    text: str
    thinking: str


class LlamaReply(TypedDict):
    """A reply counts its tokens, and holds either a text or the logits of the choices."""

    input: int
    output: int
    cached: int
    text: NotRequired[str]
    is_cut: NotRequired[bool]
    logits: NotRequired[dict[str, list[float]]]


COMPLETE = Operation[LlamaRequest, LlamaProgress, LlamaReply | None]("complete")  # None if it does not fit
