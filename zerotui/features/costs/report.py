"""These functions add up the replies by agent, model, workspace and day."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from zerotui.features.costs import prices
from zerotui.features.costs.schema import UsageTotal
from zerotui.features.costs.settings import Price
from zerotui.runtime.store import Store

_TOKENS = ("input", "cached", "cache_write", "cache_write_1h", "output")
_SUMS = f"""
    SELECT agent, model, folder, date(time, 'unixepoch', 'localtime') AS day, count(*), sum(usd),
        {", ".join(f"total({name})" for name in _TOKENS)}
    FROM usage WHERE time >= ? GROUP BY agent, model, folder, day, usd IS NULL
"""


class CostLine(NamedTuple):
    """A line sums the replies of one agent and model, in one folder on one day."""

    agent: str
    model: str
    folder: str
    day: str
    replies: int
    tokens: Mapping[str, int]
    usd: float | None  # None if it has no price


async def lines_since(store: Store, moment: float, own: Mapping[str, Price]) -> list[CostLine]:
    """Return the priced lines from a moment on."""

    def priced(row: Any) -> CostLine:
        agent, model, folder, day, replies, stated, *counts = row
        tokens = dict(zip(_TOKENS, map(int, counts), strict=True))
        is_local = agent == "assistant" and stated == 0
        usd = stated if is_local else prices.cost(model, tokens, stated, own)
        return CostLine(agent, model, folder, day, replies, tokens, usd)

    return await store.transact(lambda database: [priced(row) for row in database.execute(_SUMS, (moment,))])


def total(lines: Sequence[CostLine]) -> UsageTotal:
    """Add up some lines."""
    sums = [line.usd for line in lines if line.usd is not None]
    return {
        "replies": sum(line.replies for line in lines),
        "input": sum(line.tokens["input"] for line in lines),
        "cached": sum(line.tokens["cached"] for line in lines),
        "cache_write": sum(line.tokens["cache_write"] for line in lines),
        "output": sum(line.tokens["output"] for line in lines),
        "usd": round(sum(sums), 8) if sums or not lines else None,
        "unpriced": sum(line.replies for line in lines if line.usd is None),
    }


def totals_by(lines: Iterable[CostLine], name_of: Callable[[CostLine], str]) -> dict[str, UsageTotal]:
    """Add up the lines under each name, the dearest first."""
    groups = defaultdict(list)
    for line in lines:
        groups[name_of(line)].append(line)
    totals = {name: total(group) for name, group in sorted(groups.items())}
    return dict(sorted(totals.items(), key=lambda item: -(item[1]["usd"] or 0)))
