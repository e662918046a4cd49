"""This module holds the screen of worktrees, the key for a new one, and the notice of an overlap."""

from functools import partial

from textual.content import Content

from zerotui.errors import RefusedError
from zerotui.features.worktrees import schema
from zerotui.features.worktrees.schema import WorktreeRow
from zerotui.mux.schema import OverlapFound
from zerotui.text.strings import listing, one_line, printable
from zerotui.ui.context import UiContext
from zerotui.ui.pane_labels import short_path
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen
from zerotui.ui.widgets.dialogs import Choice, Confirm, InputDialog, Picker


async def new_worktree(ui: UiContext) -> bool:
    """Ask for an agent and a branch, and return whether a worktree was made."""
    host = ui.scene.host
    kinds = await ui.call_on(host, schema.LIST_WORKTREE_AGENTS)
    kind: str | None = kinds[0]
    if len(kinds) > 1:
        choices = [Choice(each, "no agent" if each == "shell" else "", each) for each in kinds]
        kind = await ui.jobs.ask(Picker("New worktree: what to start there", choices))

    async def add(branch: str) -> None:
        await ui.call_on(host, schema.ADD_WORKTREE, branch=branch, agent=kind, focus=True)
        ui.focus_pane()

    return bool(kind) and await ui.jobs.ask_until_done(partial(InputDialog, f"A branch for {kind}"), "", add)


def announce_overlap(ui: UiContext, event: OverlapFound, host: str | None) -> None:
    text = f"{one_line(' and '.join(event.branches))} have both changed {listing(event.files)}."
    ui.announce("Overlap", text, "worktrees", host)


def _row(each: WorktreeRow, host: str | None) -> Row[WorktreeRow]:
    shared = len({file for overlap in each["overlaps"] for file in overlap["files"]})
    cells = (
        Content.styled(one_line(each["name"]), "bold"),
        "missing" if each["missing"] else str(each["changed"] or ""),
        str(each["unmerged"] or ""),
        Content.styled(f"≠ {shared}" if shared else "", "bold $warning"),
        Content.styled(short_path(each["folder"], host), "$muted"),
    )
    return Row(each["folder"], cells, each)


class WorktreeList(TableScreen[WorktreeRow]):
    """The worktree list shows a repository's worktrees and their overlaps, and opens and removes them."""

    follows = (OverlapFound,)
    columns = ("branch", "changed ", "unmerged ", "overlaps ", "folder")
    heading = "Worktrees"
    _folder: str | None = None

    async def load(self) -> list[Row[WorktreeRow]]:
        found = await self.call(schema.LIST_WORKTREES, folder=self._folder)
        self._folder = next((each["folder"] for each in found if each["main"]), None)
        return [_row(each, self.host) for each in found]

    def starts_on(self, row: Row[WorktreeRow]) -> bool:
        shown = self.ui.scene.workspace
        return shown is not None and row.id == shown["folder"]

    def detail(self, row: Row[WorktreeRow]) -> Content:
        lines = []
        for each in row.data["overlaps"]:
            lead = (f"{one_line(each['with'])} has also changed ", "$warning")
            lines.append(Content.assemble(lead, listing(each["files"], 20)))
        alone = Content.styled("No other worktree has changed its files.", "$muted")
        return Content("\n").join(lines) or alone

    def offers(self, row: Row[WorktreeRow] | None) -> list[KeyOffer]:
        offers = [KeyOffer("n", "new", self._new)]
        if row and not row.data["missing"]:
            offers.insert(0, KeyOffer("enter", "open", partial(self._go, row.id)))
            offers.append(KeyOffer("r", "review", partial(self.ui.run_action, "review", row.id)))
        if row and not row.data["main"]:
            offers.append(KeyOffer("x d", "remove", partial(self._remove, row.data)))
        return offers

    async def _new(self) -> None:
        if await new_worktree(self.ui):
            self.finish(None)

    async def _go(self, folder: str) -> None:
        self.finish(None)
        await self.ui.open_folder(self.ui.scene.on_host(folder))

    async def _remove(self, worktree: WorktreeRow) -> None:
        name = one_line(worktree["name"])
        place = {"name": worktree["folder"], "folder": self._folder}
        question = "Its panes close, and its folder goes. Files that git ignores are kept in the trash."
        if not await self.jobs.ask(Confirm(f"Remove {name}?", question, "Remove")):
            return
        try:
            gone = await self.call(schema.REMOVE_WORKTREE, **place)
        except RefusedError as refusal:
            losses, has_remedy, _ = str(refusal).partition("\n")
            if not has_remedy:
                raise
            if not (options := await self._ask_what_may_go(worktree, losses)):
                return
            gone = await self.call(schema.REMOVE_WORKTREE, **place, **options)
        if kept := gone.get("trash"):  # another host may have an older zerotui
            self.ui.notify(printable(kept["text"]), timeout=30)
        if gone["branch_deleted"] and worktree["unmerged"]:
            command = f"git branch {name} {gone['head'][:12]}"
            self.ui.notify(f"This brings its commits back: {command}", timeout=60)

    async def _ask_what_may_go(self, worktree: WorktreeRow, losses: str) -> dict[str, bool] | None:
        if not await self.jobs.ask(Confirm("Remove it all the same?", losses, "Go on")):
            return None
        if not (worktree["branch"] and worktree["unmerged"]):
            return {"force": True}
        ways = [Choice("Keep the branch", "", True), Choice("Delete the branch and its commits", "", False)]
        keep = await self.jobs.ask(Picker("Its unmerged commits", ways))
        return None if keep is None else {"force": True, "keep_branch": keep}
