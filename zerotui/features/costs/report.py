"""These functions add up the replies by agent, model, workspace and day."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from zerotui.features.costs import prices
from zerotui.features.costs.schema import UsageTotal
from zerotui.features.costs.settings import Price
from zerotui.runtime.store import Store

_TOKENS = ("input", "cached", "cache_write", "cache_write_1h", "output")
_PROMPT = "input + cached + cache_write"
# `tier` counts the thresholds that a prompt is past, so any one prompt of a line can stand for them all.
# The day and the tier come first, as numbers, since that is much quicker to sort.
_SUMS = f"""
    SELECT agent, model, folder, date(time, 'unixepoch', 'localtime'), count(*), sum(usd), {_PROMPT},
        {", ".join(f"total({name})" for name in _TOKENS)}
    FROM usage WHERE time >= ?
    GROUP BY unixepoch(time, 'unixepoch', 'localtime') / 86400, {{tier}} * 2 + (usd IS NULL),
        folder, model, agent
"""


class CostLine(NamedTuple):
    """A line sums the replies of one agent and model, in one folder on one day, that have one price."""

    agent: str
    model: str
    folder: str
    day: str
    replies: int
    tokens: Mapping[str, int]
    usd: float | None  # None if it has no price


async def lines_since(store: Store, moment: float, own: Mapping[str, Price]) -> list[CostLine]:
    """Return the priced lines from a moment on."""
    pricer = prices.Pricer(own)
    sizes = prices.thresholds(own)
    cases = (f"WHEN {_PROMPT} <= {size} THEN {tier}" for tier, size in enumerate(sizes))
    query = _SUMS.format(tier=f"CASE {' '.join(cases)} ELSE {len(sizes)} END")

    def priced(row: Any) -> CostLine:
        agent, model, folder, day, replies, stated, prompt, *counts = row
        tokens = dict(zip(_TOKENS, map(int, counts), strict=True))
        is_local = agent == "assistant" and stated == 0
        usd = stated if is_local else pricer.cost(model, tokens, prompt, stated)
        return CostLine(agent, model, folder, day, replies, tokens, usd)

    return await store.transact(lambda database: [priced(row) for row in database.execute(query, (moment,))])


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
