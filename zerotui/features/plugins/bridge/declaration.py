"""This module declares each operation of the bridge as a verb, so that its arguments are checked."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from pydantic import Field

from zerotui.runtime.verbs import EVERYONE, Opt, Risk, Verb, verb

MAX_TEXT = 1_000_000


def bridge_operation(name: str) -> Callable[[Callable[..., Awaitable[object]]], Verb]:
    return verb(name, Risk.RUNS, EVERYONE, section=None)


def named(name: str) -> Opt:
    """Declare an argument, as JavaScript spells it."""
    return Opt("", flag=name)


Text = Annotated[str, named("text"), Field(max_length=MAX_TEXT)]
