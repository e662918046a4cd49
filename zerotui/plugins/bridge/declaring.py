"""An operation of the bridge is a verb, which checks its arguments."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from pydantic import Field

from zerotui.core.verbs import EVERYONE, Opt, Risk, Verb, verb

MAX_TEXT = 1_000_000


def operation(name: str) -> Callable[[Callable[..., Awaitable[Any]]], Verb]:
    return verb(name, Risk.RUNS, EVERYONE, section=None)


def named(name: str) -> Opt:
    """An argument, as JavaScript spells it."""
    return Opt("", flag=name)


Text = Annotated[str, named("text"), Field(max_length=MAX_TEXT)]
