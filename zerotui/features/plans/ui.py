"""The history of plans, and the preview of one, from which it is approved, stopped, undone or resumed."""

import os
import time
from contextlib import suppress
from functools import partial
from typing import Any

from textual.content import Content

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.plans import formatting
from zerotui.protocol.wire import Message
from zerotui.text.charts import progress_bar
from zerotui.text.strings import duration, one_line, printable
from zerotui.ui.context import UiContext
from zerotui.ui.pane_labels import short_path
from zerotui.ui.screens.key_offers import KeyOffer
from zerotui.ui.screens.path_prompts import FolderPrompt
from zerotui.ui.screens.table_screen import Row, TableScreen, state_label
from zerotui.ui.widgets.dialogs import Choice, Confirm, Picker

_LOOKS = {
    "ready": ("?", "bold $warning"),
    "running": ("◐", "$primary"),
    "succeeded": ("✓", "$success"),
    "resumed": ("✓", "$success"),
    "failed": ("✗", "$error"),
    "interrupted": ("▲", "bold $warning"),
    "partly in effect": ("◑", "$warning"),
}
_OUTCOME_STYLES = {
    "applied": "$success",
    "unknown": "bold $warning",
    "not applied": "$error",
    "failed": "$error",
}
_DIFF_STYLES = {"+": "$success", "-": "$error", "@": "$primary"}
_MAX_NOTES = 3


def _state(plan: dict[str, Any]) -> Content:
    return state_label(formatting.standing(plan), _LOOKS, "−")


def announce_end(ui: UiContext, event: Message) -> None:
    if event["state"] in ("succeeded", "failed"):
        text = f"{event['title']}. {one_line(event['reason'])}".strip()
        ui.announce(f"{event['plan']}: {event['state']}", text, "plans", event.get("host"))


async def organise_photos(ui: UiContext) -> None:
    jobs, workspace = ui.jobs, ui.scene.workspace
    start = os.path.join(short_path(workspace["folder"] if workspace else "~", ui.scene.host), "")
    if not (folder := await jobs.ask(FolderPrompt(ui, "Organise the photos in", start))):
        return
    choices = [Choice("Put them in _duplicates", "", True), Choice("File them like the rest", "", False)]
    if (deduplicate := await jobs.ask(Picker("Byte-identical copies", choices))) is not None:
        await PlanView(ui, "plan photos", folder=folder, deduplicate=deduplicate).open()


class PlanList(TableScreen):
    follows = "plan-changed"
    columns = ("id", "state", "steps ", "made ", "title")
    when_empty = "No plan yet. Press n to organise a folder's photos. Agents' proposals appear here too."
    heading = "Plans"

    async def load(self) -> list[Row]:
        rows = []
        for plan in reversed(await self.call("plan ls")):
            steps, made = f"{plan['done']:,}/{plan['total']:,}", duration(time.time() - plan["created"])
            rows.append(Row(plan["id"], (plan["id"], _state(plan), steps, made, plan["title"]), plan))
        return rows

    def detail(self, row: Row) -> Content:
        where = Content.styled(short_path(row.data["root"]), "$muted")
        return Content("\n").join(filter(None, (where, Content(one_line(row.data["reason"])))))

    def offers(self, row: Row | None) -> list[KeyOffer]:
        new = KeyOffer("n", "organise photos", partial(organise_photos, self.ui))
        return [KeyOffer("enter", "open", partial(self._show, row.id)), new] if row else [new]

    async def _show(self, name: str) -> None:
        await PlanView(self.ui, "plan show", name=name).open()


class PlanView(TableScreen):
    """It opens at once, and shows how far the verb is that makes or fetches its plan."""

    follows = "plan-changed"
    columns = ("step ", "", "", "")
    detail_share = 2
    is_slow = True

    def __init__(self, ui: UiContext, verb: str, **arguments: object) -> None:
        super().__init__(ui, "Plan")
        self.when_empty = "Looking at the files…"
        self._making: tuple[str, dict[str, object]] | None = verb, arguments
        self._refused: tuple[str, dict[str, object]] | None = None
        self._plan: dict[str, Any] = {}
        self._bar = self._destinations = self._tally = ""

    def hear(self, event: dict[str, Any]) -> bool:
        own = "" if self._making else self._plan.get("id")
        if event["event"] == "plan-progress" and event["plan"] == own:
            self._bar = progress_bar(event["doing"], event["done"], event["total"])
            self.describe()
        return event.get("plan") in (None, self._plan.get("id")) and super().hear(event)

    async def load(self) -> list[Row]:
        if making := self._making:
            try:
                self._plan = await self.call(making[0], **making[1])
                self.when_empty = "There is nothing to do."
            except ZerotuiError as error:
                self._plan, self.problem = {}, str(error)
                if isinstance(error, RefusedError) and await self._can_skip(*making):
                    self._refused = making
            self._making = None
        elif self._plan:
            self._plan = await self.call("plan show", name=self._plan["id"])
        self._destinations = formatting.destinations(self._plan) if self._plan else ""
        self._tally = formatting.tally(self._plan) if self._plan else ""
        self._bar *= self._plan.get("state") == "running"
        return [Row(str(action["step"]), _cells(action), action) for action in self._plan.get("actions", ())]

    async def _can_skip(self, verb: str, arguments: dict[str, object]) -> bool:
        job = verb.removeprefix("plan ")
        if job in ("undo", "resume") and "skip_conflicts" not in arguments:
            with suppress(ZerotuiError):  # the refusal has said it
                return bool((await self.call("plan-conflicts", job=job, **arguments))["has_rest"])
        return False

    def above(self, row: Row | None, width: int, rows: int) -> list[Content]:
        bar = [Content.styled(self._bar, "$primary")] * bool(self._bar)
        if not (plan := self._plan):
            return bar
        notes = plan["notes"][:_MAX_NOTES]
        notes += [f"`zerotui plan show {plan['id']}` has more notes."] * (len(plan["notes"]) > _MAX_NOTES)
        remarks = (
            Content.styled(one_line(each, 1000), "$warning") for each in (plan["reason"], *notes) if each
        )
        return [
            Content.assemble((f"{plan['id']} ", "bold"), _state(plan), "  ", (plan["title"], "bold")),
            Content.styled(self._scope(), "$muted"),
            *bar,
            *[Content.styled(self._destinations, "$muted")] * bool(self._destinations and not bar),
            *(line for remark in remarks for line in remark.wrap(max(width, 10))),
        ][: max(rows, 1)]

    def _scope(self) -> str:
        """What the plan does, where, and who asks."""
        return f"{self._tally}, in {short_path(self._plan['root'])}{formatting.proposed_by(self._plan)}"

    def detail(self, row: Row) -> Content:
        action = row.data
        note = Content.styled(printable(action["note"] or ""), "$muted")
        receipt = action["receipt"]["detail"].splitlines() if action["receipt"] else []
        lines = [Content(formatting.subject(action)), note]
        lines += [Content.styled(printable(line), "$warning") for line in receipt]
        diff = (
            Content.styled(printable(line).expandtabs(4), _DIFF_STYLES.get(line[:1], ""))
            for line in action["diff"] or ()
        )
        return Content("\n").join([*filter(None, lines), *diff])

    def offers(self, row: Row | None) -> list[KeyOffer]:
        if self._refused:
            verb, arguments = self._refused
            skip = partial(self._turn_into, verb, **arguments, skip_conflicts=True)
            return [KeyOffer("s", "skip those, and do the rest", skip)]
        if not (plan := self._plan) or self._making:
            return []
        offers = []
        undo = partial(self._turn_into, "plan undo", name=plan["id"])
        resume = partial(self._turn_into, "plan resume", name=plan["id"])
        if plan["state"] == "ready" and plan["total"]:
            offers.append(KeyOffer("a", "approve and apply", self._approve))
        if plan["state"] in ("ready", "running"):
            label = "stop" if plan["state"] == "running" else "withdraw"
            return [*offers, KeyOffer("c", label, partial(self.call, "plan cancel", name=plan["id"]))]
        if plan["kind"] == "undo" and plan["state"] == "succeeded":
            return [KeyOffer("r", f"do {plan['of']} again", resume)]
        if plan["approved"] and formatting.standing(plan) != "undone":
            offers.append(KeyOffer("u", f"undo {plan['of'] or ''}".strip(), undo))
            if row and row.data["in_effect"] and row.data["path"]:
                only = [os.path.join(plan["root"], row.data["path"])]
                offers.append(KeyOffer("U", "undo this step", partial(undo, only=only)))
        if plan["approved"] and any(action["in_effect"] is False for action in plan["actions"]):
            offers.append(KeyOffer("r", "do the rest", resume))
        return offers

    async def _turn_into(self, verb: str, **arguments: object) -> None:
        self._making, self._refused, self._plan, self.rows = (verb, arguments), None, {}, []
        self.when_empty, self.problem = "Looking at the files…", ""
        self.lay_out(0)

    async def _approve(self) -> None:
        """The digest is that of the steps in sight."""
        plan = self._plan
        question = f"{self._scope()}."
        if await self.jobs.ask(Confirm(f"Apply {plan['id']}?", question, "Apply", "Not yet")):
            apply = partial(self.call, "plan apply", name=plan["id"], digest=plan["digest"], detach=True)
            self.jobs.run(apply, holds_input=False)


def _cells(action: dict[str, Any]) -> tuple[Content | str, ...]:
    outcome, kind = formatting.outcome(action), action["kind"] + ", irreversible" * action["irreversible"]
    return (
        str(action["step"]),
        Content.styled(kind, "bold $warning") if action["irreversible"] else kind,
        formatting.subject(action),
        Content.styled(outcome, _OUTCOME_STYLES.get(outcome, "$muted")) if outcome else "",
    )
