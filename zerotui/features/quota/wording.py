"""These functions word windows and contexts, alike for the command line and the UI."""

import time
from datetime import datetime
from itertools import groupby

from zerotui.features.quota.schema import PaneContext, QuotaRow
from zerotui.text.strings import duration

UNKNOWN = "unknown"
NOTHING_KNOWN = "No agent is running, and no quota is on record."


def by_account(rows: list[QuotaRow]) -> list[list[QuotaRow]]:
    return [list(group) for _, group in groupby(rows, lambda row: row["account_key"])]


def window_name(minutes: int | None) -> str:
    """Name a window by its length, as in ``5h``. What has no length is a context."""
    if minutes is None:
        return "context"
    size, unit = next(each for each in ((1440, "d"), (60, "h"), (1, "m")) if minutes % each[0] == 0)
    return f"{minutes // size}{unit}"


def meter_of(row: QuotaRow) -> str:
    return window_name(row["window_minutes"]) if row["window_minutes"] else "quota"


def percent(used: float | None) -> str:
    """Round down, so that only what is full reads 100%."""
    return UNKNOWN if used is None else f"{int(used)}%"


def reset(moment: str) -> str:
    """Word a reset, as in ``in 3h (Sat 19:20)``."""
    local = datetime.fromisoformat(moment).astimezone()
    left = local.timestamp() - time.time()
    day = f"{local:%a}" if left < 6 * 86_400 else f"{local:%b} {local.day}"
    return f"in {duration(left)} ({day} {local:%H:%M})"


def window_note(row: QuotaRow, account: list[QuotaRow]) -> str:
    """Word a window's reset. An account's first row tells of a limit that no full window explains."""
    if row["limit"] and row is account[0] and all((each["used_percent"] or 0) < 100 for each in account):
        return f"stopped: {row['limit']}"
    return row["note"] or (
        f"resets {reset(row['resets_at'])}" if row["resets_at"] else "its reset is unknown"
    )


def age(moment: str) -> str:
    return f"{duration(time.time() - datetime.fromisoformat(moment).timestamp())} ago"


def context_note(context: PaneContext) -> str:
    tokens, window = context["tokens"], context["window"]
    if tokens and window:
        return f"{tokens:,} of {window:,} tokens"
    return f"{tokens:,} tokens; {context['note']}" if tokens else context["note"]
