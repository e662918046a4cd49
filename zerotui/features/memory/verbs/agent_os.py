"""This serves Agent OS's contract, schema 1.0 to 1.2. Its caller always gets a document."""

import secrets
from dataclasses import asdict, replace

from zerotui.errors import ZerotuiError
from zerotui.features.memory.agent_os import documents, requests
from zerotui.features.memory.agent_os.documents import Payload
from zerotui.features.memory.agent_os.requests import InvalidRequestError, PostflightRequest, PreflightRequest
from zerotui.features.memory.runs.run_lifecycle import FINAL_STATUS, AgentRun, Briefing, RunLifecycle
from zerotui.features.memory.schema import ContractSection, PostflightAnswer, PreflightAnswer
from zerotui.runtime.callers import Caller


def _run_of(
    request: PreflightRequest | PostflightRequest, caller: Caller, source: str, asked: str = ""
) -> AgentRun:
    provider = source if request.provider == "host_delegate" else request.provider
    source = " ".join(filter(None, (provider, request.model)))
    here = replace(caller, folder=caller.path(request.cwd or "."))
    return AgentRun(
        here, source, asked, request.session_id, request.task_id or f"task-{secrets.token_hex(4)}"
    )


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


async def preflight(
    lifecycle: RunLifecycle, caller: Caller, source: str, payload: Payload
) -> PreflightAnswer:
    try:
        request, warnings = requests.check(PreflightRequest, payload)
    except InvalidRequestError as invalid:
        return documents.preflight(payload, documents.INVALID.format("preflight"), *invalid.args)
    run = _run_of(request, caller, source, request.task)
    answer = documents.preflight(payload | {"task_id": run.task, "loop_id": run.loop}, *warnings)
    if not lifecycle.memories.is_on:
        answer["memory"]["status"] = "skipped"
        return answer | {"aos_status": "ok"}
    try:
        briefing = await lifecycle.before(run, recalls=request.memory_mode == "enabled", awaits_git=True)
    except ZerotuiError as error:
        return answer | {"warnings": [*warnings, str(error)]}
    _add_briefing(answer, briefing, request.memory_mode)
    return answer


async def postflight(
    lifecycle: RunLifecycle, caller: Caller, source: str, payload: Payload
) -> PostflightAnswer:
    try:
        request, warnings = requests.check(PostflightRequest, payload)
    except InvalidRequestError as invalid:
        return documents.postflight(payload, documents.INVALID.format("postflight"), *invalid.args)
    answer = documents.postflight(payload, "", *warnings)
    has_build_status = request.build_exit_code is not None or request.compile_exit_code is not None
    if request.validates or (request.compile_command and not has_build_status):
        warnings.append("no command is run here: report test_exit_code and build_exit_code")
    if not lifecycle.memories.is_on:
        status = FINAL_STATUS[request.outcome or "partial"]
        return answer | {"aos_status": "ok", "final_status": status, "warnings": [*warnings, "memory is off"]}
    try:
        run = replace(_run_of(request, caller, source), loop=request.loop_id)
        report = await lifecycle.after(run, request, is_reported=True)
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
