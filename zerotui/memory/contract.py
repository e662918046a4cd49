"""Serving Agent OS's contract, schema 1.0 to 1.2. A host always gets a document."""

import secrets
from dataclasses import asdict, replace

from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.memory import documents, requests
from zerotui.memory.documents import Document
from zerotui.memory.flights import Flights, Run
from zerotui.memory.requests import InvalidError, Postflight, Preflight


def _run(request: Preflight | Postflight, caller: Caller, host: str, asked: str = "") -> Run:
    own = "" if request.provider == "host_delegate" else request.provider
    host = " ".join(filter(None, (own or host, request.model)))
    here = replace(caller, folder=caller.path(request.cwd or "."))
    return Run(here, host, asked, request.session_id, request.task_id or f"task-{secrets.token_hex(4)}")


def _fill(document: Document, known: Document) -> Document:
    for name, value in known.items():
        if isinstance(value, dict) and isinstance(document.get(name), dict):
            _fill(document[name], value)
        else:
            document[name] = value
    return document


async def preflight(flights: Flights, caller: Caller, host: str, payload: Document) -> Document:
    try:
        request, warnings = requests.check(Preflight, payload)
    except InvalidError as invalid:
        return documents.preflight(payload, documents.INVALID.format("preflight"), *invalid.args)
    run = _run(request, caller, host, request.task)
    document = documents.preflight(payload | {"task_id": run.task, "loop_id": run.loop}, *warnings)
    if not flights.memories.is_on:
        return _fill(document, {"aos_status": "ok", "memory": {"status": "skipped"}})
    try:
        briefing = await flights.before(run, recalls=request.memory_mode == "enabled", awaits_git=True)
    except ZerotuiError as error:
        return _fill(document, {"warnings": [*warnings, str(error)]})
    router, status = briefing.task.router(), "degraded" if briefing.warnings else "ok"
    return _fill(
        document,
        {
            "aos_status": status,
            "classification": briefing.task.classification(),
            "router": router,
            "memory": {
                "retrieved": len(briefing.memories),
                "memories": [each for each in briefing.memories if not each["is_hypothesis"]],
                "hypotheses": [each for each in briefing.memories if each["is_hypothesis"]],
                "ranking": [each.ranking() for each in briefing.recalled],
                "status": {"enabled": status, "disabled": "skipped", "fallback": "fallback"}[
                    request.memory_mode
                ],
                "injection": asdict(briefing.injection) | {"char_count": len(briefing.injection.text)},
            },
            "skill": {name: router[name] for name in ("lead_skill", "support_skills")},
            "warnings": [*warnings, *briefing.warnings],
            "artifacts": {"turn": briefing.turn} if briefing.turn else {},
        },
    )


async def postflight(flights: Flights, caller: Caller, host: str, payload: Document) -> Document:
    try:
        request, warnings = requests.check(Postflight, payload)
    except InvalidError as invalid:
        return documents.postflight(payload, documents.INVALID.format("postflight"), *invalid.args)
    document, memories = documents.postflight(payload, "", *warnings), flights.memories
    if request.validates or (
        request.compile_command and request.build_exit_code is request.compile_exit_code is None
    ):
        warnings.append("no command is run here: report test_exit_code and build_exit_code")
    if not memories.is_on:
        status = {"success": "completed", "failure": "failed"}.get(request.outcome or "", "partial")
        return _fill(
            document, {"aos_status": "ok", "final_status": status, "warnings": [*warnings, "memory is off"]}
        )
    try:
        run = replace(_run(request, caller, host), loop=request.loop_id)
        report = await flights.after(run, request, is_reported=True)
    except ZerotuiError as error:
        return _fill(document, {"aos_error": str(error)})
    _fill(document, report | {"aos_status": "degraded" if report["warnings"] else "ok"})
    path = str(memories.path)
    return _fill(
        document,
        {"evidence_path": path, "evidence": {"path": path}, "warnings": warnings + report["warnings"]},
    )
