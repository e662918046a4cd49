"""Claude Code hands a subscriber's quota windows to its status line."""

from collections.abc import Mapping

from zerotui.agents.quota_windows import QuotaWindow, checked_window

_MINUTES = {"five_hour": 300, "seven_day": 10_080}


def windows_in_hook(payload: Mapping[str, object], now: float) -> list[QuotaWindow]:
    limits = payload.get("rate_limits")
    if not isinstance(limits, dict):
        return []
    windows = (
        checked_window(minutes, each.get("used_percentage"), each.get("resets_at"), now)
        for name, minutes in _MINUTES.items()
        if isinstance(each := limits.get(name), dict)
    )
    return list(filter(None, windows))
