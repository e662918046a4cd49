"""The shapes of Agent OS's answers. The command line fails open with these, so they import little."""

import json
from typing import Any

from zerotui.core.errors import RefusedError, ZerotuiError

VERSIONS = ("1.0", "1.1", "1.2")
INVALID = "invalid {} request"
MAX_PAYLOAD = 16 << 20
BUDGET_SECONDS = 1.2  # for a preflight, from the start of its command

Document = dict[str, Any]


def parse(payload: str) -> Document:
    if len(payload) > MAX_PAYLOAD:
        raise ZerotuiError(
            f"A payload may have {MAX_PAYLOAD >> 20} MB. Leave out the diff or the tests' output."
        )
    try:
        # Through UTF-8 and back, since JSON can spell half a character.
        found = json.loads(
            json.dumps(json.loads(payload.lstrip("\ufeff")), ensure_ascii=False).encode(errors="replace")
        )
    except (ValueError, RecursionError) as error:
        raise ZerotuiError(f"The payload is not valid JSON: {error}.") from None
    if not isinstance(found, dict):
        raise ZerotuiError("The payload must be a JSON object.")
    return found


def refusal(document: Document) -> ZerotuiError | None:
    """Status 3, beside the fallback document."""
    invalid = INVALID.format(document["phase"])
    if invalid not in (document.get("aos_error"), *document["warnings"][:1]):
        return None
    return RefusedError("; ".join(dict.fromkeys([invalid, *document["warnings"]])))


def _opening(phase: str, request: Document) -> Document:
    """The version is echoed, and all get the same shape."""
    version = request.get("schema_version")
    return {
        "schema_version": version if version in VERSIONS else VERSIONS[-1],
        "phase": phase,
        "aos_status": "fallback",
        **{
            name: x if isinstance(x := request.get(name), str) else ""
            for name in ("task_id", "loop_id", "session_id")
        },
    }


def preflight(request: Document, *warnings: str) -> Document:
    """A fallback, until it is filled in."""
    return _opening("preflight", request) | {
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


def postflight(request: Document, error: str = "", *warnings: str) -> Document:
    return _opening("postflight", request) | {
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
        "learning": {
            "candidates_recorded": 0,
            "hypotheses_pending_review": 0,
            "promoted": 0,
            "needs_review": False,
        },
        "replayed": False,
        "aos_error": error,
        "warnings": list(warnings),
    }
