"""This module holds the screen of hosts."""

from functools import partial

from textual.content import Content

from zerotui.errors import ZerotuiError
from zerotui.platform import shells
from zerotui.protocol.calls import Call
from zerotui.remote import schema
from zerotui.remote.schema import HostRow
from zerotui.text.strings import one_line
from zerotui.ui.pane_labels import LINK_LOOKS
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen, state_label
from zerotui.ui.widgets.dialogs import Confirm, InputDialog


class HostList(TableScreen[HostRow]):
    """The host list shows the other machines, and adds, connects and removes them."""

    is_local = True
    follows = (schema.HostChanged,)
    columns = ("name", "destination", "link", "panes ", "queued ", "may use panes here")
    when_empty = "There is no other host yet. Press n to add a machine that your ssh can reach."
    heading = "Hosts"

    async def load(self) -> list[Row[HostRow]]:
        def row(host: HostRow) -> Row[HostRow]:
            cells = (
                Content.styled(host["name"], "bold"),
                one_line(host["destination"] or ""),
                state_label(host["state"], LINK_LOOKS),
                str(host["panes"]),
                str(host["queued"] or ""),
                "yes" if host["allowed"] else "no",
            )
            return Row(host["name"], cells, host)

        return [row(host) for host in await self.call(schema.LIST_HOSTS) if not host["visitor"]]

    def detail(self, row: Row[HostRow]) -> Content:
        return Content(row.data["note"])

    def offers(self, row: Row[HostRow] | None) -> list[KeyOffer]:
        if row is None:
            return [KeyOffer("n", "add", self._add)]
        name = row.id
        remove = partial(self.remove_if_sure, name, "Its programs keep running.", schema.REMOVE_HOST, name)
        return [
            KeyOffer("enter", "show", partial(self.leave_for, f"{name}:")),
            KeyOffer("n", "add", self._add),
            KeyOffer("c", "connect", partial(self._try, "connecting…", schema.CONNECT_HOST, name=name)),
            KeyOffer("i", "install", partial(self._install, name)),
            KeyOffer("a", "revoke" if row.data["allowed"] else "allow", partial(self._allow, row.data)),
            KeyOffer("x d", "remove", remove),
        ]

    async def _try(self, doing: str, verb: Call[HostRow], **arguments: object) -> None:
        async def attempt() -> None:
            await self.call(verb, **arguments)
            self.reload_soon()

        self.in_background(doing, attempt)

    async def _add(self) -> None:
        words: list[str] = []

        async def parse(text: str) -> None:
            try:
                words[:] = shells.split(text)
            except ValueError as error:
                raise ZerotuiError(f"{error}.") from None

        hint = "As you give it to ssh, with any options first: -p 2222 me@example.org"
        await self.jobs.ask_until_done(partial(InputDialog, "Add a host"), "", parse, hint)
        if not words:
            return
        *options, destination = words[words[0] == "ssh" and len(words) > 1 :]
        usual = destination.rpartition("@")[2].partition(".")[0]
        if name := await self.jobs.ask(InputDialog("A name for it", usual, "Its panes are then NAME:PANE.")):
            await self._try(
                "connecting…", schema.ADD_HOST, name=name, destination=destination, options=options
            )

    async def _install(self, name: str) -> None:
        question = "This zerotui goes to ~/.local/share/zerotui there, and pip fetches its libraries."
        if await self.jobs.ask(Confirm(f"Install on {name}?", question, "Install", "Cancel")):
            await self._try("installing…", schema.INSTALL_ON_HOST, name=name)

    async def _allow(self, host: HostRow) -> None:
        question = "Any program of yours there could then list, read and message the panes here."
        confirm = Confirm(f"Allow {host['name']}?", question, "Allow", "Cancel")
        if host["allowed"] or await self.jobs.ask(confirm):
            await self.call(schema.ALLOW_HOST, name=host["name"], revoke=host["allowed"])
