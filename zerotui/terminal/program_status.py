"""By the Program Status Protocol (OSC 7501), a program says what it is doing.

A report is ``key=value`` pairs joined by colons. Its ``id`` is a path that names a record, and a
report with no id is about the program as a whole.
"""

import base64
from typing import TypedDict

from zerotui.protocol.wire import AgentState
from zerotui.text.strings import one_line

_BY_URGENCY: tuple[AgentState, ...] = ("blocked", "error", "working", "done", "idle")
_MAX_RECORDS = 64
_MAX_REPORT = 8192
_MAX_MESSAGE = 2048


class StatusRecord(TypedDict):
    """This is the last status that a program has reported, of itself or of one part."""

    state: AgentState
    kind: str  # what a blocked program needs: permission, question or auth
    app: str
    message: str


def apply(records: dict[str, StatusRecord], report: str) -> bool:
    """Take in a report, and return whether it ends a turn. A malformed one is ignored."""
    fields = {key.strip(): value.strip() for key, _, value in (f.partition("=") for f in report.split(":"))}
    state, name = fields.get("state"), fields.get("id", "")
    if state == "clear":
        for other in [other for other in records if not name or f"{other}/".startswith(f"{name}/")]:
            del records[other]
    if state not in _BY_URGENCY or len(report) > _MAX_REPORT:
        return False
    before = records.pop(name, None)
    if len(records) >= _MAX_RECORDS:
        del records[next(other for other in records if other)]
    kind, app = (one_line(fields.get(key, ""), 32) for key in ("kind", "app"))
    message = one_line(from_base64(fields.get("msg", "")), _MAX_MESSAGE)
    records[name] = StatusRecord(state=state, kind=kind, app=app, message=message)
    was_at_work = before is not None and before["state"] == "working"
    is_news = before is None or before["state"] != state
    return not name and ((state in ("done", "error") and is_news) or (state == "idle" and was_at_work))


def summary(records: dict[str, StatusRecord]) -> StatusRecord | None:
    """Return the record that stands for the program.

    A blocked part blocks the whole. Other parts, such as background jobs, count only with no whole.
    """
    urgent = min(records.values(), key=lambda record: _BY_URGENCY.index(record["state"]), default=None)
    return urgent if urgent and urgent["state"] == "blocked" else records.get("", urgent)


def from_base64(encoded: str) -> str:
    """Decode a text, with or without its padding. A malformed one is empty."""
    try:
        return base64.b64decode(encoded.rstrip("=") + "==").decode(errors="replace")
    except ValueError:
        return ""
