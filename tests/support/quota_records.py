"""These functions write quota windows as Codex and Claude Code give them."""

import json
import time
from datetime import UTC, datetime
from pathlib import Path

from tests.support import usage_records

CODEX_FILE = "sessions/2026/12/25/rollout-{}.jsonl"


def codex_window(minutes: object, percent: object, resets_at: object) -> dict[str, object]:
    return {"window_minutes": minutes, "used_percent": percent, "resets_at": resets_at}


def put_codex_windows(
    folder: Path, primary: object, secondary: object = None, name: str = "a", age: float = 0, **more: object
) -> Path:
    """Add a count of tokens to a transcript in Codex's folder."""
    limits = {"limit_id": "codex", "primary": primary, "secondary": secondary, **more}
    entry = {
        "timestamp": datetime.fromtimestamp(time.time() - age, UTC).isoformat(),
        "type": "event_msg",
        "payload": {"type": "token_count", "info": None, "rate_limits": limits},
    }
    return usage_records.put(folder / CODEX_FILE.format(name), json.dumps(entry).encode() + b"\n")


def status_line(
    session: str = "one", size: int = 200_000, **windows: tuple[object, object]
) -> dict[str, object]:
    """Return a status line's input. Each window is a percentage and a reset."""
    limits = {name: {"used_percentage": used, "resets_at": reset} for name, (used, reset) in windows.items()}
    event = {
        "hook_event_name": "StatusLine",
        "session_id": session,
        "context_window": {"context_window_size": size},
    }
    return event | ({"rate_limits": limits} if limits else {})
