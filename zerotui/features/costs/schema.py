"""These are the results, calls and events of the cost verbs."""

from typing import Literal, TypedDict

from zerotui.protocol.calls import Call
from zerotui.protocol.events import StateEvent

BudgetLevel = Literal["under", "near", "over"]


class BudgetChanged(StateEvent):
    """The month's cost, or its cap, has changed."""

    spent: float = 0  # this month
    cap: float | None = None
    level: BudgetLevel = "under"
    unpriced: int = 0  # replies that the sum leaves out


class MonthlyCost(TypedDict):
    """The month's cost is given as in :class:`BudgetChanged`."""

    spent: float
    cap: float | None
    level: BudgetLevel
    unpriced: int


class UsageTotal(TypedDict):
    """A total adds up some replies' tokens and cost."""

    replies: int
    input: int
    cached: int
    cache_write: int
    output: int
    usd: float | None  # without the unpriced replies, and None if there are only those
    unpriced: int


class CostReport(TypedDict):
    """A report adds up the replies of a period in several ways."""

    total_usd: float
    replies: int
    since: str | None
    by_agent: dict[str, UsageTotal]
    by_model: dict[str, UsageTotal]
    by_workspace: dict[str, UsageTotal]
    by_day: dict[str, UsageTotal]
    unpriced: list[str]  # models
    month: MonthlyCost
    bytes_read: int
    problems: list[str]


class PriceRow(TypedDict):
    """A row gives one model's prices, in dollars for a million tokens."""

    name: str
    input: float
    output: float
    cache_write: float | None
    cache_read: float | None
    cache_write_1h: float | None
    long_above: int | None  # a prompt of more tokens than this has the prices below
    long_input: float | None
    long_output: float | None
    long_cache_write: float | None
    long_cache_read: float | None
    long_cache_write_1h: float | None
    source: str


class ContextRow(TypedDict):
    """A row says how full the context window of the agent in one pane is."""

    id: str
    name: str
    agent: str
    tokens: int | None
    window: int | None
    percent: int | None
    note: str  # why a number is missing


COST = Call[CostReport]("cost")
LIST_PRICES = Call[list[PriceRow]]("cost prices")
SET_PRICE = Call[None]("cost price")
LIST_CONTEXTS = Call[list[ContextRow]]("context")
