"""This module holds the screen of plugins."""

from functools import partial

from textual.content import Content

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.plugins import schema
from zerotui.text.strings import count, one_line
from zerotui.ui.context import UiContext
from zerotui.ui.screens.path_prompts import PathPrompt
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen, state_label
from zerotui.ui.widgets.dialogs import Choice, Picker

_Plugin = schema.PluginRow | schema.DamagedPluginRow

_SOURCES = "A folder, a zip file, a folder's address on GitHub, or voice-note."
_STATES = {
    "closed": ("○", "$muted"),
    "open": ("▶", "$success"),
    "listening": ("●", "bold $error"),
    "damaged": ("✗", "$error"),
}
_GRANTS = {
    "microphone": "listen, also to what this machine plays",
    "panes": "read every pane, and message agents",
    "shells": "run any command, if it has panes too",
}


class SourcePrompt(PathPrompt):
    """The source prompt asks where to install a plugin from."""

    keys = "tab completes · enter installs · esc cancels"


def _cells(plugin: _Plugin) -> tuple[Content | str, ...]:
    shown = [
        Content.styled(f"▲ {name}?", "$warning") if state == "asked" else Content(name)
        for name, state in plugin["grants"].items()
        if state in ("asked", "granted")
    ]
    grants = Content(", ").join(shown) or Content.styled("nothing", "$muted")
    version = "" if plugin["state"] == "damaged" else plugin["version"]
    return plugin["name"], version, state_label(plugin["state"], _STATES), grants


class PluginList(TableScreen[_Plugin]):
    """The plugin list installs, opens and removes plugins, and sets what each may use."""

    is_local = True
    refresh_seconds = 2
    columns = ("name", "version", "state", "may use")
    when_empty = (
        "No plugin yet. A plugin is a page for your browser. Press i to install one, such as voice-note."
    )
    detail_share = 3

    def __init__(self, ui: UiContext) -> None:
        super().__init__(ui, "Plugins")
        self._unshown: dict[str, schema.OpenedPlugin] = {}  # by id, those that no browser has taken

    async def load(self) -> list[Row[_Plugin]]:
        return [Row(each["id"], _cells(each), each) for each in await self.call(schema.LIST_PLUGINS)]

    def detail(self, row: Row[_Plugin]) -> Content:
        each = row.data
        if each["state"] == "damaged":
            return Content.styled("Its record is damaged. Install it again, or remove it.", "$error")
        if each["state"] != "closed" and not each["pages"] and (opened := self._unshown.get(row.id)):
            note = Content.styled(f"{opened['note']} It is on the clipboard.", "$warning")
            return Content("\n").join([note, Content(opened["url"])])
        pages = [count(each["pages"], "page")] if each["pages"] else []
        facts = [row.id, *pages, one_line(each["source"])]
        lines = [Content.styled(" · ".join(facts), "$muted"), Content(each["description"])]
        return Content("\n").join(filter(None, lines))

    def offers(self, row: Row[_Plugin] | None) -> list[KeyOffer]:
        install = KeyOffer("i n", "install", partial(self._ask_for_source, "" if self.rows else "voice-note"))
        if row is None:
            return [install]
        effect = "Its files and grants go. What it has saved stays in the browser."
        confirm = partial(self.remove_if_sure, row.id, effect, schema.REMOVE_PLUGIN, row.id)
        remove = KeyOffer("x d", "remove", confirm)
        if row.data["state"] == "damaged":
            return [install, remove]
        close = KeyOffer("c", "close it", partial(self.call, schema.CLOSE_PLUGIN, name=row.id))
        return [
            KeyOffer("enter o", "open", partial(self._open, row.id)),
            *([] if row.data["state"] == "closed" else [close]),
            install,
            remove,
            KeyOffer("a", "allow", partial(self._choose_grant, row.data)),
            KeyOffer("u", "update", partial(self._update, row.id)),
        ]

    async def _open(self, name: str) -> None:
        self._unshown.pop(name, None)
        if (opened := await self.call(schema.OPEN_PLUGIN, name=name))["shown"]:
            self.ui.flash(f"opened {name} in the browser")
        else:
            self._unshown[name] = opened
            self.ui.copy(opened["url"])

    async def _ask_for_source(self, source: str, problem: str = "") -> None:
        prompt = SourcePrompt(self.ui, "Install a plugin", source, _SOURCES, problem=problem)
        if given := await self.jobs.ask(prompt):
            self.in_background("installing…", partial(self._install, given))

    async def _install(self, source: str, **how: bool) -> None:
        try:
            await self._show(await self.call(schema.INSTALL_PLUGIN, source=source, **how))
        except ZerotuiError as error:
            self.ui.flash("")
            if not self.is_active:
                raise
            if isinstance(error, RefusedError):  # its id is taken
                self.jobs.run(partial(self._ask_to_replace, source))
            else:
                self.jobs.run(partial(self._ask_for_source, source, str(error)))

    async def _ask_to_replace(self, source: str) -> None:
        choices = [
            Choice("Replace it", "this one starts afresh", "replace"),
            Choice("Replace it, and hand over its data", "for the same plugin", "keep_data"),
        ]
        if how := await self.jobs.ask(Picker("A plugin from elsewhere has its id", choices)):
            self.in_background("installing…", partial(self._install, source, **{how: True}))

    async def _update(self, name: str) -> None:
        async def update() -> None:
            await self._show(await self.call(schema.UPDATE_PLUGIN, name=name))

        self.in_background("updating…", update)

    async def _show(self, result: schema.InstalledPlugin) -> None:
        self.ui.flash(f"{result['change']} {result['id']} {result['version']}")
        if not self.answer.done():
            await self.reload()
            self.select(result["id"])

    async def _choose_grant(self, plugin: _Plugin) -> None:
        grants = plugin["grants"]
        verbs = {name: "revoke" if state == "granted" else "grant" for name, state in grants.items()}
        choices = [Choice(f"{verb.capitalize()} {name}", _GRANTS[name], name) for name, verb in verbs.items()]
        if name := await self.jobs.ask(Picker(f"What {plugin['id']} may do", choices)):
            verb = schema.REVOKE_PLUGIN if verbs[name] == "revoke" else schema.GRANT_PLUGIN
            await self.call(verb, name=plugin["id"], what=name)
