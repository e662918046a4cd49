"""The cost report, the price table, and how full each context is."""

import datetime
import json
from dataclasses import asdict
from functools import cache
from typing import Annotated, Any

import trio
from pydantic import Field

from zerotui.agents.roster import Roster
from zerotui.assistant.office import Office
from zerotui.core.callers import Caller
from zerotui.core.charts import bar
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.settings import Config
from zerotui.core.store import Store
from zerotui.core.text import dollars, listing, seconds_in, table
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Risk, verb
from zerotui.workbench.costs import contexts, prices, report
from zerotui.workbench.costs.budget import Budget, start_of
from zerotui.workbench.costs.meter import Meter
from zerotui.workbench.repos.worktree_verbs import SECTION

_CHART_DAYS, _CHART_CELLS, _MAX_ROWS = 14, 40, 12


def _first_day(since: str) -> datetime.date:
    today, word = datetime.date.today(), since.strip().lower()
    try:
        if (seconds := seconds_in(word)) is not None:
            return today - datetime.timedelta(days=max(seconds // 86_400 - 1, 0))
        return {"today": today, "month": today.replace(day=1)}.get(word) or datetime.date.fromisoformat(word)
    except (ValueError, OverflowError):
        raise UsageError(
            f"--since takes today, month, a span such as 7d, or YYYY-MM-DD, not {since!r}."
        ) from None


def _sum(entry: dict[str, Any]) -> str:
    return dollars(entry["usd"]) + " + unpriced" * bool(entry["unpriced"] and entry["usd"] is not None)


def _show(cost: dict[str, Any]) -> str:
    lines = [
        f"{dollars(cost['total_usd'])} for {cost['replies']:,} replies since {cost['since'] or 'the first'}"
    ]
    month = cost["month"]
    lines.append(
        f"This month: {dollars(month['spent'])}" + f" of {dollars(month['cap'])}" * bool(month["cap"])
    )
    rows: list[tuple[str, ...]] = []
    for kind in ("agent", "model", "workspace") if cost["replies"] else ():
        entries, columns = (
            list(cost[f"by_{kind}"].items()),
            ("replies", "input", "cached", "cache_write", "output"),
        )
        rows += [("",) * 7, tuple(name.upper().replace("_", " ") for name in (kind, *columns, "cost"))]
        rows += [(name, *(f"{each[c]:,}" for c in columns), _sum(each)) for name, each in entries[:_MAX_ROWS]]
        rows += [(f"{len(entries) - _MAX_ROWS} more in --json", *[""] * 6)] * (len(entries) > _MAX_ROWS)
    if days := list(cost["by_day"].items())[-_CHART_DAYS:]:
        most = max(each["usd"] or 0 for _, each in days)
        lines += [
            table(rows),
            "",
            table([(day, _sum(e), bar(e["usd"] or 0, most, _CHART_CELLS)) for day, e in days]),
        ]
    if unpriced := cost["unpriced"]:
        lines.append(f"\nNo price for {listing(unpriced, 5)}. Set one with `zerotui cost price`.")
    return "\n".join([*lines, *cost["problems"][:_MAX_ROWS]])


@verb("cost", Risk.READS, EVERYONE, section=SECTION, show=_show)
async def cost(
    office: Office,
    meter: Meter,
    budget: Budget,
    store: Store,
    caller: Caller,
    progress: Progress,
    /,
    since: Annotated[
        str | None, Opt("today, month, a span such as 7d, or a date. All time by default.", "WHEN")
    ] = None,
) -> dict[str, Any]:
    """Add up what the agent CLIs and the assistant have used, by agent, model, workspace and day."""
    first = max(_first_day(since), datetime.date(1971, 1, 1)) if since else None
    await office.config.reload()
    reading = await meter.read(caller, progress.tell)
    lines = await report.lines_since(store, start_of(first) if first else 0, office.config.settings.prices)

    @cache
    def workspace_of(folder: str) -> str:
        workspace = office.mux.tree.workspace_around(folder) if folder else None
        return workspace.name if workspace else folder or "unknown"

    def add_up() -> dict[str, Any]:
        whole = report.total(lines)
        return {
            "total_usd": whole["usd"] or 0,
            "replies": whole["replies"],
            "since": first and first.isoformat(),
            "by_agent": report.by(lines, lambda line: line.agent),
            "by_model": report.by(lines, lambda line: line.model),
            "by_workspace": report.by(lines, lambda line: workspace_of(line.folder)),
            "by_day": dict(sorted(report.by(lines, lambda line: line.day).items())),
            "unpriced": sorted({line.model for line in lines if line.usd is None}),
        }

    about = {
        "month": asdict(await budget.update()),
        "bytes_read": reading.bytes,
        "problems": reading.problems,
    }
    return await trio.to_thread.run_sync(add_up) | about


def _show_prices(found: list[dict[str, Any]]) -> str:
    columns = ("input", "output", "cache_write", "cache_read")
    rows = [
        (e["name"], *(f"{e['input'] if e[c] is None else e[c]:g}" for c in columns), e["source"])
        for e in found
    ]
    return table([("MODEL", "INPUT", "OUTPUT", "CACHE WRITE", "CACHE READ", "SOURCE"), *rows])


@verb("cost prices", Risk.READS, EVERYONE, section=SECTION, show=_show_prices)
async def list_prices(config: Config, /) -> list[dict[str, Any]]:
    """List the prices, in dollars for a million tokens. Yours come first, and win."""
    await config.reload()
    tables = {"yours": config.settings.prices, "built in": prices.built_in()}
    return [
        {"name": name, **price.model_dump(), "source": source}
        for source, entries in tables.items()
        for name, price in entries.items()
    ]


@verb("cost price", Risk.WRITES, PEOPLE, section=SECTION)
async def set_price(
    config: Config,
    /,
    model: Annotated[str, Arg("A model's name, or a part of it."), Field(min_length=1, max_length=200)],
    input: Annotated[float | None, Opt("Dollars for a million tokens of input.", "USD")] = None,
    output: Annotated[float | None, Opt("Likewise, of output.", "USD")] = None,
    cache_write: Annotated[float | None, Opt("Likewise, written to a cache.", "USD")] = None,
    cache_read: Annotated[float | None, Opt("Likewise, read from a cache.", "USD")] = None,
    remove: Annotated[bool, Opt("Remove your price for it.")] = False,
) -> None:
    """Set a price in config.toml. What you leave out stays as it was."""
    await config.reload()
    own, name = config.settings.prices, f"prices.{json.dumps(model.lower(), ensure_ascii=False)}"
    if remove and model.lower() not in own:
        raise ZerotuiError(f"You have no price for {model!r}. See `zerotui cost prices`.")
    if remove:
        await config.change(name, None)
        return
    before = own.get(model.lower()) or prices.built_in().get(model.lower())
    given = {"input": input, "output": output, "cache_write": cache_write, "cache_read": cache_read}
    rates = before.model_dump(exclude_none=True) if before else {}
    rates |= {rate: usd for rate, usd in given.items() if usd is not None}
    if not rates.keys() >= {"input", "output"}:
        raise UsageError("A new price needs --input and --output, in dollars for a million tokens.")
    await config.change(name, "{" + ", ".join(f"{rate} = {usd!r}" for rate, usd in rates.items()) + "}")


def _show_contexts(found: list[dict[str, Any]]) -> str:
    rows = [
        (
            *(each["id"], each["name"], each["agent"]),
            *(f"{each[name]:,}" if each[name] else "-" for name in ("tokens", "window")),
            each["note"] or f"{each['percent']}%",
        )
        for each in found
    ]
    none = "No agent is running. `zerotui new --agent KIND` starts one."
    return table([("ID", "NAME", "AGENT", "TOKENS", "WINDOW", "FULL"), *rows]) if rows else none


@verb("context", Risk.READS, EVERYONE, section=SECTION, show=_show_contexts, recorded=False)
async def context(
    roster: Roster,
    caller: Caller,
    /,
    target: Annotated[str | None, Arg("One agent's pane. All by default.", "TARGET", complete="ls")] = None,
) -> list[dict[str, Any]]:
    """Say how full each agent's context window is, as of its last reply."""
    found = await contexts.of([await roster.find(target, caller)] if target else roster.watches.values())
    if target and not found:
        raise ZerotuiError(f"No agent runs in {target!r}. `zerotui context` lists the agents.")
    return list(map(asdict, found))
