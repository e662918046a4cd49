"""These verbs serve Agent OS's contract, schema 1.0 to 1.2. Their caller always gets a document."""

import json
import secrets
from dataclasses import asdict, replace
from functools import partial
from typing import Annotated

import trio

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.memory.agent_os import documents, requests
from zerotui.features.memory.agent_os.requests import PostflightRequest, PreflightRequest
from zerotui.features.memory.runs.agent_hooks import MemoryHooks
from zerotui.features.memory.runs.run_lifecycle import FINAL_STATUS, AgentRun, Briefing, RunLifecycle
from zerotui.features.memory.schema import ContractSection, PostflightAnswer, PreflightAnswer
from zerotui.features.memory.verbs.common import SECTION
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, Opt, Risk, verb

Json = Annotated[str, Opt("The request, as JSON.", "JSON", stdin=True)]
FromStdin = Annotated[bool, Opt("Read it from standard input, which is the default.")]

_contract_verb = partial(verb, section=SECTION, show=json.dumps, shortfall=documents.refusal, recorded=False)


async def _parsed(payload: str) -> documents.Payload:
    if payload == "-":
        raise UsageError("Give the request as the payload.")
    return await trio.to_thread.run_sync(documents.parse, payload)


def _run_of(
    request: PreflightRequest | PostflightRequest, caller: Caller, hooks: MemoryHooks, asked: str = ""
) -> AgentRun:
    provider = hooks.name_of(caller, "host") if request.provider == "host_delegate" else request.provider
    source = " ".join(filter(None, (provider, request.model)))
    here = replace(caller, folder=caller.path(request.cwd or "."))
    task = request.task_id or f"task-{secrets.token_hex(4)}"
    recalls = request.memory_mode == "enabled"
    return AgentRun(here, source, asked, request.session_id, task, recalls=recalls, is_reported=True)


def _add_briefing(answer: PreflightAnswer, briefing: Briefing, memory_mode: str) -> None:
    answer["aos_status"] = status = "degraded" if briefing.warnings else "ok"
    answer["classification"] = briefing.task.classification()
    answer["router"] |= briefing.task.router()
    answer["skill"] = {name: answer["router"][name] for name in answer["skill"]}
    answer["warnings"] += briefing.warnings
    answer["artifacts"] = {"turn": briefing.turn} if briefing.turn else {}
    injection: ContractSection = asdict(briefing.injection) | {"char_count": len(briefing.injection.text)}
    answer["memory"] = {
        "retrieved": len(briefing.memories),
        "memories": [each for each in briefing.memories if not each["is_hypothesis"]],
        "hypotheses": [each for each in briefing.memories if each["is_hypothesis"]],
        "ranking": [each.ranking() for each in briefing.recalled],
        "status": {"enabled": status, "disabled": "skipped", "fallback": "fallback"}[memory_mode],
        "injection": answer["memory"]["injection"] | injection,
    }


@_contract_verb(documents.PREFLIGHT, Risk.WRITES, EVERYONE.strict)
async def preflight(
    lifecycle: RunLifecycle,
    hooks: MemoryHooks,
    caller: Caller,
    /,
    payload: Json = "-",
    payload_stdin: FromStdin = False,
) -> PreflightAnswer:
    """Before a run: classify its task, and return the block to add to its prompt. It fails open."""
    given = await _parsed(payload)
    request, warnings = requests.check(PreflightRequest, given)
    if request is None:
        return documents.preflight(given, documents.INVALID.format("preflight"), *warnings)
    run = _run_of(request, caller, hooks, request.task)
    answer = documents.preflight(given | {"task_id": run.task, "loop_id": run.loop}, *warnings)
    if not lifecycle.memories.is_on:
        answer["memory"]["status"] = "skipped"
        return answer | {"aos_status": "ok"}
    try:
        briefing = await lifecycle.before(run)
    except ZerotuiError as error:
        return answer | {"warnings": [*warnings, str(error)]}
    _add_briefing(answer, briefing, request.memory_mode)
    return answer


@_contract_verb("memory postflight", Risk.WRITES, EVERYONE.strict)
async def postflight(
    lifecycle: RunLifecycle,
    hooks: MemoryHooks,
    caller: Caller,
    /,
    payload: Json = "-",
    payload_stdin: FromStdin = False,
) -> PostflightAnswer:
    """After a run: take its evidence, judge it, and queue what it may teach."""
    given = await _parsed(payload)
    request, warnings = requests.check(PostflightRequest, given)
    if request is None:
        return documents.postflight(given, documents.INVALID.format("postflight"), *warnings)
    answer = documents.postflight(given, "", *warnings)
    has_build_status = request.build_exit_code is not None or request.compile_exit_code is not None
    if request.validates or (request.compile_command and not has_build_status):
        warnings.append("no command is run here: report test_exit_code and build_exit_code")
    if not lifecycle.memories.is_on:
        status = FINAL_STATUS[request.outcome or "partial"]
        return answer | {"aos_status": "ok", "final_status": status, "warnings": [*warnings, "memory is off"]}
    try:
        run = replace(_run_of(request, caller, hooks), loop=request.loop_id)
        report = await lifecycle.after(run, request)
    except ZerotuiError as error:
        return answer | {"aos_error": str(error)}
    path = str(lifecycle.memories.path)
    return {
        **answer,
        **report,
        "aos_status": "degraded" if report["warnings"] else "ok",
        "evidence_path": path,
        "evidence": answer["evidence"] | report["evidence"] | {"path": path},
        "recovery": answer["recovery"] | report["recovery"],
        "warnings": warnings + report["warnings"],
    }
