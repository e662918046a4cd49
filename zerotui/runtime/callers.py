"""A caller is whoever runs a verb: a person or an agent, here or on another host."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from zerotui.errors import UsageError


class Role(StrEnum):
    """A role is the kind of caller, which decides the verbs that it may use."""

    PERSON = "person"
    AGENT = "agent"


@dataclass(frozen=True)
class Origin:
    """An origin is a caller on another host, as the server there describes it."""

    name: str
    pane: str | None = None  # its id, with its host
    hops: int = 0  # a message's place in a chain of agents' messages
    takes_messages: bool = False  # it is an agent, and this host may send to it
    may_answer: bool = True  # its text is a person's own `send` or `ask`, and has not waited for the link


@dataclass(frozen=True, eq=False)
class Caller:
    """A caller is one connection's peer.

    Its role and pane come from the system, never from what the peer says.
    """

    folder: str
    environment: Mapping[str, str]
    pid: int | None = None
    pane: str | None = None
    agent: str | None = None  # which agent it is or acts for, as a key that is never reused
    origin: Origin | None = None
    agent_environment: Mapping[str, str] | None = None  # for an agent's tool, what the agent started with

    @property
    def role(self) -> Role:
        return Role.AGENT if self.agent else Role.PERSON

    @property
    def may_answer(self) -> bool:
        """Whether the text of its `send` or `ask` may answer a prompt."""
        return not self.agent and (self.origin is None or self.origin.may_answer)

    def as_parent(self) -> Self:
        """Return this caller as the parent of a new pane.

        An agent's tools lack some of its variables and add others, so the agent's own are used.
        """
        return replace(self, environment=self.agent_environment) if self.agent_environment else self

    def path(self, given: str) -> str:
        """Resolve a path as the caller's own shell would."""
        if "\0" in given:
            raise UsageError("A path cannot hold a NUL character.")
        if given == "~" or given.startswith(("~/", f"~{os.sep}")):
            given = (home_in(self.environment) or "~") + given[1:]
        return os.path.realpath(os.path.join(self.folder, given))


def home_in(environment: Mapping[str, str]) -> str | None:
    return environment.get("USERPROFILE" if sys.platform == "win32" else "HOME")
