"""This verb lists the agents' turns."""

import re
import time
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Annotated

import trio
from pydantic import Field

from zerotui.agents.token_usage import ReplyUsage
from zerotui.agents.turns.measurements import TurnMeasurements
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.service import Turns
from zerotui.agents.turns.table import TurnTable
from zerotui.agents.verbs.messages import SECTION, pane_argument
from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.costs import prices
from zerotui.features.costs.settings import BudgetSettings, Price
from zerotui.features.timeline.schema import LIST_TURNS, TurnRow
from zerotui.mux.service import Mux
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Opt, Progress, Risk, verb
from zerotui.text.strings import clock_time, dollars, duration, iso_time, one_line, seconds_in, shorten, table

_MEASURING_SECONDS = 3.0
_TEXT_CELLS = 36


def _moment(since: str) -> float:
    word = since.strip().lower()
    if (seconds := seconds_in(word)) is not None:
        return time.time() - seconds
    now = datetime.now().astimezone()
    days = {"today": now.date(), "yesterday": now.date() - timedelta(days=1)}
    try:
        if re.fullmatch(r"\d\d?:\d\d", word):
            moment = datetime.fromisoformat(f"{now.date()} {word:0>5}").astimezone()
            return (moment if moment <= now else moment - timedelta(days=1)).timestamp()
        return datetime.fromisoformat(str(days.get(word, word)).upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        forms = "a span such as 8h, a time such as 22:00, today, yesterday or a date"
        raise UsageError(f"--since takes {forms}, not {since!r}.") from None


def _gist(turn: TurnRow) -> str | None:
    """Return the prompt without what zerotui has put before it: a heading, a briefing or earlier results."""
    prompt = turn["prompt"] or ""
    if turn["sender"] == turn["agent"] and prompt.startswith("<"):
        return "(news of a background job)"
    if prompt.startswith(("[Hand-over:", "Your task follows on")):
        return re.split(r"\n(?:Your task|Finish its task\..*):\n", prompt)[-1]
    return prompt.partition("\n")[2] if prompt.startswith("[Message from") else prompt


def _row(turn: Turn, own_prices: Mapping[str, Price]) -> TurnRow:
    replies = [ReplyUsage(*each) for each in turn.usage]
    usd = prices.price_of(replies, own_prices)
    is_done = turn.outcome == "done"
    return TurnRow(
        id=turn.id,
        pane=turn.pane,
        name=turn.name,
        workspace=turn.workspace,
        agent=turn.agent,
        sender=turn.sender,
        started=iso_time(turn.started),
        ended=iso_time(turn.ended) if turn.ended else None,
        prompt=turn.prompt or None,
        reply=turn.reply if is_done else None,
        outcome=turn.outcome,
        reason=None if is_done else turn.reply or None,
        files=turn.files,
        tokens=sum(reply.prompt + reply.output for reply in replies) if replies else None,
        usd=None if usd is None else round(usd, 8),
    )


def _show(turns: list[TurnRow]) -> str:
    def cells(turn: TurnRow) -> tuple[object, ...]:
        started = datetime.fromisoformat(turn["started"]).timestamp()
        took = duration(datetime.fromisoformat(turn["ended"]).timestamp() - started) if turn["ended"] else "-"
        cost = dollars(turn["usd"]) if turn["tokens"] else "-"
        texts = _gist(turn), turn["reply"] or turn["reason"]
        shown = (shorten(one_line(" ".join((text or "-")[:500].split())), _TEXT_CELLS) for text in texts)
        who = f"{turn['workspace']}/{turn['name']}"
        return (
            turn["id"],
            clock_time(started),
            who,
            turn["outcome"],
            took,
            len(turn["files"]) or "-",
            cost,
            *shown,
        )

    heading = ("ID", "STARTED", "AGENT", "OUTCOME", "TOOK", "FILES", "COST", "PROMPT", "REPLY")
    return table([heading, *map(cells, turns)]) if turns else "No turn is on record."


@verb(LIST_TURNS, Risk.READS, PEOPLE, section=SECTION, show=_show, recorded=False)
async def timeline(
    mux: Mux,
    turns: Turns,
    stored: TurnTable,
    measurements: TurnMeasurements,
    caller: Caller,
    progress: Progress,
    /,
    target: Annotated[
        str | None, pane_argument("Only this pane's. One that has closed goes by its id.")
    ] = None,
    since: Annotated[
        str | None, Opt("A span such as 8h, a time of day, today, yesterday or a date.", "WHEN")
    ] = None,
    last: Annotated[int, Opt("The most to list.", "N"), Field(ge=1, le=100_000)] = 1000,
) -> list[TurnRow]:
    """List the agents' turns, the oldest first, each with its prompt, reply, files and cost."""
    moment = _moment(since) if since else 0
    pane = None
    if target is not None:
        try:
            pane = mux.tree.find(target, caller.pane).id
        except ZerotuiError:
            if not await stored.ended_since(0, pane := target.lower(), 1):
                raise
    with trio.move_on_after(_MEASURING_SECONDS):
        await measurements.catch_up()
    # These are taken first, since one may end while the others are read.
    still_open = [
        turn for turn in turns.open() if pane in (None, turn.pane) and (turn.prompt or turn.is_paused)
    ]
    limited = {each.id for each in mux.tree.panes.values() if each.state == "limited"}
    ended = await stored.ended_since(moment, pane, last + 1)
    own_prices = mux.config.of(BudgetSettings).prices

    def rows() -> list[TurnRow]:
        by_number = {turn.number: turn for turn in (*(each.redacted() for each in still_open), *ended)}
        for turn in by_number.values():
            if turn.ended is None and (turn.is_paused or turn.pane in limited):
                turn.outcome = "limited"
        in_order = sorted(by_number.values(), key=lambda turn: turn.number)
        return [_row(turn, own_prices) for turn in in_order[-last - 1 :]]

    found = await trio.to_thread.run_sync(rows)
    if len(found) > last and last >= 1000:
        progress.tell(f"These are the last {last:,} turns. --last N lists more.")
    return found[-last:]
