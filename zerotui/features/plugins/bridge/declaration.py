"""An operation of the bridge is a marked function or method. It runs as a verb, to check its arguments."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar

from pydantic import Field

from zerotui.features.plugins.bridge.schema import SoundSource
from zerotui.runtime.verbs import EVERYONE, Opt, Risk, Verb

F = TypeVar("F", bound=Callable[..., Awaitable[object]])


def bridge_operation(name: str) -> Callable[[F], F]:
    def mark(function: F) -> F:
        vars(function)["operation"] = name
        return function

    return mark


def operations_in(*holders: object) -> dict[str, Verb]:
    """Return the operations of these modules and objects, by name."""
    members = (member for holder in holders for _, member in inspect.getmembers(holder, inspect.isroutine))
    marked = {member.operation: member for member in members if hasattr(member, "operation")}
    return {name: Verb(name, function, Risk.RUNS, EVERYONE, None) for name, function in marked.items()}


def named(name: str) -> Opt:
    """Declare an argument, as JavaScript spells it."""
    return Opt("", flag=name)


Text = Annotated[str, named("text"), Field(max_length=1_000_000)]
Source = Annotated[SoundSource, named("source")]
