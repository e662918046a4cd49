"""Codex writes its account's quota windows into the transcript, with each count of tokens."""

import os
from contextlib import suppress
from datetime import datetime
from itertools import islice

from zerotui.agents.quota_windows import QuotaWindow, checked_window
from zerotui.agents.record_format import ENTRY_ERRORS
from zerotui.platform import json_lines

_MOST_BYTES = 4 << 20
_MOST_ENTRIES = 50  # with an API key, no entry has any window
_WHOLE_ACCOUNT = (None, "codex")  # other ids are those of one model's own allowance


def windows_in_transcript(path: str) -> list[QuotaWindow]:
    """Return the last windows that a transcript holds. This blocks, and may raise ``OSError``."""
    entries = json_lines.read_backward(path, [b'"rate_limits"'], _MOST_BYTES)
    for entry in islice(entries, _MOST_ENTRIES):
        with suppress(*ENTRY_ERRORS):
            if entry["payload"]["type"] == "token_count" and (windows := _windows(entry, path)):
                return windows
    return []


def _windows(entry: json_lines.Entry, path: str) -> list[QuotaWindow]:
    limits = entry["payload"]["rate_limits"]
    if limits.get("limit_id") not in _WHOLE_ACCOUNT:
        return []
    # An entry dated in the future would outrank all that come after it.
    written = min(datetime.fromisoformat(entry["timestamp"]).timestamp(), os.path.getmtime(path))
    windows = (
        checked_window(each.get("window_minutes"), each.get("used_percent"), each.get("resets_at"), written)
        for each in (limits.get("primary"), limits.get("secondary"))
        if isinstance(each, dict)
    )
    return list(filter(None, windows))
