"""This module holds the screen of automations, and the notice of one that has not fired."""

from functools import partial

from textual.content import Content

from zerotui.features.automations import schema
from zerotui.features.automations.schema import AutomationRow
from zerotui.text.strings import count, duration, one_line
from zerotui.ui.context import UiContext
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen
from zerotui.ui.widgets.dialogs import Choice, InputDialog, Picker

_FORMS = "every 30m · hourly · daily 09:00 · weekdays 9am · 0 9 * * 1"


def _clock(moment: str) -> str:
    return moment[:16].replace("T", " ")


def _next(automation: AutomationRow) -> Content:
    if automation["state"] == "scheduled":
        glyph, style = ("○", "") if automation["outcome"] in ("", "sent") else ("✗", "$error")
        return Content.styled(f"{glyph} in {duration(automation['seconds'] or 0)}", style)
    return Content.styled("▷ paused" if automation["state"] == "paused" else "▲ due", "$warning")


def _row(each: AutomationRow) -> Row[AutomationRow]:
    cells = each["id"], _next(each), each["schedule"], one_line(each["target"]), each["name"]
    return Row(each["id"], cells, each)


def announce_failure(ui: UiContext, event: schema.AutomationTried, host: str | None) -> None:
    if event.is_news and not event.fired:
        text = one_line(f"{event.name}: {event.outcome}")
        ui.announce(f"{event.automation} has not fired", text, "automations", host)


class AutomationList(TableScreen[AutomationRow]):
    """The automation list shows when each fires next, and adds, runs, pauses and removes them."""

    follows = (schema.AutomationTried,)
    refresh_seconds = 5
    columns = ("id", "next", "schedule", "to", "name")
    when_empty = "No automation yet. Press n to prompt a pane or the assistant on a schedule."
    heading = "Automations"

    async def load(self) -> list[Row[AutomationRow]]:
        return [_row(each) for each in await self.call(schema.LIST_AUTOMATIONS)]

    def detail(self, row: Row[AutomationRow]) -> Content:
        each = row.data
        times = [f"next {_clock(each['next'])} {each['zone']}" if each["next"] else each["zone"]]
        if each["last"]:
            times.append(f"last {_clock(each['last'])}, {count(each['firings'], 'time')} in all")
        problem = f"It waits: {each['reason']}." if each["reason"] else each["outcome"].removeprefix("sent")
        lines = [Content.styled(" · ".join(times), "$muted"), Content.styled(one_line(problem), "$warning")]
        return Content("\n").join(filter(None, [*lines, Content(each["text"].expandtabs(4))]))

    def offers(self, row: Row[AutomationRow] | None) -> list[KeyOffer]:
        offers = [KeyOffer("n", "new", self._new)]
        if row:
            is_paused = row.data["state"] == "paused"
            switch = schema.RESUME_AUTOMATION if is_paused else schema.PAUSE_AUTOMATION
            about = f"{row.data['schedule']}: {row.data['name']}"
            remove = partial(self.remove_if_sure, row.id, about, schema.REMOVE_AUTOMATION, row.id)
            offers += [
                KeyOffer("r", "run now", partial(self.call, schema.RUN_AUTOMATION, name=row.id)),
                KeyOffer("p", "resume" if is_paused else "pause", partial(self.call, switch, name=row.id)),
                KeyOffer("x d", "remove", remove),
            ]
        return offers

    async def _new(self) -> None:
        choices = [*self.ui.pane_choices(same_host=True), Choice("AI", "the assistant", "AI")]
        if not (target := await self.jobs.ask(Picker("Whom to prompt", choices))):
            return
        if not (text := await self.jobs.ask(InputDialog("The prompt", ""))):
            return

        async def create(schedule: str) -> None:
            made = await self.call(schema.CREATE_AUTOMATION, schedule=schedule, target=target, text=text)
            await self.reload()
            self.select(made["id"])

        await self.jobs.ask_until_done(partial(InputDialog, "When"), "every 30m", create, _FORMS)
