"""This module holds the review screen."""

from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from zerotui.config.keymap import in_latin
from zerotui.errors import ZerotuiError
from zerotui.features.review import schema
from zerotui.features.review.schema import ChangedFile, CommentRow
from zerotui.features.review.ui import diff_rows
from zerotui.features.review.ui.diff_rows import DiffRow
from zerotui.protocol.calls import Call, Result
from zerotui.protocol.wire import host_of
from zerotui.text.strings import count, one_line, printable, shorten_start
from zerotui.ui.context import UiContext
from zerotui.ui.panes.scene import panes_in
from zerotui.ui.screens.screen_keys import KeyOffer, footnote, offered
from zerotui.ui.widgets.cursor_list import CursorList
from zerotui.ui.widgets.dialogs import Choice, Dialog, InputDialog, Picker

_MARKS = {
    "added": ("A", "$success"),
    "untracked": ("?", "$success"),
    "modified": ("M", "$primary"),
    "renamed": ("R", "$primary"),
    "deleted": ("D", "$error"),
    "conflicted": ("U", "bold $warning"),
    "unchanged": (" ", "$muted"),
}
_LIST_FROM_COLUMNS, _LIST_CELLS, _SIDEWAYS_CELLS = 70, 44, 16


def _counts(file: ChangedFile) -> Content:
    if file["binary"]:
        return Content.styled("binary", "$muted")
    return Content.assemble((f"+{file['added']:,} ", "$success"), (f"-{file['removed']:,}", "$error"))


class ReviewScreen(Dialog[None]):
    """The review screen shows the changed files, one file's diff, and comments on its lines."""

    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = ""

    def __init__(self, ui: UiContext, folder: str | None = None) -> None:
        super().__init__("Review")
        self._ui = ui
        self.host = ui.scene.host
        self._folder = folder or (ui.scene.workspace["folder"] if ui.scene.workspace else None)
        self._base: str | None = None
        self._review = schema.ReviewResult(folder="", base="", files=[], comments=[], patch=None)
        self._files: list[ChangedFile] = []
        self._patch: list[DiffRow] = []
        self._rows: list[DiffRow] = []
        self._digits = self._left = 0
        self._list = CursorList(self._file_line, lambda _: ui.jobs.run(self._show_file), "files")
        self._diff = CursorList(self._diff_line, self._diff_clicked, "diff")
        self._file_heading = Static(id="file-heading")
        self._footnote = Static(classes="footnote", markup=False)

    async def open(self) -> None:
        await self._load()
        await self._ui.jobs.ask(self)

    async def _call(self, verb: Call[Result], /, **arguments: object) -> Result:
        return await self._ui.call_on(self.host, verb, **arguments)

    async def _call_on_changes(self, verb: Call[Result], /, **arguments: object) -> Result:
        return await self._call(verb, folder=self._folder, base=self._base, **arguments)

    # What is shown

    @property
    def _file(self) -> ChangedFile | None:
        return self._files[self._list.cursor] if self._files else None

    @property
    def _row(self) -> DiffRow | None:
        return self._rows[self._diff.cursor] if self._diff.cursor < len(self._rows) else None

    def _comments_on(self, file: ChangedFile) -> list[CommentRow]:
        return [each for each in self._review["comments"] if each["path"] == file["path"]]

    async def _load(self) -> None:
        before = self._file
        self._review = await self._call_on_changes(schema.REVIEW)
        changed = {file["path"] for file in self._review["files"]}
        others = {each["path"] for each in self._review["comments"] if not each["sent"]} - changed
        self._files = self._review["files"] + [
            ChangedFile(path=path, old_path=None, status="unchanged", binary=False, added=0, removed=0)
            for path in sorted(others)
        ]
        paths = [file["path"] for file in self._files]
        self._list.cursor = paths.index(before["path"]) if before and before["path"] in paths else 0
        await self._fetch_patch()

    async def _fetch_patch(self) -> None:
        if (file := self._file) is None:
            self._patch = [DiffRow("note", 0, "Nothing has changed. Press r to look again.")]
            return
        try:
            paths = list(filter(None, (file["path"], file["old_path"])))
            patch = await self._call_on_changes(schema.REVIEW_FILE, paths=paths)
            self._patch = diff_rows.parse(patch) or [DiffRow("note", 0, "No line has changed.")]
        except ZerotuiError as error:
            self._patch = [DiffRow("note", 0, str(error))]
        self._digits = len(str(max(row.number for row in self._patch[-2000:]))) + 1

    async def _reload(self) -> None:
        await self._load()
        self._lay_out()

    async def _show_file(self) -> None:
        await self._fetch_patch()
        self._left = self._diff.cursor = 0
        self._lay_out()

    def compose_body(self) -> ComposeResult:
        yield Horizontal(self._list, Vertical(self._file_heading, self._diff))
        yield self._footnote

    def on_mount(self) -> None:
        self.app.clear_notifications()  # they would cover the diff
        self._lay_out()

    def on_resize(self) -> None:
        self._lay_out()

    def _lay_out(self) -> None:
        file, width = self._file, self.app.size.width
        self._list.display = width >= _LIST_FROM_COLUMNS and bool(self._files)
        longest = max((len(each["path"]) for each in self._files), default=0)
        self._list.styles.width = cells = min(longest + 8, width // 4, _LIST_CELLS)
        room = width - cells * self._list.display - self._digits - 7
        self._rows = diff_rows.with_comments(self._patch, self._comments_on(file) if file else [], room)
        self._list.show(len(self._files))
        self._diff.show(len(self._rows))
        changed = count(len(self._review["files"]), "file")
        title = f"Review: {changed} changed since {one_line(self._review['base'])}"
        self.query_one("#dialog").border_title = Content(title)
        if file:
            names = " → ".join(printable(path) for path in (file["old_path"], file["path"]) if path)
            position = (f"{self._list.cursor + 1}/{len(self._files)} ", "$muted")
            about = position, (names, "bold"), (f" {file['status']} ", "$muted"), _counts(file)
        self._file_heading.update(Content.assemble(*about) if file else "")
        self._update_footnote()

    def _update_footnote(self) -> None:
        self._footnote.update(footnote(self._offers(), self.app.size.width - 4))

    def _file_line(self, number: int) -> Content:
        if number >= len(self._files):
            return Content("")
        file = self._files[number]
        new = sum(not each["sent"] for each in self._comments_on(file))
        mark = Content.styled(f" ●{new}" if new else "", "$warning")
        name = printable(file["path"])
        room = max(self._list.scrollable_content_region.width - 3 - mark.cell_length, 2)
        return Content.assemble(" ", _MARKS[file["status"]], " ", shorten_start(name, room), mark)

    def _diff_line(self, number: int) -> Content:
        return diff_rows.draw(self._rows, number, self._digits, self._left)

    # Keys

    def _offers(self) -> list[KeyOffer]:
        row = self._row
        new = sum(not each["sent"] for each in self._review["comments"])
        offers = [KeyOffer("s", f"send {new} to agent", self._send)] if new else []
        if row and row.comment:
            offers += [KeyOffer("c enter", "edit", partial(self._edit, row.comment))]
            offers += [KeyOffer("x d", "delete", partial(self._delete, row.comment))]
        elif row and self._file:
            offers += [KeyOffer("c enter", "comment", partial(self._comment, self._file, row))]
        moves = [
            KeyOffer("n/p n tab", "file", partial(self._step_file, 1)),
            KeyOffer("p shift+tab", "", partial(self._step_file, -1)),
            KeyOffer("]/[ ]", "hunk", partial(self._step_hunk, 1)),
            KeyOffer("[", "", partial(self._step_hunk, -1)),
            KeyOffer("f /", "find file", self._find_file),
        ]
        return [
            *offers,
            *(moves if self._files else []),
            KeyOffer("r", "reload", self._reload),
            KeyOffer("b", "base", self._choose_base),
            KeyOffer("←→ right l", "sideways", partial(self._shift, _SIDEWAYS_CELLS)),
            KeyOffer("left h", "", partial(self._shift, -_SIDEWAYS_CELLS)),
        ]

    def on_key(self, event: events.Key) -> None:
        event.stop()
        self._press(in_latin(event.key))

    def _press(self, key: str) -> None:
        if offer := offered(self._offers(), key):
            self._ui.jobs.run(offer.job)
        elif key == "q":
            self.finish(None)
        elif self._diff.press(key):
            self._update_footnote()

    def _diff_clicked(self, is_double: bool) -> None:
        self._update_footnote()
        if is_double:
            self._press("enter")

    async def _step_file(self, step: int) -> None:
        self._list.go_to((self._list.cursor + step) % len(self._files))
        await self._show_file()

    async def _find_file(self) -> None:
        choices = [Choice(printable(file["path"]), file["status"], n) for n, file in enumerate(self._files)]
        if (number := await self._ui.jobs.ask(Picker("File", choices, start=self._list.cursor))) is not None:
            await self._step_file(number - self._list.cursor)

    async def _step_hunk(self, step: int) -> None:
        onward = range(self._diff.cursor + step, len(self._rows) if step > 0 else -1, step)
        if (found := next((row for row in onward if self._rows[row].kind == "hunk"), None)) is None:
            await self._step_file(step)
        else:
            self._diff.scroll_to(y=found, animate=False, immediate=True)
            self._diff.go_to(found)
            self._update_footnote()

    async def _shift(self, cells: int) -> None:
        self._left = min(max(self._left + cells, 0), diff_rows.MAX_LINE)
        self._diff.refresh()

    async def _choose_base(self) -> None:
        async def change(base: str) -> None:
            await self._call(schema.REVIEW, folder=self._folder, base=base or None)
            self._base = base or None
            await self._reload()

        prompt = partial(InputDialog, "Show the changes since", may_be_empty=True)
        hint = "A branch or commit. HEAD shows only what is uncommitted."
        await self._ui.jobs.ask_until_done(prompt, self._review["base"], change, hint)

    # Comments

    async def _comment(self, file: ChangedFile, row: DiffRow) -> None:
        async def add(text: str) -> None:
            place = f"{self._review['folder']}/{file['path']}:{row.number}"
            code = row.text if row.number else ""
            made = await self._call_on_changes(
                schema.ADD_COMMENT, place=place, text=text, removed=row.kind == "-", code=code
            )
            self._review["comments"].append(made)
            self._lay_out()

        title = f"Comment on line {row.number}" if row.number else "Comment on the whole file"
        hint = one_line(row.text.strip(), 120) if row.number else ""
        await self._ui.jobs.ask_until_done(partial(InputDialog, title), "", add, hint)

    async def _edit(self, comment: CommentRow) -> None:
        async def change(text: str) -> None:
            edited = await self._call(schema.EDIT_COMMENT, name=comment["id"], text=text)
            comment.update(edited)
            self._lay_out()

        before = one_line(comment["text"], 10_000)
        await self._ui.jobs.ask_until_done(partial(InputDialog, "Comment"), before, change)

    async def _delete(self, comment: CommentRow) -> None:
        await self._call(schema.REMOVE_COMMENTS, ids=[comment["id"]])
        self._review["comments"].remove(comment)
        self._lay_out()

    async def _send(self) -> None:
        scene = self._ui.scene
        place = self.host, self._folder
        own = next((w for w in scene.state["workspaces"] if (host_of(w["id"]), w["folder"]) == place), None)
        if not (choices := self._ui.pane_choices(agents_only=True, first=own)):
            chord = self._ui.keymap.chord("new-tab-from")
            raise ZerotuiError(f"No agent is open. Start one with {chord}. Comments stay.")
        local = [pane["id"] for pane in (panes_in(own) if own else ()) if pane["agent"] and pane["alive"]]
        picker = Picker("Send the comments to", choices)
        if target := local[0] if len(local) == 1 else await self._ui.jobs.ask(picker):
            sent = await self._call(schema.SEND_COMMENTS, folder=self._folder, target=target)
            self._ui.notify(f"{count(sent['comments'], 'comment')} {sent['status']}: {sent['name']}")
            await self._reload()
