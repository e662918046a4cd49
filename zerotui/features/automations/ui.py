"""The list of automations."""

from functools import partial
from typing import Any

from textual.content import Content

from zerotui.protocol.wire import Message
from zerotui.text.strings import count, duration, one_line
from zerotui.ui.context import UiContext
from zerotui.ui.screens.key_offers import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen
from zerotui.ui.widgets.dialogs import Choice, Picker, Prompt

_FORMS = "every 30m · hourly · daily 09:00 · weekdays 9am · 0 9 * * 1"


def _clock(moment: str) -> str:
    return moment[:16].replace("T", " ")


def _next(automation: dict[str, Any]) -> Content:
    if automation["state"] == "scheduled":
        glyph, style = ("○", "") if automation["outcome"] in ("", "sent") else ("✗", "$error")
        return Content.styled(f"{glyph} in {duration(automation['seconds'])}", style)
    return Content.styled("▷ paused" if automation["state"] == "paused" else "▲ due", "$warning")


def _row(each: dict[str, Any]) -> Row:
    cells = each["id"], _next(each), each["schedule"], one_line(each["target"]), each["name"]
    return Row(each["id"], cells, each)


def announce_failure(ui: UiContext, event: Message) -> None:
    if event["is_news"] and not event["fired"]:
        text = one_line(f"{event['name']}: {event['outcome']}")
        ui.announce(f"{event['automation']} has not fired", text, "automations", event.get("host"))


class AutomationList(TableScreen):
    follows = "automation-tried"
    refresh_seconds = 5
    columns = ("id", "next", "schedule", "to", "name")
    when_empty = "No automation yet. Press n to prompt a pane or the assistant on a schedule."
    heading = "Automations"

    async def load(self) -> list[Row]:
        return [_row(each) for each in await self.call("automation ls")]

    def detail(self, row: Row) -> Content:
        each = row.data
        times = [f"next {_clock(each['next'])} {each['zone']}" if each["next"] else each["zone"]]
        if each["last"]:
            times.append(f"last {_clock(each['last'])}, {count(each['firings'], 'time')} in all")
        problem = f"It waits: {each['reason']}." if each["reason"] else each["outcome"].removeprefix("sent")
        lines = [Content.styled(" · ".join(times), "$muted"), Content.styled(one_line(problem), "$warning")]
        return Content("\n").join(filter(None, [*lines, Content(each["text"].expandtabs(4))]))

    def offers(self, row: Row | None) -> list[KeyOffer]:
        offers = [KeyOffer("n", "new", self._new)]
        if row:
            switch = "resume" if row.data["state"] == "paused" else "pause"
            about = f"{row.data['schedule']}: {row.data['name']}"
            offers += [
                KeyOffer("r", "run now", partial(self.call, "automation run", name=row.id)),
                KeyOffer("p", switch, partial(self.call, f"automation {switch}", name=row.id)),
                KeyOffer(
                    "x d", "remove", partial(self.remove_if_sure, row.id, about, "automation rm", row.id)
                ),
            ]
        return offers

    async def _new(self) -> None:
        choices = [*self.ui.pane_choices(same_host=True), Choice("AI", "the assistant", "AI")]
        if not (target := await self.jobs.ask(Picker("Whom to prompt", choices))):
            return
        if not (text := await self.jobs.ask(Prompt("The prompt", ""))):
            return

        async def create(schedule: str) -> None:
            made = await self.call("automation create", schedule=schedule, target=target, text=text)
            await self.reload()
            self.select(made["id"])

        await self.jobs.ask_until_done(partial(Prompt, "When"), "every 30m", create, _FORMS)
