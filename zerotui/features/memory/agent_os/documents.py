"""These are the fallback answers of Agent OS's contract, which show every key of an answer.

The command line fails open with them, so this module imports little.
"""

import json
from typing import TYPE_CHECKING, Any

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.platform.deadlines import deadline
from zerotui.protocol.calls import Call

if TYPE_CHECKING:
    from zerotui.features.memory.schema import ContractAnswer, Learning, PostflightAnswer, PreflightAnswer

VERSIONS = ("1.0", "1.1", "1.2")
INVALID = "invalid {} request"
MAX_PAYLOAD = 16 << 20
BUDGET_SECONDS = deadline("preflight", 1.2)  # for a preflight, from the start of its command
PREFLIGHT = Call["PreflightAnswer"]("memory preflight")  # not in schema.py, which is slow to import

Payload = dict[str, Any]  # a request before it is checked, which can be any JSON object


def parse(payload: str) -> Payload:
    if len(payload) > MAX_PAYLOAD:
        raise ZerotuiError(
            f"A payload may have {MAX_PAYLOAD >> 20} MB. Leave out the diff or the tests' output."
        )
    try:
        found = json.loads(payload.lstrip("\ufeff"))
        # Through UTF-8 and back, since JSON can spell half a character.
        found = json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise ZerotuiError(f"The payload is not valid JSON: {error}.") from None
    if not isinstance(found, dict):
        raise ZerotuiError("The payload must be a JSON object.")
    return found


def refusal(document: "PreflightAnswer | PostflightAnswer") -> ZerotuiError | None:
    """Return the error, of status 3, that goes beside the answer to an invalid request."""
    invalid = INVALID.format(document["phase"])
    is_the_error = "aos_error" in document and document["aos_error"] == invalid
    if not is_the_error and invalid not in document["warnings"][:1]:
        return None
    return RefusedError("; ".join(dict.fromkeys([invalid, *document["warnings"]])))


def _opening(phase: str, request: Payload) -> "ContractAnswer":
    """Return the keys that start every answer. The version is echoed, and all versions get the same shape."""
    texts = {name: value for name, value in request.items() if isinstance(value, str)}
    version = texts.get("schema_version", "")
    return {
        "schema_version": version if version in VERSIONS else VERSIONS[-1],
        "phase": phase,
        "aos_status": "fallback",
        "task_id": texts.get("task_id", ""),
        "loop_id": texts.get("loop_id", ""),
        "session_id": texts.get("session_id", ""),
    }


def nothing_learned() -> "Learning":
    return {"candidates_recorded": 0, "hypotheses_pending_review": 0, "promoted": 0, "needs_review": False}


def preflight(request: Payload, *warnings: str) -> "PreflightAnswer":
    """Return a preflight's answer, which is the fallback until it is filled in."""
    return {
        **_opening("preflight", request),
        "classification": {
            "category": "",
            "domains": [],
            "roles": [],
            "keywords": [],
            "difficulty": "medium",
        },
        "router": {
            "intent": "",
            "taxonomy": "abstract",
            "lead_skill": "",
            "lead_role": None,
            "support_skills": [],
            "support_roles": [],
            "confidence": "low",
            "confidence_numeric": 0.0,
            "route_mode": "lexical",
            "escalation_reason": None,
            "fallback_reason": None,
            "artifact": {},
        },
        "memory": {
            "retrieved": 0,
            "memories": [],
            "hypotheses": [],
            "ranking": [],
            "status": "fallback",
            "injection": {
                "text": "",
                "structured": [],
                "char_count": 0,
                "truncated": False,
                "memory_ids": [],
                "dropped": [],
            },
        },
        "skill": {"lead_skill": "", "support_skills": []},
        "warnings": list(warnings),
        "artifacts": {},
    }


def postflight(request: Payload, error: str = "", *warnings: str) -> "PostflightAnswer":
    """Return a postflight's answer, which is the fallback until it is filled in."""
    return {
        **_opening("postflight", request),
        "final_status": "failed",
        "evidence_path": "",
        "evidence": {
            "path": "",
            "repo_resolved": False,
            "files_changed": [],
            "preexisting_files": [],
            "before_source": "",
            "test_passed": None,
        },
        "recovery": {
            "failures_detected": 0,
            "recovery_attempted": False,
            "recovery_success": False,
            "final_status": None,
            "plan": None,
        },
        "learning": nothing_learned(),
        "replayed": False,
        "aos_error": error,
        "warnings": list(warnings),
    }
