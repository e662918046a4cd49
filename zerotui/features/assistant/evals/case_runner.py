"""This module runs each case on the real loop, tools and plans, with a workspace and settings of its own."""

import json
import shutil
import tempfile
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import trio

from zerotui.config.config_file import Config
from zerotui.errors import ZerotuiError
from zerotui.features.assistant.coder.archive import ConversationArchive
from zerotui.features.assistant.coder.runner import Coder
from zerotui.features.assistant.coder.running_turn import RunningTurn
from zerotui.features.assistant.conversation_flags import Flags
from zerotui.features.assistant.evals.cases import Case, Observed, ToolCall, flaws
from zerotui.features.assistant.history import said_and_answered
from zerotui.features.assistant.requests import Request
from zerotui.features.assistant.schema import CaseResult, CasesReport, TurnResult
from zerotui.features.plans.service import PlanService
from zerotui.llm import chat_types
from zerotui.llm.chat_types import Completion, FunctionCall, Prompt, ReplyListener
from zerotui.llm.echo_backend import EchoBackend
from zerotui.llm.model_choice import ModelChoice
from zerotui.llm.service import Model, ModelService
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import Services
from zerotui.runtime.verbs import Progress
from zerotui.text.strings import replace_surrogates

_STEPS = 12


def _write(root: Path, files: Mapping[str, str]) -> None:
    try:
        root.mkdir(exist_ok=True)
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(replace_surrogates(text).encode())
    except OSError as error:
        raise ZerotuiError(f"Cannot write a case's files: {error}.") from None


class _Replay(EchoBackend):
    def __init__(self, case: Case, root: Path) -> None:
        self._replies = deque(case.replay_turns)
        self._root = root

    async def complete(self, prompt: Prompt, listener: ReplyListener) -> Completion:
        if not self._replies:
            raise ZerotuiError("The case has no more replay_turns.")
        reply = self._replies.popleft()
        await trio.to_thread.run_sync(_write, self._root, reply.meanwhile)
        if reply.retry_after_seconds is not None:
            raise chat_types.TransientError("The case says to try again.", reply.retry_after_seconds)
        calls = (
            FunctionCall(each.name, json.dumps(each.arguments, default=str)) for each in reply.tool_calls
        )
        return Completion(reply.content, tuple(calls), chat_types.TokenUsage(0, 0))


async def _attempt(case: Case, shared: Services, caller: Caller, choice: ModelChoice | None) -> CaseResult:
    """Run a case and judge it. With no choice of a model, it is a replay."""
    scratch = await trio.Path(await trio.to_thread.run_sync(tempfile.mkdtemp, "", "zerotui-eval-")).resolve()
    root = Path(scratch, "workspace")
    config = Config(Path(scratch, "config.toml"), Bus())
    plans = shared.get(PlanService).apart(Path(scratch), config)
    services = Services(config, plans, shared=shared)
    requests: list[dict[str, Any]] = []

    async def note(payload: dict[str, Any]) -> None:
        requests.append(payload)

    try:
        await trio.to_thread.run_sync(_write, root, case.initial_files)
        if choice:
            model = await services.get(ModelService).open(choice)
        else:
            model = Model(ModelChoice("echo", "replay"), _Replay(case, root), None)
        model.before_request = note
        conversation = shared.get(ConversationArchive).new("", str(root), is_kept=False)
        for text in case.earlier_turns + case.earlier_turns[-1:] * case.repeat_last_turn:
            conversation.history.restore(said_and_answered(text, "OK."))
        runner = services.call(Coder, conversation)
        flags = Flags(yes=True, max_steps=_STEPS)
        request = Request(case.task, caller, caller, None, flags, choice=model.choice, model=model)
        result = await _to_the_end(services.call(RunningTurn, runner, request))
        steps = (step for outcome in request.outcomes for step in outcome.steps)
        calls = [ToolCall(name=step.tool.name, arguments=step.arguments) for step in steps]
        seen = Observed(root, str(result["stopReason"]), result["text"], calls, requests)
        found = await trio.to_thread.run_sync(lambda: list(flaws(case.expected, seen, is_replay=not choice)))
    finally:
        plans.rest()
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(shutil.rmtree, scratch, True)
    tools = [call.name for call in calls]
    seconds = result["elapsedMs"] / 1000
    return CaseResult(name=case.name, ok=not found, flaws=found, tools=tools, seconds=seconds)


async def _to_the_end(running: RunningTurn) -> TurnResult:
    try:
        await running.over.wait()
    finally:
        running.scope.cancel()
        with trio.CancelScope(shield=True):
            await running.over.wait()
    assert running.result
    return running.result


async def evaluate(
    cases: list[Case], shared: Services, caller: Caller, choice: ModelChoice | None, progress: Progress
) -> CasesReport:
    results = []
    for case in cases:
        result = await _attempt(case, shared, caller, choice)
        results.append(result)
        progress.tell(f"{'ok  ' if result['ok'] else 'FAIL'} {result['seconds']:5.1f} s  {case.name}")
        for flaw in result["flaws"]:
            progress.tell(f"{'':14}{flaw}")
    return {
        "provider": choice.provider if choice else None,
        "model": choice.model if choice else None,
        "passed": sum(result["ok"] for result in results),
        "cases": results,
    }
