"""Scoring how a model routes asks. The loop runs as in AI mode, but stops before its first call."""

import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pydantic
import trio

from zerotui.assistant import routes
from zerotui.assistant.directory import Entry
from zerotui.assistant.evals.cases import Table, complaint
from zerotui.assistant.families import wording
from zerotui.assistant.guards import Bounds, Stop, StoppedError
from zerotui.assistant.history import History
from zerotui.assistant.loop import Loop
from zerotui.assistant.showing import Unseen
from zerotui.assistant.toolbox import Step, Toolbox
from zerotui.assistant.tools import kits
from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.options import Settings
from zerotui.core.text import suggestion
from zerotui.core.userfiles import parse_toml, read_text
from zerotui.llm.service import Model

SHIPPED = Path(__file__).with_suffix(".toml")


class _Pane(Table):
    name: str
    agent: str = ""
    program: str = "shell"
    state: str = "idle"


class _Case(Table):
    ask: str
    tool: str
    pane: str | None = None
    language: str = "en"


class _Scene(Table):
    panes: list[_Pane]
    cases: list[_Case] = pydantic.Field(min_length=1)


class Suite(Table):
    scenes: list[_Scene] = pydantic.Field(min_length=1)


def load(path: Path) -> Suite:
    try:
        suite = Suite.model_validate(parse_toml(read_text(path), path))
    except pydantic.ValidationError as invalid:
        raise UsageError(f"{path}: {complaint(invalid)}. See {SHIPPED} for the form.") from None
    tools = [tool.name for tool in (*routes.panes_kit().tools, *kits.ALL)]
    for scene in suite.scenes:
        for case in scene.cases:
            for given, known in ((case.tool, tools), (case.pane, [pane.name for pane in scene.panes])):
                if given and given.casefold() not in map(str.casefold, known):
                    raise UsageError(f"{path}: {case.ask!r} expects {given!r}. {suggestion(given, known)}")
    return suite


class _Rehearsal(Toolbox):
    async def run(self, step: Step) -> str:
        raise StoppedError(Stop.FINAL, "")


async def _try(
    case: _Case, entries: list[Entry], model: Model, caller: Caller, settings: Settings
) -> dict[str, Any]:
    toolbox = _Rehearsal(caller, {}, lambda: [entry.label for entry in entries])
    loop, started = (
        Loop(model, toolbox, History(), Bounds.in_ai_mode(settings, model), Unseen()),
        trio.current_time(),
    )
    system, tools = f"{wording('persona')}\n\n{wording('work')}", kits.for_route(None, settings, ())
    work = kits.work(system, tools, is_native=model.has_native_calls)
    await loop.run(routes.for_request(case.ask, entries, work))
    outcome = loop.outcome
    if outcome.reason in (Stop.PROVIDER_ERROR, Stop.REFUSED):
        raise ZerotuiError(outcome.text)
    got = "done" if outcome.reason.is_answer else str(outcome.reason)
    for step in outcome.steps[:1]:
        got = f"{step.tool.name} {step.arguments.get('pane', '')}".strip()
    expected = f"{case.tool} {case.pane or ''}".strip()
    return {
        "ask": case.ask,
        "language": case.language.lower(),
        "expected": expected,
        "got": got,
        "ok": got.casefold() == expected.casefold(),
        "family": outcome.family and outcome.family.name,
        "seconds": round(trio.current_time() - started, 2),
    }


async def evaluate(
    suite: Suite, model: Model, caller: Caller, settings: Settings, tell: Callable[[str], None]
) -> dict[str, Any]:
    results = []
    for scene in suite.scenes:
        entries = [Entry(p.name, "", p.agent or p.program, p.state, bool(p.agent)) for p in scene.panes]
        for case in scene.cases:
            results.append(result := await _try(case, entries, model, caller, settings))
            miss = "" if result["ok"] else f" (got {result['got']}, not {result['expected']})"
            tell(f"{'ok  ' if result['ok'] else 'MISS'} {result['seconds']:5.1f} s  {case.ask}{miss}")
    scores = {}
    for language in dict.fromkeys(result["language"] for result in results):
        own = [result for result in results if result["language"] == language]
        scores[language] = {
            "right": sum(result["ok"] for result in own),
            "asks": len(own),
            "median_seconds": round(statistics.median(result["seconds"] for result in own), 2),
        }
    return {
        "provider": model.choice.provider,
        "model": model.choice.model,
        "scores": scores,
        "cases": results,
    }
