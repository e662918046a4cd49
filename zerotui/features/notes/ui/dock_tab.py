"""The dock's Notes tab lists the workspace's notes, and draws the chosen one."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath

from textual import events
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from zerotui.config.keymap import in_latin
from zerotui.errors import ZerotuiError
from zerotui.features.notes import schema
from zerotui.features.notes.ui.drafts import NoteDrafts
from zerotui.features.notes.ui.page import NotePage
from zerotui.text.strings import one_line
from zerotui.ui.context import UiContext
from zerotui.ui.dock.extensions import DockPage
from zerotui.ui.screens.reloader import Reloader
from zerotui.ui.screens.screen_keys import KeyOffer, footnote, offered
from zerotui.ui.widgets.cursor_list import CursorList
from zerotui.ui.widgets.dialogs import Choice, InputDialog, Picker

_LIST_FROM_COLUMNS, _LIST_CELLS = 50, 28
_WHEN_EMPTY = "There is no Markdown or Pencil file in this workspace. Press a to add a note."


class NotesView(DockPage):
    """The notes view lists notes and draws one. It asks the server for nothing while it is out of sight."""

    DEFAULT_CSS = Path(__file__).with_suffix(".tcss").read_text()
    dock_size = "tall"
    handles_paging = True

    def __init__(self, ui: UiContext) -> None:
        super().__init__()
        self._ui = ui
        self._list = CursorList(self._name_at, self._name_clicked)
        self._page = NotePage(ui.scene, self._page_resized)
        self._footnote = Static(markup=False)
        self._drafts = NoteDrafts(ui)
        self._folder: str | None = None  # None while it is out of sight
        self._names: list[str] = []
        self._chosen: dict[str, str] = {}  # by folder
        self._shown: tuple[str, str, int] = ("", "", 0)  # path, version and width
        self._followed: list[str] = []
        self._followed_on: str | None = None  # a host
        self._reloader = Reloader(ui, self._reload)
        self.is_current = self._reloader.is_current

    async def open(self) -> None:
        await self._ui.open_dock("notes")
        await self.is_current.wait()  # so that keys typed ahead find the note

    # Keeping up

    def follow(self, *, is_shown: bool) -> None:
        workspace = self._ui.scene.workspace
        place = self._ui.scene.on_host(workspace["folder"]) if workspace else ""
        is_reachable = self._ui.server.is_attached and not self._ui.scene.lost_host
        folder = place if is_shown and is_reachable else None
        if folder != self._folder:
            self._folder = folder
            self._followed = self._followed if is_reachable else []
            if not self.children:
                self.mount(Horizontal(self._list, self._page), self._footnote)
            self._reloader.request()

    def take(self, event: schema.NoteChanged, host: str | None) -> None:
        self._reloader.request()

    def _page_resized(self) -> None:
        if self._shown[2] != self._page.room and any(block["drawing"] for block in self._page.blocks):
            self._reloader.request()

    @property
    def _path(self) -> str:
        name = self._chosen.get(self._folder or "")
        return os.path.join(self._folder, name) if self._folder and name else ""

    async def _reload(self) -> None:
        names = []
        if folder := self._folder:
            with suppress(ZerotuiError):  # its folder has gone
                names = await self._ui.call(schema.LIST_NOTES, folder=folder)
            if folder != self._folder:
                return
            if self._chosen.get(folder) not in names:
                self._chosen[folder] = names[0] if names else ""
            self._names = names
            self._list.show(len(names), names.index(self._chosen[folder]) if names else 0)
        await self._show_chosen()

    def _lay_out(self) -> None:
        self._list.display = len(self._names) > 0 and self.size.width >= _LIST_FROM_COLUMNS
        longest = max((Content(name).cell_length for name in self._names), default=0)
        self._list.styles.width = min(longest + 4, _LIST_CELLS, self.size.width // 4 + 2)
        name = "" if self._list.display else one_line(os.path.basename(self._path))
        room = self.size.width - Content(name).cell_length - 4
        self._footnote.update(" · ".join(filter(None, (name, footnote(self.offers(), room, "")))))

    def on_resize(self) -> None:
        self._lay_out()

    async def _show_chosen(self) -> None:
        path = self._path
        width = min(self._page.room, 1000)
        self._lay_out()
        wanted = list(filter(None, (self._folder, os.path.dirname(path), path)))
        if wanted != self._followed:
            self._followed = wanted
            await self._follow_changes(wanted)
        if self._folder is None:
            return
        try:
            note = await self._ui.call(schema.SHOW_NOTE, file=path, width=width) if path else None
        except ZerotuiError as error:
            self._say(str(error))
            return
        if path != self._path:
            return
        if not (note and note["blocks"]):
            self._say("This note is empty. Press e to write in it." if note else _WHEN_EMPTY)
        elif self._shown != (shown := (path, note["version"], width)):
            self._page.show(note["blocks"], from_the_top=path != self._shown[0])
            self._shown = shown
            self._page_resized()

    async def _follow_changes(self, paths: list[str]) -> None:
        before, host = self._followed_on, self._ui.scene.host
        self._followed_on = host
        with suppress(ZerotuiError):  # a host that is down follows nothing
            if before != host:
                await self._ui.call_on(before, schema.FOLLOW_NOTES, paths=[])
            on_host = [each.removeprefix(f"{host}:") for each in paths]
            await self._ui.call_on(host, schema.FOLLOW_NOTES, paths=on_host)

    def _say(self, message: str) -> None:
        self._shown = "", "", 0
        self._page.say(message)

    def _name_at(self, number: int) -> Content:
        folder, name = os.path.split(one_line("".join(self._names[number:][:1])))
        room = self._list.scrollable_content_region.width - 1 - Content(name).cell_length
        lead = Content(folder).truncate(room - 1, ellipsis=True) + "/" if folder and room > 1 else Content("")
        return Content.assemble(" ", lead.stylize("$muted"), name)

    # Keys

    def offers(self) -> list[KeyOffer]:
        always = [KeyOffer("z", "size", self._toggle_size), KeyOffer("a", "add", self._add)]
        if not self._path:
            return always
        return [
            KeyOffer("s enter", "send", self._send),
            KeyOffer("e", "edit", self._edit),
            KeyOffer("n/p n tab", "note", partial(self._step, 1)),
            KeyOffer("p", "", partial(self._step, -1)),
            *always,
            KeyOffer("f /", "find", self._find),
            KeyOffer("y", "copy", self._copy),
        ]

    def on_key(self, event: events.Key) -> None:
        key = in_latin(event.key)
        if offer := offered(self.offers(), key):
            self._ui.jobs.run(offer.job)
        elif not self._page.press(key):
            return
        event.stop()

    def _name_clicked(self, is_double: bool) -> None:
        self._ui.jobs.run(partial(self._step, 0))

    async def _step(self, step: int) -> None:
        if self._folder and self._names:
            self._list.go_to((self._list.cursor + step) % len(self._names))
            self._chosen[self._folder] = self._names[self._list.cursor]
            await self._show_chosen()

    async def _find(self) -> None:
        choices = [Choice(one_line(name), "", name) for name in self._names]
        if name := await self._ui.jobs.ask(Picker("Note", choices, start=self._list.cursor)):
            await self._choose(name)

    async def _choose(self, name: str) -> None:
        self._chosen[self._folder or ""] = name
        await self._reload()

    async def _toggle_size(self) -> None:
        self.dock_size = "taller" if self.dock_size == "tall" else "tall"
        self._ui.update_chrome()
        await self._ui.after_refresh()

    async def _edit(self) -> None:
        line = self._page.blocks[self._page.cursor]["line"] if self._page.has_blocks else 1
        await self._drafts.edit(self._path, line)
        await self._reload()

    async def _add(self) -> None:
        if self._folder and (name := await self._ui.jobs.ask(InputDialog("A name for the note", ""))):
            name = str(PurePath(name if name.lower().endswith((".md", ".markdown")) else f"{name}.md"))
            await self._drafts.edit(os.path.join(self._folder, name), 1)
            await self._choose(name)

    async def _copy(self) -> None:
        if self._page.has_blocks:
            self._ui.copy(self._page.blocks[self._page.cursor]["text"])

    async def _send(self) -> None:
        if not self._page.has_blocks:
            return
        path, version, _ = self._shown
        block = self._page.cursor + 1
        if not (choices := self._ui.pane_choices()):
            chord = self._ui.keymap.chord("new-tab")
            raise ZerotuiError(f"There is no pane to send it to. Press {chord} for one.")
        if target := await self._ui.jobs.ask(Picker("Send the block to", choices)):
            sent = await self._ui.call(
                schema.SEND_BLOCK, file=path, block=block, target=target, version=version
            )
            self._ui.flash(f"{sent['status']}: {sent['name']}")
