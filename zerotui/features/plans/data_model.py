"""These classes are plans, their steps, and the receipts that say what became of each."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypedDict

from zerotui.errors import RefusedError
from zerotui.features.plans.schema import PlanKind, StepKind, StepOutcome
from zerotui.text.strings import printable


class ConflictError(RefusedError):
    """A file is not as a step needs it to be."""

    def __init__(self, path: str, what: str) -> None:
        super().__init__(f"{printable(path)} {what}")


def hash_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class FileVersion(NamedTuple):
    """A version identifies a file's content.

    A large file that is only moved is known by its ends, its size and its time.
    """

    size: int
    digest: str
    is_whole: bool = True  # whether the digest is of all of it
    mtime_ns: int = 0
    inode: int = 0

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(len(data), hash_of(data))

    def matches(self, other: "FileVersion | None") -> bool:
        if other is None:
            return False
        return self[:3] == other[:3] and (self.is_whole or self.mtime_ns == other.mtime_ns)


def _version_from(stored: Any) -> FileVersion | None:
    return FileVersion(*stored) if stored else None


class PlanStep(NamedTuple):
    """A step is one change to one file or folder, or one command."""

    kind: StepKind
    path: str = ""  # from the plan's root, with / between its parts
    source: str = ""  # of a move
    before: FileVersion | None = None  # of what it moves, edits or deletes
    after: FileVersion | None = None  # of what it writes. With a time, the file gets that time
    command: str = ""
    origin: int = -1  # in a plan that undoes or resumes another, the number of that one's step
    twin: str = ""  # for a duplicate, where its equal ends up
    note: str = ""
    editor: str = ""  # for a write that a desktop editor makes, the command that opens its original
    original: str = ""  # the digest of that

    @property
    def paths(self) -> list[str]:
        return [path for path in (self.source, self.path) if path]

    @property
    def paths_and_parents(self) -> set[str]:
        return {each for path in self.paths for each in (path, *parents_of(path))}


@dataclass(frozen=True)
class PlanHead:
    """A head is the part of a plan that a list of plans needs."""

    kind: PlanKind
    title: str
    root: str
    created: float
    expires: float
    total: int  # steps
    of: int | None = None  # the plan that it undoes or resumes
    author: str | None = None  # the agent that proposed it
    proposer: str = ""  # that agent's pane and workspace, for the person
    conversation: str = ""  # the assistant's conversation that made it


class PlanGoal(TypedDict, total=False):
    """A goal is how the files must be once a plan has run."""

    zone: str | None  # only of a plan for photos: the time zone in which their months count
    is_of_all_photos: bool
    paths: dict[str, FileVersion | str]  # each one's version, or what kind of thing must be there


@dataclass(frozen=True)
class PlanBody:
    """A body holds a plan's steps, and what was seen of the files when it was made."""

    steps: list[PlanStep]
    observed: dict[str, str | None]  # the stamp of each path that was looked at. None if nothing was there
    goal: PlanGoal
    folders: dict[str, tuple[int, str]]  # the time and listing of each one that it changes
    notes: list[str] = field(default_factory=list)  # on what it leaves alone

    @classmethod
    def parse(cls, text: str) -> Self:
        data = json.loads(text)
        steps = [
            PlanStep(*each)._replace(before=_version_from(each[3]), after=_version_from(each[4]))
            for each in data["steps"]
        ]
        return cls(**data | {"steps": steps})

    def dependencies(self) -> list[list[int]]:
        """Return, for each step, the earlier ones that last touched its paths or made their folders.

        Nobody knows what a command touches, so it follows the step before it, and all later ones follow it.
        """
        last: dict[str, int] = {}
        found = []
        for number, step in enumerate(self.steps):
            needs = {last[path] for path in ("", *step.paths_and_parents) if path in last}
            if step.command and number:
                needs.add(number - 1)
            found.append(sorted(needs))
            last |= dict.fromkeys(step.paths or [""], number)
        return found


@dataclass(frozen=True)
class PlanIdentity:
    """This is what a plan and its entry share: the number, the digest and the head."""

    number: int
    digest: str
    head: PlanHead

    @property
    def id(self) -> str:
        return f"p{self.number}"

    @property
    def family(self) -> int:
        """The first plan's number. It and all that undo or resume it share contents and receipts."""
        return self.head.of or self.number


@dataclass(frozen=True)
class Plan(PlanIdentity):
    """A plan is an unchanging list of steps, which a person approves by its digest."""

    body: PlanBody


class StepReceipt(NamedTuple):
    """A receipt records what became of one step."""

    outcome: StepOutcome
    time: float
    before: FileVersion | None = None  # as found
    detail: str = ""

    @classmethod
    def parse(cls, outcome: StepOutcome, body: str) -> Self:
        when, before, detail = json.loads(body)
        return cls(outcome, when, _version_from(before), detail)


def parents_of(path: str) -> list[str]:
    """Return a path's folders from the outermost in, without the root."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]
