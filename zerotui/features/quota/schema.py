"""These are the result and the events of the quota and context meters."""

from typing import TypedDict

from zerotui.features.costs.schema import ContextRow
from zerotui.protocol.calls import Call
from zerotui.protocol.events import StateEvent, UiEvent


class PaneContext(ContextRow):
    """This is one agent's context, as ``zerotui context`` gives it, and whether that is nearly full."""

    near_end: bool


class QuotaRow(TypedDict):
    """A row gives one window of one account. An account with no known window has one row, of nulls."""

    agent: str  # its profile
    window_minutes: int | None
    used_percent: float | None
    resets_at: str | None
    seen_at: str | None  # when its CLI gave these numbers
    near_end: bool
    note: str  # why the percentage is missing
    limit: str | None  # the refusal that holds the account just now, which may be newer than the numbers
    account: str
    account_key: str
    panes: list[PaneContext]  # the account's running agents


class MeterNearEnd(UiEvent):
    """A window or a context has reached the percentage at which to warn."""

    name: str  # the account's or the pane's
    window_minutes: int | None  # None for a context
    used_percent: float
    resets_at: str | None


class MetersChanged(StateEvent):
    """This names the fullest window or context among those that are near their end, if any is."""

    name: str = ""
    window_minutes: int | None = None
    used_percent: float = 0
    others: int = 0


LIST_QUOTAS = Call[list[QuotaRow]]("quota")
