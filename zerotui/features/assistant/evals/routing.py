"""This module scores how a model routes asks. The loop runs as in AI mode, up to its first call."""

import statistics
from pathlib import Path

import pydantic
import trio

from zerotui.config.settings import Settings
from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.assistant import tool_families, tool_routes
from zerotui.features.assistant.display import Display
from zerotui.features.assistant.evals.cases import StrictModel
from zerotui.features.assistant.history import ChatHistory
from zerotui.features.assistant.loop import ToolLoop
from zerotui.features.assistant.loop_limits import Bounds, StoppedError, StopReason
from zerotui.features.assistant.pane_list import PaneEntry
from zerotui.features.assistant.schema import RoutingReport, RoutingResult, RoutingScore
from zerotui.features.assistant.toolbox import Toolbox, ToolStep
from zerotui.features.assistant.tools import tool_sets
from zerotui.llm.service import Model
from zerotui.platform.user_files import parse_toml, read_text
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import Progress
from zerotui.text.strings import suggestion

SHIPPED = Path(__file__).with_suffix(".toml")


class _Pane(StrictModel):
    name: str
    agent: str = ""
    program: str = "shell"
    state: str = "idle"


class _Case(StrictModel):
    ask: str
    tool: str
    pane: str | None = None
    language: str = "en"


class _Scene(StrictModel):
    panes: list[_Pane]
    cases: list[_Case] = pydantic.Field(min_length=1)


class RoutingSuite(StrictModel):
    """A routing suite holds scenes, each with its panes and the asks to try on them."""

    scenes: list[_Scene] = pydantic.Field(min_length=1)


def load(path: Path) -> RoutingSuite:
    suite = RoutingSuite.checked(parse_toml(read_text(path), path), path, SHIPPED)
    for scene in suite.scenes:
        panes = [pane.name for pane in scene.panes]
        for case in scene.cases:
            for given, known in ((case.tool, tool_sets.NAMES), (case.pane, panes)):
                if given and given.casefold() not in map(str.casefold, known):
                    raise UsageError(f"{path}: {case.ask!r} expects {given!r}. {suggestion(given, known)}")
    return suite


class _Rehearsal(Toolbox):
    async def run(self, step: ToolStep) -> str:
        raise StoppedError(StopReason.FINAL, "")


async def _try(
    case: _Case, entries: list[PaneEntry], model: Model, caller: Caller, settings: Settings
) -> RoutingResult:
    toolbox = _Rehearsal(caller, lambda: entries)
    loop = ToolLoop(model, toolbox, ChatHistory(), Bounds.in_ai_mode(settings, model), Display())
    started = trio.current_time()
    system = f"{tool_families.wording('persona')}\n\n{tool_families.wording('work')}"
    tools = tool_sets.for_route(None, settings, ())
    work = tool_sets.work_kit(system, tools, is_native=model.has_native_calls)
    await loop.run(tool_routes.for_request(case.ask, entries, work))
    outcome = loop.outcome
    if outcome.reason in (StopReason.PROVIDER_ERROR, StopReason.REFUSED):
        raise ZerotuiError(outcome.text)
    got = "done" if outcome.reason.is_answer else str(outcome.reason)
    if outcome.steps:
        step = outcome.steps[0]
        got = f"{step.tool.name} {step.arguments.get('pane', '')}".strip()
    expected = f"{case.tool} {case.pane or ''}".strip()
    return {
        "ask": case.ask,
        "language": case.language.lower(),
        "expected": expected,
        "got": got,
        "ok": got.casefold() == expected.casefold(),
        "family": outcome.family.name if outcome.family else None,
        "seconds": round(trio.current_time() - started, 2),
    }


async def evaluate(
    suite: RoutingSuite, model: Model, caller: Caller, settings: Settings, progress: Progress
) -> RoutingReport:
    results = []
    for scene in suite.scenes:
        entries = [PaneEntry(p.name, "", p.agent or p.program, p.state, bool(p.agent)) for p in scene.panes]
        for case in scene.cases:
            result = await _try(case, entries, model, caller, settings)
            results.append(result)
            miss = "" if result["ok"] else f" (got {result['got']}, not {result['expected']})"
            mark = "ok  " if result["ok"] else "MISS"
            progress.tell(f"{mark} {result['seconds']:5.1f} s  {case.ask}{miss}")
    scores = {}
    for language in dict.fromkeys(result["language"] for result in results):
        own = [result for result in results if result["language"] == language]
        median = round(statistics.median(result["seconds"] for result in own), 2)
        right = sum(result["ok"] for result in own)
        scores[language] = RoutingScore(right=right, asks=len(own), median_seconds=median)
    choice = model.choice
    return {"provider": choice.provider, "model": choice.model, "scores": scores, "cases": results}
