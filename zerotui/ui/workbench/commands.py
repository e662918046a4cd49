"""What the workbench's actions do, and what its events show."""

from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from zerotui.core.text import dollars, listing, one_line
from zerotui.core.wire import Message

if TYPE_CHECKING:
    from zerotui.ui.app import ZerotuiApp

EVENTS = (
    "overlap-found",
    "graph-changed",
    "host-changed",
    "automation-tried",
    "budget-changed",
    "note-changed",
    "plan-changed",
    "plan-progress",
    "review-opened",
    "scrap-grew",
)

_BUDGET_LOOKS = {
    "under": ("", "$muted"),
    "near": ("▲ ", "bold reverse $warning"),
    "over": ("✗ ", "bold reverse $error"),
}
_WARNING_SECONDS = 15


class WorkbenchCommands:
    def __init__(self, app: "ZerotuiApp") -> None:
        self._app = app
        self._lost_hosts: set[str] = set()

    async def new_worktree(self) -> None:
        from zerotui.features.worktrees.ui import new_worktree

        await new_worktree(self._app)

    async def worktrees(self) -> None:
        from zerotui.features.worktrees.ui import WorktreeList

        await WorktreeList(self._app).open()

    async def trust(self) -> None:
        from zerotui.ui.screens.trust import change_trust

        await change_trust(self._app)

    async def review(self, folder: str | None = None) -> None:
        from zerotui.features.review.ui.screen import ReviewScreen

        await ReviewScreen(self._app, folder).open()

    async def graphs(self) -> None:
        from zerotui.features.task_graphs.ui import GraphList

        await GraphList(self._app).open()

    async def automations(self) -> None:
        from zerotui.features.automations.ui import AutomationList

        await AutomationList(self._app).open()

    async def cost(self) -> None:
        from zerotui.features.costs.ui.report import CostReport

        await CostReport(self._app).open()

    async def context(self) -> None:
        from zerotui.features.costs.ui.context_usage import ContextUsageList

        await ContextUsageList(self._app).open()

    async def notes(self) -> None:
        await self._app.commands.dock_tab("notes")
        await self._app.dock.notes.is_current.wait()  # so that keys typed ahead find the note

    async def plans(self) -> None:
        from zerotui.features.plans.ui import PlanList

        await PlanList(self._app).open()

    async def memory(self) -> None:
        from zerotui.features.memory.ui import MemoryList

        await MemoryList(self._app).open()

    async def edit_proposal(self, review: str) -> None:
        from zerotui.features.memory.ui import edit_proposal

        await edit_proposal(self._app, review)

    async def photos(self) -> None:
        from zerotui.features.plans.ui import organise_photos

        await organise_photos(self._app)

    async def scrap(self) -> None:
        from zerotui.features.desktop.ui import ScrapScreen

        await ScrapScreen(self._app).open()

    async def plugins(self) -> None:
        from zerotui.features.plugins.ui import PluginList

        await PluginList(self._app).open()

    async def models(self) -> None:
        from zerotui.features.models.ui import ModelList

        await ModelList(self._app).open()

    async def hosts(self) -> None:
        from zerotui.ui.screens.hosts import HostList

        await HostList(self._app).open()

    async def settings(self) -> None:
        from zerotui.ui.screens.settings import SettingsScreen

        await SettingsScreen(self._app).open()

    def take(self, event: Message) -> None:
        app, kind = self._app, event["event"]
        is_shown = app.jobs.tell_dialogs(event)
        tell = partial(self._tell, event.get("host"))
        if kind == "host-changed":
            self._tell_of_host(event, is_shown=is_shown)
        elif kind == "note-changed":
            app.dock.notes.reload_soon()
        elif kind == "plan-changed" and not is_shown and event["state"] in ("succeeded", "failed"):
            tell(
                f"{event['plan']}: {event['state']}",
                f"{event['title']}. {one_line(event['reason'])}".strip(),
                "plans",
            )
        elif kind == "budget-changed":
            self._show_budget(event)
        elif kind == "overlap-found":
            text = f"{one_line(' and '.join(event['branches']))} have both changed {listing(event['files'])}."
            tell("Overlap", text, "worktrees")
        elif (
            kind == "graph-changed"
            and not (event["task"] or is_shown)
            and event["state"] in ("done", "failed")
        ):
            tell(
                f"{event['name']}: {event['state']}", f"The task graph {event['graph']} has ended.", "graphs"
            )
        elif kind == "automation-tried" and event["is_news"] and not (event["fired"] or is_shown):
            tell(
                f"{event['automation']} has not fired",
                one_line(f"{event['name']}: {event['outcome']}"),
                "automations",
            )

    def _tell_of_host(self, event: Message, *, is_shown: bool) -> None:
        """Once for a host that goes, and once as it returns."""
        name, link = event["host"], event["link"]
        if link == "down" and name not in self._lost_hosts:
            self._lost_hosts.add(name)
            if not is_shown:
                self._tell(None, f"{name} is unreachable", event["reason"], "hosts")
        elif link == "up" and name in self._lost_hosts:
            self._lost_hosts.remove(name)
            self._app.flash(f"{name} is back")

    def _tell(self, host: str | None, title: str, text: str, action: str) -> None:
        title = f"{title}, on {host}" if host else title
        where = f" See {chord}." if (chord := self._app.keymap.chord(action)) else ""
        self._app.notify(text + where, title=title, timeout=_WARNING_SECONDS, markup=False)

    def _show_budget(self, event: Message) -> None:
        bar, (glyph, style) = self._app.tab_bar, _BUDGET_LOOKS[event["level"]]
        spent = dollars(round(event["spent"], 2)) + "+" * bool(event["unpriced"])
        bar.budget = Content.styled(f" {glyph}{spent}/${event['cap']:,g} " if event["cap"] else "", style)
        bar.set_classes(event["level"])
        bar.refresh()
