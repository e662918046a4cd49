"""This proposes a lesson when a command fails, and another way of running it then works.

Most failures are the work itself, such as a test that fails until it is mended, and each proposal costs the
person a look. So anything that could explain the success otherwise rules a pair out. So does a way round a
safeguard: the failure was then the safeguard at work.
"""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile

from zerotui.features.memory.learning import turns
from zerotui.features.memory.learning.safeguard_bypasses import is_bypass, operands_in, program_name
from zerotui.features.memory.learning.tool_calls import AgentToolCall
from zerotui.features.memory.retrieval import task_classifier
from zerotui.features.memory.storage.rows import MemoryTurn
from zerotui.features.memory.storage.transaction import Transaction

_QUOTED = r"""'[^']*'|"[^"]*\""""
_words_in = re.compile(rf"""(?:{_QUOTED}|[^\s'"])+""").findall
_HARMLESS = re.compile(r"\s(?:2>&1|2> ?/dev/null)(?!\S)")
_is_assignment = re.compile(r"\w+=").match
_is_plain = re.compile(r"[\w:-]+").fullmatch
_RUNS_NOTHING = {"-h", "--help", "--version", "--dry-run", "--collect-only"}


@dataclass(frozen=True)
class _CommandLine:
    words: list[str]
    last: list[str]  # its last command, from the program on
    syntax: str  # what stands outside quotes

    @classmethod
    def of(cls, command: str) -> "_CommandLine":
        command = _HARMLESS.sub("", command)
        words = _words_in(command)
        start = max((n + 1 for n, word in enumerate(words) if word == "&&"), default=0)
        return cls(words, list(dropwhile(_is_assignment, words[start:])), re.sub(_QUOTED, "''", command))

    @property
    def has_own_status(self) -> bool:
        """Tell whether the exit status is its last command's. That of `make | tail` is tail's."""
        return bool(self.last) and not re.search(r"[|;&\n`(<>]", self.syntax.replace(" && ", " "))

    def only_looks(self, lookers: Container[str]) -> bool:
        programs = (part.split()[:2] for part in re.split(r"[|;&\n]+", self.syntax) if part.strip())
        return ">" not in self.syntax and all(
            not _is_assignment(words[0]) and (program_name(words[0]) in lookers or " ".join(words) in lookers)
            for words in programs
        )

    def redoes(self, failed: "_CommandLine") -> bool:
        """Tell whether it sets about the same thing in another way."""
        if self.words == failed.words or _RUNS_NOTHING & {*self.last}:
            return False
        program = program_name(failed.last[0])
        operands = operands_in(failed.last[1:])
        names = list(map(program_name, self.last))
        if program in names:  # with a wrapper, a path, a variable or a flag
            return operands_in(self.last[names.index(program) + 1 :]) == operands
        is_akin = program in names[0] or names[0] in program or any(map(_is_plain, operands[:1]))
        return is_akin and operands_in(self.last[1:]) == operands

    def method(self, other: "_CommandLine") -> str:
        """Return it without the files that both end in, so that one decision makes one lesson."""
        words = self.words[:]
        particular = {word for word in operands_in(other.last[1:]) if not _is_plain(word)} & {*self.last[1:]}
        while words[-1] in particular and len(words) > 1:
            words.pop()
        return " ".join(words) + ("" if words == self.words else " …")


def _fixes(
    db: Transaction, calls: Sequence[AgentToolCall]
) -> Iterator[tuple[_CommandLine, _CommandLine, str]]:
    lines = [(_CommandLine.of(db.clean(call.command, 1000)), call) for call in calls]
    failures: list[tuple[_CommandLine, str]] = []
    for number, (line, call) in enumerate(lines):
        if line.words and line.only_looks(db.policies["detours"]["lookers"]):
            continue
        if line.has_own_status and call.worked is False:
            failures.append((line, call.error))
            continue
        if line.has_own_status and call.worked:
            later = [each.words for each, its in lines[number:] if its.worked and each.has_own_status]
            redone = [each for each in failures if line.redoes(each[0]) and each[0].words not in later]
            if redone and not any(is_bypass(" ".join(x.words), " ".join(line.words)) for x, _ in redone):
                yield redone[0][0], line, redone[0][1]
        failures.clear()


def propose(db: Transaction, turn: MemoryTurn, calls: Sequence[AgentToolCall]) -> int:
    """Return how many reviews have opened. What a tool printed is for the reviewer, and in no lesson."""
    opened = 0
    for failed, worked, error in _fixes(db, calls):
        if opened >= db.policies["detours"]["max_per_run"]:
            break
        fields = {
            "body": f"`{worked.method(failed)}` worked where `{failed.method(worked)}` failed.",
            "type": "procedural",
            "tags": task_classifier.classify(" ".join(failed.last[:3]), db.policies).category,
        }
        basis = f"In {turn.id}, the first try said: {' '.join(db.clean(error, 300).split()) or 'nothing'}"
        opened += turns.propose_from(db, turn, fields, basis)
    return opened
