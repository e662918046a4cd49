"""Plans, their steps, and the receipts that say what became of each."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from zerotui.core.errors import RefusedError
from zerotui.core.text import printable

# The last two only ever undo.
Kind = Literal["mkdir", "move", "write", "edit", "run", "rmdir", "delete"]
Outcome = Literal["intended", "applied", "not_applied", "unknown", "failed"]  # the last, of a command
State = Literal["ready", "running", "succeeded", "failed", "cancelled", "interrupted"]


class ConflictError(RefusedError):
    """A file is not as a step needs it to be."""

    def __init__(self, path: str, what: str) -> None:
        super().__init__(f"{printable(path)} {what}")


def hash_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Version(NamedTuple):
    """Of a file. A large one that is only moved is known by its ends, its size and its time."""

    size: int
    digest: str
    is_whole: bool = True  # whether the digest is of all of it
    mtime_ns: int = 0
    inode: int = 0

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(len(data), hash_of(data))

    def matches(self, other: "Version | None") -> bool:
        return (
            other is not None and self[:3] == other[:3] and (self.is_whole or self.mtime_ns == other.mtime_ns)
        )


def version_from(stored: Any) -> Version | None:
    return Version(*stored) if stored else None


class Step(NamedTuple):
    kind: Kind
    path: str = ""  # from the plan's root, with / between its parts
    source: str = ""  # of a move
    before: Version | None = None  # of what it moves, edits or deletes
    after: Version | None = None  # of what it writes. With a time, the file gets that time
    command: str = ""
    origin: int = -1  # in a plan that undoes or resumes another, the number of that one's step
    twin: str = ""  # for a duplicate, where its equal ends up
    note: str = ""
    editor: str = ""  # for a write that a desktop editor makes, the command that opens its original
    original: str = ""  # the digest of that

    @property
    def paths(self) -> list[str]:
        return [path for path in (self.source, self.path) if path]


@dataclass(frozen=True)
class Head:
    """What a list of plans needs."""

    kind: Literal["photos", "changes", "undo", "resume"]
    title: str
    root: str
    created: float
    expires: float
    total: int  # steps
    of: int | None = None  # the plan that it undoes or resumes
    author: str | None = None  # the agent that proposed it
    proposer: str = ""  # that agent's pane and workspace, for the person
    conversation: str = ""  # the assistant's conversation that made it


@dataclass(frozen=True)
class Body:
    steps: list[Step]
    observed: dict[str, str | None]  # the stamp of each path that was looked at. None if nothing was there
    goal: dict[str, Any]  # for goals.py
    folders: dict[str, tuple[int, str]]  # the time and listing of each one that it changes
    notes: list[str] = field(default_factory=list)  # on what it leaves alone

    @classmethod
    def parse(cls, text: str) -> Self:
        data = json.loads(text)
        steps = [
            Step(*each)._replace(before=version_from(each[3]), after=version_from(each[4]))
            for each in data["steps"]
        ]
        return cls(**data | {"steps": steps})


@dataclass(frozen=True)
class Named:
    number: int
    digest: str
    head: Head

    @property
    def id(self) -> str:
        return f"p{self.number}"

    @property
    def family(self) -> int:
        """A plan, and all that undo or resume it, share their saved contents and their account of steps."""
        return self.head.of or self.number


@dataclass(frozen=True)
class Plan(Named):
    body: Body


class Receipt(NamedTuple):
    outcome: Outcome
    time: float
    before: Version | None = None  # as found
    detail: str = ""


def parents_of(path: str) -> list[str]:
    """From the outermost in, without the root."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]


def dependencies(steps: list[Step]) -> list[list[int]]:
    """For each step, the earlier ones that last touched its paths or made their folders.

    Nobody knows what a command touches, so it follows the step before it, and all later ones follow it.
    """
    last: dict[str, int] = {}
    found = []
    for number, step in enumerate(steps):
        paths = ["", *(each for path in step.paths for each in (*parents_of(path), path))]
        needs = {last[path] for path in paths if path in last} | (
            {number - 1} if step.command and number else set()
        )
        found.append(sorted(needs))
        last |= dict.fromkeys(step.paths or [""], number)
    return found
