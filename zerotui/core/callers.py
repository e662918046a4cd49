"""Who is calling a verb, and from where."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    PERSON = "person"
    AGENT = "agent"


@dataclass(frozen=True, eq=False)
class Caller:
    """One connection's peer. The role and pane come from the system, never from what the peer says."""

    role: Role
    folder: str
    environment: Mapping[str, str]
    pid: int | None = None
    pane: str | None = None

    def path(self, given: str) -> str:
        """Resolve a path as the caller's own shell would."""
        if given == "~" or given.startswith("~/"):
            given = self.environment.get("HOME", "~") + given[1:]
        return os.path.realpath(os.path.join(self.folder, given))
