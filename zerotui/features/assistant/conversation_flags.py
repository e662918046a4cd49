"""Flags are a caller's choices for a conversation.

`chat` sends them with each call, and so outlives a restart.
"""

import inspect
from collections.abc import Awaitable, Callable
from functools import wraps
from inspect import Parameter
from typing import Annotated, Any, Literal, get_origin

import pydantic
from pydantic import Field

from zerotui.runtime.verbs import Opt, Ref

Root = Annotated[str | None, Opt("The workspace, if it is not this folder.", Ref("DIR"), short="-r")]
Yes = Annotated[bool, Opt("Let it edit and run commands unasked, but for the risky ones.", short="-y")]
ModelName = Annotated[
    str | None,
    Opt("A name from `models ls`, a GGUF file, echo, or the endpoint's model.", "MODEL", short="-m"),
]
BaseUrl = Annotated[str | None, Opt("An OpenAI-compatible endpoint.", "URL")]
ConfigFile = Annotated[str | None, Opt("A config.yaml of zzm-agent's.", Ref("FILE"))]
Session = Annotated[str | None, Opt("Resume this conversation, or start one of this name.", Ref("ID"))]
MaxSteps = Annotated[int | None, Opt("The most model replies in a turn.", "N"), Field(ge=1, le=100)]
_Provider = Literal["echo", "openai", "llama.cpp"]
_Function = Callable[..., Awaitable[Any]]


class Flags(pydantic.BaseModel, extra="forbid", defer_build=True):
    """These flags are the options that the coder's verbs share."""

    root: Root = None
    yes: Yes = False
    session: Session = None
    resume: Annotated[bool, Opt("Resume the workspace's latest conversation.")] = False
    no_session: Annotated[bool, Opt("Keep nothing of the conversation. Its edits stay in `plan ls`.")] = False
    model: ModelName = None
    provider: Annotated[_Provider | None, Opt("Insist on this kind of model.", short="-p")] = None
    base_url: BaseUrl = None
    config: ConfigFile = None
    max_steps: MaxSteps = None
    temperature: Annotated[float | None, Opt("From 0 to 2.", "T"), Field(ge=0, le=2)] = None
    smart: Annotated[bool | None, Opt("Turn the decision step on or off.", flag="--smart/--basic")] = None
    streams: bool | None = None  # only /stream sets it


def spread(name: str, group: type[pydantic.BaseModel], **instead: object) -> Callable[[_Function], _Function]:
    """Make a verb's parameter of this name an option for each field of a group. It goes under ``@verb``.

    ``instead`` gives a field another annotation, or None to leave it out.
    """
    options = {
        key: Parameter(key, Parameter.KEYWORD_ONLY, default=group.model_fields[key].default, annotation=kind)
        for key, kind in (inspect.get_annotations(group) | instead).items()
        if get_origin(kind) is Annotated
    }

    def decorate(function: _Function) -> _Function:
        @wraps(function)
        async def gather(*services: object, **arguments: object) -> Any:
            given = {key: arguments.pop(key) for key in arguments.keys() & options.keys()}
            return await function(*services, **arguments, **{name: group.model_validate(given)})

        own = inspect.signature(function).parameters.values()
        spread_out = [each for p in own for each in (options.values() if p.name == name else [p])]
        gather.__signature__ = inspect.Signature(spread_out)  # type: ignore[attr-defined]
        return gather

    return decorate
