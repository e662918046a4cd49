"""This checks the requests of Agent OS's contract."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, TypeVar

import pydantic
from pydantic import AfterValidator, Field

from zerotui.features.memory.agent_os.documents import Payload
from zerotui.features.memory.schema import RunOutcome
from zerotui.text.strings import one_line

Id = Annotated[str, Field(max_length=200)]
Count = Annotated[int, Field(ge=0)] | list[Any]


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it must not be empty")
    return text


class _Request(pydantic.BaseModel, strict=True, defer_build=True):
    schema_version: Literal["1.0", "1.1", "1.2"] = "1.2"
    task_id: Id = ""
    session_id: Id = ""
    cwd: Annotated[str, Field(max_length=4096, pattern="^[^\\x00]*$")] = ""
    memory_mode: Literal["enabled", "disabled", "fallback"] = "enabled"
    provider: Literal["host_delegate", "test_provider", "opencode"] = "host_delegate"
    model: Id = ""


class PreflightRequest(_Request):
    """A preflight request asks for the lessons that bear on a task."""

    phase: Literal["preflight"] = "preflight"
    task: Annotated[str, AfterValidator(_filled)]


class RunSignals(pydantic.BaseModel, strict=True, defer_build=True):
    """Signals are what an agent can say of a run.

    Each may stand at the top of a request, or under ``signals``, which wins.
    """

    outcome: RunOutcome | None = None
    quality_score: Annotated[float, Field(ge=0, le=5)] | None = None
    test_exit_code: int | None = None
    build_exit_code: int | None = None
    compile_exit_code: int | None = None
    validation_status: str | dict[str, Any] | None = None
    user_interrupted: bool | None = None
    session_error: Any = None
    tool_errors: Count | None = None
    todos_unfinished: Count | None = None
    expected_files: list[str] | None = None
    files_changed: list[Any] | None = None
    diff: Any = None
    response_summary: str = ""
    reason: str = ""
    skill_used: str = ""
    tool_trace: Any = None
    tool_calls: Any = None
    memories_used: list[str] = []
    memory_retrieved: list[str] | int | None = None
    test_command: str = ""
    test_stdout: str = ""
    test_stderr: str = ""
    compile_command: str = ""


class PostflightRequest(_Request, RunSignals):
    """A postflight request reports how a run went."""

    phase: Literal["postflight"] = "postflight"
    task_id: Annotated[Id, AfterValidator(_filled)] = Field()
    loop_id: Annotated[Id, AfterValidator(_filled)]
    validates: bool = Field(default=False, alias="validate")
    signals: dict[str, Any] = {}


R = TypeVar("R", PreflightRequest, PostflightRequest)


def _unknown(given: Payload, kind: type[pydantic.BaseModel], prefix: str = "") -> Iterator[str]:
    known = {field.alias or name for name, field in kind.model_fields.items()}
    for name in sorted(given.keys() - known):
        yield f"ignored unknown request field: {prefix}{one_line(name, 80)}"


def check(kind: type[R], payload: Payload) -> tuple[R | None, list[str]]:
    """Return the request with its warnings, or None with what is wrong. A null is the same as nothing."""
    warnings = list(_unknown(payload, kind))
    nested = payload.get("signals")
    if kind is PostflightRequest and isinstance(nested, dict):
        warnings += _unknown(nested, RunSignals, "signals.")
        signals = {name: x for name, x in nested.items() if name in RunSignals.model_fields and x is not None}
        payload = payload | signals
    try:
        return kind.model_validate({name: x for name, x in payload.items() if x is not None}), warnings[:50]
    except pydantic.ValidationError as invalid:
        first_errors = {error["loc"][0]: error["msg"] for error in reversed(invalid.errors())}
        problems = (f"{name}: {text.removeprefix('Value error, ')}" for name, text in first_errors.items())
        return None, list(problems)[::-1]
