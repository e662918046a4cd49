"""These screens list plans, and show one so that it can be approved, stopped, undone or resumed."""

import os
import time
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from textual.content import Content

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.plans import formatting, schema
from zerotui.features.plans.schema import PlanChanged, PlanDetails, PlanProgress, PlanSummary, StepRow
from zerotui.protocol.calls import Call
from zerotui.protocol.events import Event
from zerotui.text.charts import progress_bar
from zerotui.text.strings import duration, one_line, printable
from zerotui.ui.context import UiContext
from zerotui.ui.pane_labels import short_path
from zerotui.ui.screens.path_prompts import FolderPrompt
from zerotui.ui.screens.screen_keys import KeyOffer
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


def _state(plan: PlanSummary) -> Content:
    return state_label(formatting.standing(plan), _LOOKS, "−")


def announce_end(ui: UiContext, event: PlanChanged, host: str | None) -> None:
    if event.state in ("succeeded", "failed"):
        text = f"{event.title}. {one_line(event.reason)}".strip()
        ui.announce(f"{event.plan}: {event.state}", text, "plans", host)


async def organise_photos(ui: UiContext) -> None:
    workspace = ui.scene.workspace
    start = os.path.join(short_path(workspace["folder"] if workspace else "~", ui.scene.host), "")
    if not (folder := await ui.jobs.ask(FolderPrompt(ui, "Organise the photos in", start))):
        return
    choices = [Choice("Put them in _duplicates", "", True), Choice("File them like the rest", "", False)]
    if (deduplicate := await ui.jobs.ask(Picker("Byte-identical copies", choices))) is not None:
        await PlanView(ui, schema.PLAN_PHOTOS, folder=folder, deduplicate=deduplicate).open()


class PlanList(TableScreen[PlanSummary]):
    """The plan list is the history of plans, newest first."""

    follows = (PlanChanged,)
    columns = ("id", "state", "steps ", "made ", "title")
    when_empty = "No plan yet. Press n to organise a folder's photos. Agents' proposals appear here too."
    heading = "Plans"

    async def load(self) -> list[Row[PlanSummary]]:
        rows = []
        for plan in reversed(await self.call(schema.LIST_PLANS)):
            steps = f"{plan['done']:,}/{plan['total']:,}"
            made = duration(time.time() - plan["created"])
            rows.append(Row(plan["id"], (plan["id"], _state(plan), steps, made, plan["title"]), plan))
        return rows

    def detail(self, row: Row[PlanSummary]) -> Content:
        where = Content.styled(short_path(row.data["root"]), "$muted")
        return Content("\n").join(filter(None, (where, Content(one_line(row.data["reason"])))))

    def offers(self, row: Row[PlanSummary] | None) -> list[KeyOffer]:
        new = KeyOffer("n", "organise photos", partial(organise_photos, self.ui))
        return [KeyOffer("enter", "open", partial(self._show, row.id)), new] if row else [new]

    async def _show(self, name: str) -> None:
        await PlanView(self.ui, schema.SHOW_PLAN, name=name).open()


class _PlanCall(NamedTuple):
    verb: Call[PlanDetails]
    arguments: dict[str, object]


class PlanView(TableScreen[StepRow]):
    """A plan view lists a plan's steps.

    It opens at once, and shows how far the verb is that makes or fetches its plan.
    """

    follows = (PlanChanged, PlanProgress)
    columns = ("step ", "", "", "")
    detail_share = 2
    is_slow = True

    def __init__(self, ui: UiContext, verb: Call[PlanDetails], **arguments: object) -> None:
        super().__init__(ui, "Plan")
        self.when_empty = "Looking at the files…"
        self._making: _PlanCall | None = _PlanCall(verb, arguments)
        self._refused: _PlanCall | None = None
        self._plan: PlanDetails | None = None
        self._bar = self._destinations = ""
        self._scope = ""  # what the plan does, where, and who asks

    def hear(self, event: Event) -> bool:
        shown = self._plan["id"] if self._plan else None
        if isinstance(event, PlanProgress):
            if event.plan == ("" if self._making else shown):
                self._bar = progress_bar(event.doing, event.done, event.total)
                self.describe()
            return False
        is_of_another = isinstance(event, PlanChanged) and event.plan != shown
        return not is_of_another and super().hear(event)

    async def load(self) -> list[Row[StepRow]]:
        if making := self._making:
            try:
                self._plan = await self.call(making.verb, **making.arguments)
                self.when_empty = "There is nothing to do."
            except ZerotuiError as error:
                self._plan = None
                self.problem = str(error)
                if isinstance(error, RefusedError) and await self._can_skip(making):
                    self._refused = making
            self._making = None
        elif self._plan:
            self._plan = await self.call(schema.SHOW_PLAN, name=self._plan["id"])
        plan = self._plan
        if not (plan and plan["state"] == "running"):
            self._bar = ""
        if plan is None:
            return []
        self._destinations = formatting.destinations(plan)
        self._scope = f"{formatting.tally(plan)}, in {short_path(plan['root'])}{formatting.proposed_by(plan)}"
        return [Row(str(action["step"]), _cells(action), action) for action in plan["actions"]]

    async def _can_skip(self, refused: _PlanCall) -> bool:
        job = refused.verb.name.removeprefix("plan ")
        if job in ("undo", "resume") and "skip_conflicts" not in refused.arguments:
            with suppress(ZerotuiError):  # the refusal has said it
                return (await self.call(schema.FIND_CONFLICTS, job=job, **refused.arguments))["has_rest"]
        return False

    def above(self, row: Row[StepRow] | None, width: int, rows: int) -> list[Content]:
        bar = Content.styled(self._bar, "$primary")
        if not (plan := self._plan):
            return [bar] if bar else []
        notes = plan["notes"][:_MAX_NOTES]
        if len(plan["notes"]) > _MAX_NOTES:
            notes.append(f"`zerotui plan show {plan['id']}` has more notes.")
        texts = filter(None, (plan["reason"], *notes))
        remarks = (Content.styled(one_line(each, 1000), "$warning") for each in texts)
        return [
            Content.assemble((f"{plan['id']} ", "bold"), _state(plan), "  ", (plan["title"], "bold")),
            Content.styled(self._scope, "$muted"),
            *filter(None, [bar or Content.styled(self._destinations, "$muted")]),
            *(line for remark in remarks for line in remark.wrap(max(width, 10))),
        ][: max(rows, 1)]

    def detail(self, row: Row[StepRow]) -> Content:
        action = row.data
        note = Content.styled(printable(action["note"] or ""), "$muted")
        receipt = action["receipt"]["detail"].splitlines() if action["receipt"] else []
        warnings = (Content.styled(printable(line), "$warning") for line in receipt)
        lines = list(filter(None, [Content(formatting.subject(action)), note, *warnings]))
        for line in action["diff"] or ():
            lines.append(Content.styled(printable(line).expandtabs(4), _DIFF_STYLES.get(line[:1], "")))
        return Content("\n").join(lines)

    def offers(self, row: Row[StepRow] | None) -> list[KeyOffer]:
        if self._refused:
            verb, arguments = self._refused
            skip = partial(self._turn_into, verb, **arguments, skip_conflicts=True)
            return [KeyOffer("s", "skip those, and do the rest", skip)]
        if not (plan := self._plan) or self._making:
            return []
        offers = []
        undo = partial(self._turn_into, schema.UNDO_PLAN, name=plan["id"])
        resume = partial(self._turn_into, schema.RESUME_PLAN, name=plan["id"])
        if plan["state"] == "ready" and plan["total"]:
            offers.append(KeyOffer("a", "approve and apply", partial(self._approve, plan)))
        if plan["state"] in ("ready", "running"):
            label = "stop" if plan["state"] == "running" else "withdraw"
            return [*offers, KeyOffer("c", label, partial(self.call, schema.CANCEL_PLAN, name=plan["id"]))]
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

    async def _turn_into(self, verb: Call[PlanDetails], **arguments: object) -> None:
        self._making = _PlanCall(verb, arguments)
        self._refused = self._plan = None
        self.rows = []
        self.when_empty = "Looking at the files…"
        self.problem = ""
        self.lay_out(0)

    async def _approve(self, plan: PlanDetails) -> None:
        """Ask, and apply the plan with the digest of the steps in sight."""
        if await self.jobs.ask(Confirm(f"Apply {plan['id']}?", f"{self._scope}.", "Apply", "Not yet")):
            apply = partial(self.call, schema.APPLY_PLAN, name=plan["id"], digest=plan["digest"])
            self.jobs.run(partial(apply, detach=True), holds_input=False)


def _cells(action: StepRow) -> tuple[Content | str, ...]:
    outcome = formatting.outcome(action)
    kind = action["kind"]
    return (
        str(action["step"]),
        Content.styled(f"{kind}, irreversible", "bold $warning") if action["irreversible"] else kind,
        formatting.subject(action),
        Content.styled(outcome, _OUTCOME_STYLES.get(outcome, "$muted")) if outcome else "",
    )
