"""These verbs report the cost, list and set prices, and say how full each context is."""

import datetime
import json
from dataclasses import asdict
from functools import cache
from typing import Annotated, Final, cast

import trio
from pydantic import Field

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.verbs.messages import pane_argument
from zerotui.config.config_file import Config
from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.costs import context_windows, prices, report, schema
from zerotui.features.costs.budget import Budget
from zerotui.features.costs.service import UsageReader
from zerotui.features.costs.settings import BudgetSettings
from zerotui.mux.service import Mux
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Risk, verb
from zerotui.text.charts import bar
from zerotui.text.strings import dollars, listing, seconds_in, table

SECTION = "Workbench"
_CHART_DAYS = 14
_CHART_CELLS = 40
_MAX_ROWS = 12
_COUNTS: Final = ("replies", "input", "cached", "cache_write", "output")


def _first_day(since: str) -> datetime.date:
    today = datetime.date.today()
    word = since.strip().lower()
    try:
        if (seconds := seconds_in(word)) is not None:
            return today - datetime.timedelta(days=max(seconds // 86_400 - 1, 0))
        return {"today": today, "month": today.replace(day=1)}.get(word) or datetime.date.fromisoformat(word)
    except (ValueError, OverflowError):
        raise UsageError(
            f"--since takes today, month, a span such as 7d, or YYYY-MM-DD, not {since!r}."
        ) from None


def _sum(total: schema.UsageTotal) -> str:
    is_partial = total["unpriced"] and total["usd"] is not None
    return dollars(total["usd"]) + (" + unpriced" if is_partial else "")


def _rows(kind: str, totals: dict[str, schema.UsageTotal]) -> list[tuple[str, ...]]:
    """Return a blank row, a heading, and a row for each of the dearest."""
    rows = [("",) * 7, tuple(name.upper().replace("_", " ") for name in (kind, *_COUNTS, "cost"))]
    for name, total in list(totals.items())[:_MAX_ROWS]:
        rows.append((name, *(f"{total[column]:,}" for column in _COUNTS), _sum(total)))
    if len(totals) > _MAX_ROWS:
        rows.append((f"{len(totals) - _MAX_ROWS} more in --json", *[""] * 6))
    return rows


def _show(cost: schema.CostReport) -> str:
    month = cost["month"]
    lines = [
        f"{dollars(cost['total_usd'])} for {cost['replies']:,} replies since {cost['since'] or 'the first'}",
        f"This month: {dollars(month['spent'])}" + (f" of {dollars(month['cap'])}" if month["cap"] else ""),
    ]
    if days := list(cost["by_day"].items())[-_CHART_DAYS:]:
        groups = {"agent": cost["by_agent"], "model": cost["by_model"], "workspace": cost["by_workspace"]}
        rows = [row for kind, totals in groups.items() for row in _rows(kind, totals)]
        most = max(each["usd"] or 0 for _, each in days)
        chart = [(day, _sum(each), bar(each["usd"] or 0, most, _CHART_CELLS)) for day, each in days]
        lines += [table(rows), "", table(chart)]
    if unpriced := cost["unpriced"]:
        lines.append(f"\nNo price for {listing(unpriced, 5)}. Set one with `zerotui cost price`.")
    return "\n".join([*lines, *cost["problems"][:_MAX_ROWS]])


@verb(schema.COST, Risk.READS, EVERYONE, section=SECTION, show=_show)
async def cost(
    mux: Mux,
    reader: UsageReader,
    budget: Budget,
    caller: Caller,
    progress: Progress,
    /,
    since: Annotated[
        str | None, Opt("today, month, a span such as 7d, or a date. All time by default.", "WHEN")
    ] = None,
) -> schema.CostReport:
    """Add up what the agent CLIs and the assistant have used, by agent, model, workspace and day."""
    first = max(_first_day(since), datetime.date(1971, 1, 1)) if since else None
    await mux.config.reload()
    reading = await reader.read(caller, progress.tell)
    lines = await budget.lines_since(first)
    month = await budget.update(None if first else lines)

    @cache
    def workspace_of(folder: str) -> str:
        workspace = mux.tree.workspace_around(folder) if folder else None
        return workspace.name if workspace else folder or "unknown"

    def add_up() -> schema.CostReport:
        whole = report.total(lines)
        return {
            "total_usd": whole["usd"] or 0,
            "replies": whole["replies"],
            "since": first.isoformat() if first else None,
            "by_agent": report.totals_by(lines, lambda line: line.agent),
            "by_model": report.totals_by(lines, lambda line: line.model),
            "by_workspace": report.totals_by(lines, lambda line: workspace_of(line.folder)),
            "by_day": dict(sorted(report.totals_by(lines, lambda line: line.day).items())),
            "unpriced": sorted({line.model for line in lines if line.usd is None}),
            "month": cast(schema.MonthlyCost, asdict(month)),
            "bytes_read": reading.bytes,
            "problems": reading.problems,
        }

    return await trio.to_thread.run_sync(add_up)


def _show_rates(*rates: float | None) -> list[str]:
    """Word some prices. One that is unset is the same as the first, which is for input."""
    return [f"{rates[0] if rate is None else rate:g}" for rate in rates]


def _show_prices(found: list[schema.PriceRow]) -> str:
    rows = []
    for each in found:
        rates = each["input"], each["output"], each["cache_write"], each["cache_read"]
        rows.append((each["name"], *_show_rates(*rates), each["source"]))
        if above := each["long_above"]:
            long = each["long_input"], each["long_output"], each["long_cache_write"], each["long_cache_read"]
            rows.append((f"  above {above:,}", *_show_rates(*long), ""))
    return table([("MODEL", "INPUT", "OUTPUT", "CACHE WRITE", "CACHE READ", "SOURCE"), *rows])


@verb(schema.LIST_PRICES, Risk.READS, EVERYONE, section=SECTION, show=_show_prices)
async def list_prices(config: Config, /) -> list[schema.PriceRow]:
    """List the prices, in dollars for a million tokens. Yours come first, and win."""
    await config.reload()
    tables = {"yours": config.of(BudgetSettings).prices, "built in": prices.built_in()}
    return [
        cast(schema.PriceRow, {"name": name, **price.model_dump(), "source": source})
        for source, entries in tables.items()
        for name, price in entries.items()
    ]


@verb(schema.SET_PRICE, Risk.WRITES, PEOPLE, section=SECTION)
async def set_price(
    config: Config,
    /,
    model: Annotated[str, Arg("A model's name, or a part of it."), Field(min_length=1, max_length=200)],
    input: Annotated[float | None, Opt("Dollars for a million tokens of input.", "USD")] = None,
    output: Annotated[float | None, Opt("Likewise, of output.", "USD")] = None,
    cache_write: Annotated[float | None, Opt("Likewise, written to a cache.", "USD")] = None,
    cache_read: Annotated[float | None, Opt("Likewise, read from a cache.", "USD")] = None,
    remove: Annotated[bool, Opt("Remove your price for it.")] = False,
    above: Annotated[
        int | None,
        Opt("Set the prices for prompts of more tokens than this. 0 removes those.", "TOKENS"),
        Field(ge=0),
    ] = None,
) -> None:
    """Set a price in config.toml. What you leave out stays as it was."""
    await config.reload()
    own = config.of(BudgetSettings).prices
    name = f"prices.{json.dumps(model.lower(), ensure_ascii=False)}"
    if remove and above is not None:
        raise UsageError("--remove takes the whole price. For only that of long prompts, use --above 0.")
    if remove and model.lower() not in own:
        raise ZerotuiError(f"You have no price for {model!r}. See `zerotui cost prices`.")
    if remove:
        await config.change(name, None)
        return
    before = own.get(model.lower()) or prices.built_in().get(model.lower())
    given = {"input": input, "output": output, "cache_write": cache_write, "cache_read": cache_read}
    rates = before.model_dump(exclude_none=True) if before else {}
    if above and not before:
        raise UsageError(f"Set the usual price of {model!r} first, without --above.")
    prefix = "long_" if above else ""
    rates |= {prefix + rate: usd for rate, usd in given.items() if usd is not None}
    if above:
        rates["long_above"] = above
    elif above == 0:
        rates = {rate: usd for rate, usd in rates.items() if not rate.startswith("long_")}
    if not rates.keys() >= {f"{prefix}input", f"{prefix}output"}:
        raise UsageError("A new price needs --input and --output, in dollars for a million tokens.")
    await config.change(name, "{" + ", ".join(f"{rate} = {usd!r}" for rate, usd in rates.items()) + "}")


def _show_contexts(found: list[schema.ContextRow]) -> str:
    rows = []
    for each in found:
        numbers = (f"{number:,}" if number else "-" for number in (each["tokens"], each["window"]))
        full = each["note"] or f"{each['percent']}%"
        rows.append((each["id"], each["name"], each["agent"], *numbers, full))
    none = "No agent is running. `zerotui new --agent KIND` starts one."
    return table([("ID", "NAME", "AGENT", "TOKENS", "WINDOW", "FULL"), *rows]) if rows else none


@verb(schema.LIST_CONTEXTS, Risk.READS, EVERYONE, section=SECTION, show=_show_contexts, recorded=False)
async def context(
    monitors: PaneMonitors,
    caller: Caller,
    /,
    target: Annotated[str | None, pane_argument("One agent's pane. All by default.")] = None,
) -> list[schema.ContextRow]:
    """Say how full each agent's context window is, as of its last reply."""
    chosen = [await monitors.find(target, caller)] if target else monitors.by_pane.values()
    found = await context_windows.rows(chosen)
    if target and not found:
        raise ZerotuiError(f"No agent runs in {target!r}. `zerotui context` lists the agents.")
    return found
