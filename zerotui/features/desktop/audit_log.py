"""The audit log has one line of JSON for each desktop call, in a file for each day."""

import json
import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import cast

from zerotui.features.desktop.schema import AuditEntry
from zerotui.platform import json_lines
from zerotui.platform.user_files import os_errors_as


@contextmanager
def recording(folder: Path, caller: str, verb: str, arguments: Mapping[str, object]) -> Iterator[None]:
    """Record a call and its outcome. The file opens first, so that what cannot be recorded is not done."""
    now = datetime.now().astimezone()
    entry = {"ts": now.isoformat(timespec="milliseconds"), "caller": caller, "verb": verb, "args": arguments}
    with os_errors_as(f"Cannot write the audit log in {folder}", "Nothing was done."):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        log = os.open(folder / f"{now.date()}.jsonl", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    failure: str | None = "It was stopped."
    try:
        yield
        failure = None
    except Exception as error:
        failure = str(error)
        raise
    finally:
        with open(log, "w", encoding="ascii") as file:
            print(json.dumps(entry | {"ok": failure is None, "error": failure}), file=file)


def latest(folder: Path, count: int, caller: str | None = None) -> list[AuditEntry]:
    """Return the latest entries, of one caller or of all, oldest first. This call blocks."""
    found: list[AuditEntry] = []
    for path in sorted(folder.glob("*.jsonl"), reverse=True):
        if len(found) >= count:
            break
        with path.open("rb") as lines:
            whole = (cast(AuditEntry, entry) for entry, _ in json_lines.read_onward(lines) if entry)
            wanted = (entry for entry in whole if caller in (None, entry["caller"]))
            found[:0] = deque(wanted, maxlen=count - len(found))
    return found
