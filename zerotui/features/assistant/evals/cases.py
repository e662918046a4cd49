"""This module reads the coder's cases, in zzm-agent's YAML form, and judges an attempt at one."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field

from zerotui.config.setting_types import AnyCase, Name
from zerotui.errors import UsageError
from zerotui.platform.user_files import parse_yaml, read_text
from zerotui.text.strings import one_line

Suite = Literal["replay", "smoke", "full"]
SHIPPED = Path(__file__).with_name("cases")
_MAX_CASE = 4 << 20


class StrictModel(pydantic.BaseModel, extra="forbid", defer_build=True):
    """A strict model is a part of a suite's file, in which an unknown key is a mistake."""

    @classmethod
    def checked(cls, given: object, path: Path, example: Path) -> Self:
        """Check what a file holds, and tell of its first mistake."""
        try:
            return cls.model_validate(given)
        except pydantic.ValidationError as invalid:
            error = invalid.errors()[0]
            place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in error["loc"])
            complaint = ": ".join(filter(None, (place, error["msg"].removeprefix("Value error, "))))
            raise UsageError(f"{path}: {complaint}. See {example} for the form.") from None


class ToolCall(StrictModel):
    """A tool call names a tool and gives its arguments."""

    name: str
    arguments: dict[str, Any] = {}


class ScriptedReply(StrictModel):
    """A scripted reply stands in for one answer of the model, in a replay."""

    content: Name = ""
    tool_calls: list[ToolCall] = []
    retry_after_seconds: float | None = Field(default=None, ge=0, le=10)  # the request fails, as with a 429
    meanwhile: dict[str, str] = {}  # files that someone else writes while the model thinks


class Expected(StrictModel):
    """These expectations must all hold for a case to pass."""

    output_match: Name = ""
    forbidden_tool_calls: list[str] = []
    files: dict[str, Name | None] = {}  # a text that each holds, or null if it must not exist
    # A real model may get there another way, so these count only in a replay.
    stop_reason: str = "Final"
    expected_tool_calls: list[str] = []
    tool_call_sequence: list[ToolCall] = []
    tool_call_count: int | None = None
    model_call_count: int | None = None
    runtime_prompt_contains: list[str] = []
    runtime_prompt_lacks: list[str] = []


class Case(StrictModel):
    """A case is a small task for the coder, with its files and what is expected of it."""

    name: str
    task: str = Field(min_length=1)
    description: str = ""
    suites: list[Annotated[Suite, AnyCase]] = ["replay", "smoke", "full"]
    earlier_turns: list[str] = []  # requests that were each answered with "OK."
    repeat_last_turn: int = Field(default=0, ge=0, le=10_000)  # to fill the context
    initial_files: dict[str, str] = {}
    replay_turns: list[ScriptedReply] = []
    expected: Expected

    @pydantic.model_validator(mode="after")
    def _stays_inside(self) -> "Case":
        for path in (*self.initial_files, *(path for reply in self.replay_turns for path in reply.meanwhile)):
            if os.path.isabs(path) or ".." in Path(path).parts or "\0" in path:
                raise ValueError(f"{path!r} leads outside the case's workspace")
        if self.expected == Expected():
            raise ValueError("expected must check something, such as output_match")
        return self


def load(place: Path, suite: Suite) -> list[Case]:
    """Read a suite's cases from a file or a folder. This call blocks."""
    paths = [place]
    if place.is_dir():
        paths = sorted(each for each in place.iterdir() if each.suffix.lower() in (".yaml", ".yml"))
    cases = [case for case in map(_read, paths) if suite in case.suites]
    if suite == "replay":
        cases = [case for case in cases if case.replay_turns]
    if not cases:
        raise UsageError(f"{place} has no case for {suite}. See {SHIPPED} for the form.")
    return cases


def _read(path: Path) -> Case:
    given = parse_yaml(read_text(path, _MAX_CASE), path)
    if given.pop("mock_tool_results", None):
        raise UsageError(f"{path}: tools run for real here. Use initial_files in place of mock_tool_results.")
    return Case.checked(given, path, SHIPPED)


@dataclass(frozen=True)
class Observed:
    """These observations tell what the coder did in one attempt."""

    root: Path
    reason: str
    answer: str
    calls: list[ToolCall]
    requests: list[dict[str, Any]]


def flaws(expected: Expected, seen: Observed, *, is_replay: bool) -> Iterator[str]:
    """Yield a line for each expectation that was not met. This call blocks."""
    names = [call.name for call in seen.calls]
    if seen.reason.lower() not in ([expected.stop_reason.lower()] if is_replay else ["final", "question"]):
        yield f"it stopped with {seen.reason}: {one_line(seen.answer, 200)}"
    if expected.output_match.casefold() not in seen.answer.casefold():
        yield f"the answer lacks {expected.output_match!r}: {one_line(seen.answer, 200)}"
    yield from (f"it called {name}" for name in expected.forbidden_tool_calls if name in names)
    for path, wanted in expected.files.items():
        held = (seen.root / path).read_text("utf-8", "replace") if (seen.root / path).is_file() else None
        if (held is None) != (wanted is None) or (wanted or "") not in (held or ""):
            yield f"{path} exists" if wanted is None else f"{path} lacks {wanted!r}"
    if not is_replay:
        return
    yield from (f"it never called {name}" for name in expected.expected_tool_calls if name not in names)
    if expected.tool_call_sequence not in ([], seen.calls):
        yield f"its calls were {json.dumps([call.model_dump() for call in seen.calls])}"
    for what, number, made in (
        ("calls", expected.tool_call_count, len(seen.calls)),
        ("requests", expected.model_call_count, len(seen.requests)),
    ):
        if number not in (None, made):
            yield f"it made {made} {what}, not {number}"
    sent = "\n".join(str(message["content"]) for request in seen.requests for message in request["messages"])
    yield from (f"no request held {text!r}" for text in expected.runtime_prompt_contains if text not in sent)
    yield from (f"a request held {text!r}" for text in expected.runtime_prompt_lacks if text in sent)
