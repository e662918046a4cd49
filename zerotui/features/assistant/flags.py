"""Flags are a caller's choices for a conversation.

`chat` sends them with each call, and so outlives a restart.
"""

import inspect
from collections.abc import Awaitable, Callable
from functools import wraps
from inspect import Parameter
from typing import Annotated, Any, Literal

import pydantic
from pydantic import Field

from zerotui.runtime.verbs import Opt, Ref

Root = Annotated[str | None, Opt("The workspace, if it is not this folder.", Ref("DIR"), short="-r")]
Yes = Annotated[bool, Opt("Let it edit and run commands unasked, but for the risky ones.", short="-y")]
ModelName = Annotated[
    str | None,
    Opt("A name from `models ls`, a GGUF file, echo, or the endpoint's model.", "MODEL", short="-m"),
]
Provider = Annotated[
    Literal["echo", "openai", "llama.cpp"] | None, Opt("Insist on this kind of model.", short="-p")
]
BaseUrl = Annotated[str | None, Opt("An OpenAI-compatible endpoint.", "URL")]
ConfigFile = Annotated[str | None, Opt("A config.yaml of zzm-agent's.", Ref("FILE"))]
MaxSteps = Annotated[int | None, Opt("The most model replies in a turn.", "N"), Field(ge=1, le=100)]
Temperature = Annotated[float | None, Opt("From 0 to 2.", "T"), Field(ge=0, le=2)]
Smart = Annotated[bool | None, Opt("Turn the decision step on or off.", flag="--smart/--basic")]
Session = Annotated[str | None, Opt("Resume this conversation, or start one of this name.", Ref("ID"))]
Resume = Annotated[bool, Opt("Resume the workspace's latest conversation.")]
NoSession = Annotated[bool, Opt("Keep nothing of the conversation. Its edits stay in `plan ls`.")]


class Flags(pydantic.BaseModel, extra="forbid", defer_build=True):
    """These flags are the options that the coder's verbs share."""

    root: Root = None
    yes: Yes = False
    session: Session = None
    resume: Resume = False
    no_session: NoSession = False
    model: ModelName = None
    provider: Provider = None
    base_url: BaseUrl = None
    config: ConfigFile = None
    max_steps: MaxSteps = None
    temperature: Temperature = None
    smart: Smart = None
    streams: bool | None = None  # only /stream sets it


_Function = Callable[..., Awaitable[Any]]


def spread_flags(**instead: object) -> Callable[[_Function], _Function]:
    """Make the parameter ``flags`` an option for each field of :class:`Flags`. It goes under ``@verb``.

    ``instead`` gives a field another annotation, or None to leave it out.
    """
    kinds = {**inspect.get_annotations(Flags), "streams": None, **instead}
    options = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=Flags.model_fields[name].default, annotation=kind)
        for name, kind in kinds.items()
        if kind
    ]

    def spread(function: _Function) -> _Function:
        @wraps(function)
        async def gather(*services: object, **arguments: object) -> Any:
            given = {name: arguments.pop(name) for name in arguments.keys() & kinds.keys()}
            return await function(*services, flags=Flags.model_validate(given), **arguments)

        own = inspect.signature(function).parameters.values()
        spread_out = [each for p in own for each in (options if p.name == "flags" else [p])]
        gather.__signature__ = inspect.Signature(spread_out)  # type: ignore[attr-defined]
        return gather

    return spread
