"""This module holds the settings screen."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from textual.content import Content

from zerotui.agents.schema import LIST_CLIS
from zerotui.config.keymap import ACTIONS, ACTIONS_BY_ID, Keymap
from zerotui.protocol import server_schema
from zerotui.protocol.calls import Call
from zerotui.protocol.server_schema import ConfigReport, SettingDeclaration, SettingValues
from zerotui.runtime.features import installed_features
from zerotui.text.strings import one_line
from zerotui.ui.context import UiContext
from zerotui.ui.jobs import Job
from zerotui.ui.pane_labels import short_path
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.setting_values import Declaration, EntryDeclaration, Value, from_typed, shown, spelled
from zerotui.ui.screens.table_screen import Row, TableScreen
from zerotui.ui.widgets.dialogs import Choice, Confirm, InputDialog, Picker

_KEY_TABLES = ("keys", "direct_keys")
# The verbs that know a table's built-in entries.
_LISTED_BY = {
    table: Call[list[SettingValues]](verb)
    for verbs in ({"cli": LIST_CLIS.name}, *(each.setting_entries for each in installed_features()))
    for table, verb in verbs.items()
}


@dataclass(frozen=True)
class SettingEntry:
    """A setting entry says what one row of the screen means, and how it is changed."""

    name: str  # as `config set` takes it
    about: str
    edit: Job
    is_set: bool = False
    is_users_own: bool = False  # so resetting it leaves nothing


class SettingsScreen(TableScreen[SettingEntry]):
    """The settings screen takes its pages and rows from the settings' own declarations."""

    is_local = True

    def __init__(self, ui: UiContext) -> None:
        super().__init__(ui, "Settings")
        self._sections: dict[str, list[SettingDeclaration]] = {}
        self._config = ConfigReport(path="", settings={}, problems=[])

    async def load(self) -> list[Row[SettingEntry]]:
        self._sections = self._sections or await self.call(server_schema.DESCRIBE_SETTINGS)
        self._config = await self.call(server_schema.SHOW_CONFIG)
        self.tabs = list(self._sections)
        rows = [await self._path_row()] if self.tab == 0 else []
        for declared in sorted(self._sections[self.tabs[self.tab]], key=lambda each: each["kind"] == "table"):
            name, value = declared["name"], self._config["settings"][declared["name"]]
            if declared["kind"] != "table":
                rows.append(self._row(name, name, declared, value, is_set=value != declared["default"]))
                continue
            if name != "keys":
                add = SettingEntry(name, declared["description"], partial(self._add, declared))
                rows.append(_row(f"{name}: add…", "", add))
            if declared["fields"]:
                listed = await self.call(_LISTED_BY[name]) if name in _LISTED_BY else []
                rows += self._record_rows(declared, value, listed)
            else:
                rows += self._table_rows(declared, value)
        return rows

    # Rows

    def _row(
        self, label: str, name: str, declared: Declaration, value: Value, *, is_set: bool
    ) -> Row[SettingEntry]:
        about = declared["description"]
        if is_set and "default" in declared:
            about += f" Default: {shown(declared, declared['default']) or 'none'}."
        edit = partial(self._edit, name, declared, value)
        entry = SettingEntry(name, about, edit, is_set, "default" not in declared)
        return _row(label, shown(declared, value), entry)

    def _table_rows(self, table: SettingDeclaration, values: SettingValues) -> Iterator[Row[SettingEntry]]:
        # A default key that has been given to another action is no longer this one's.
        in_force = Keymap("", self._config["settings"]["keys"], {}).after_prefix
        name = table["name"]
        for key in [action.id for action in ACTIONS] if name == "keys" else values:
            declared = _of_entry(table, key)
            value = values.get(key, [each for each, action in in_force.items() if action.id == key])
            yield self._row(f"{name}.{key}", f"{name}.{spelled(key)}", declared, value, is_set=key in values)

    def _record_rows(
        self, table: SettingDeclaration, own: SettingValues, listed: list[SettingValues]
    ) -> Iterator[Row[SettingEntry]]:
        name = table["name"]
        known = {each["name"]: each for each in reversed(listed)}
        for key in dict.fromkeys([*own, *(each["name"] for each in listed)]):
            values = own.get(key, {}) | known.get(key, {})
            texts = {each["name"]: shown(each, values.get(each["name"])) for each in table["fields"]}
            about = " · ".join(f"{part} {text}" for part, text in texts.items() if text)
            brief = " / ".join(texts[each["name"]] for each in table["fields"] if each["is_required"])
            edit = partial(self._edit_record, table, key, values, is_own=key in own)
            entry = SettingEntry(f"{name}.{spelled(key)}", about, edit, key in own, True)
            note = "  (not installed)" if values.get("installed") is False else ""
            yield _row(f"{name}.{key}", brief + note, entry)

    async def _path_row(self) -> Row[SettingEntry]:
        found = await self.call(server_schema.FIND_COMMAND)
        advice = found["advice"] or f"In panes it always is. Enter links it as {short_path(found['link'])}."
        about = "Scripts and other terminals can run it." if found["path"] else advice
        state = f"yes: {short_path(found['path'])}" if found["path"] else "no"
        link = partial(self.call, server_schema.FIND_COMMAND, link=True)
        return _row("zerotui on PATH", state, SettingEntry("", about, link))

    def detail(self, row: Row[SettingEntry]) -> Content:
        problems = (Content.styled(one_line(problem), "$error") for problem in self._config["problems"])
        saved = Content.styled(f"Saved in {short_path(self._config['path'])}", "$muted")
        about = Content(one_line(row.data.about.replace("`", ""), 2000))
        return Content("\n").join([about, *problems, saved])

    def offers(self, row: Row[SettingEntry] | None) -> list[KeyOffer]:
        offers = [KeyOffer("enter", "change", row.data.edit)] if row else []
        if row and row.data.is_set:
            label = "remove" if row.data.is_users_own else "reset"
            offers.append(KeyOffer("x d delete", label, partial(self._reset, row)))
        return [*offers, KeyOffer("/ f", "find", self._find)]

    # Changing them

    async def _put(self, name: str, spelling: str | None) -> None:
        if spelling is None:
            await self.call(server_schema.UNSET_SETTING, name=name)
        else:
            await self.call(server_schema.SET_SETTING, name=name, value=spelling)

    async def _reset(self, row: Row[SettingEntry]) -> None:
        question = Confirm(f"Remove {row.id}?", "It is taken out of config.toml.", "Remove")
        if not row.data.is_users_own or await self.jobs.ask(question):
            await self._put(row.data.name, None)

    async def _edit(self, name: str, declared: Declaration, value: Value) -> None:
        if name == "theme":
            await self.ui.run_action("theme")
            return
        if name == "default_cli" and "choices" in declared:
            declared = declared | {"choices": [each["name"] for each in await self.call(LIST_CLIS)]}
        await self._ask(name.replace('"', ""), declared, value, partial(self._put, name))

    async def _ask(
        self, title: str, declared: Declaration, value: Value, put: Callable[[str | None], Awaitable[None]]
    ) -> bool:
        """Return whether there was an answer."""
        kind = declared["kind"]
        choices = declared["choices"] if "choices" in declared else []  # noqa: SIM401 (this narrows its type)
        if kind == "switch":
            await put(spelled(not value))
            return True
        if choices and kind != "list":
            start = choices.index(value) if value in choices else 0
            picker = Picker(title, [Choice(each, "", each) for each in choices], start=start)
            if picked := await self.jobs.ask(picker):
                await put(spelled(picked))
            return bool(picked)
        hint = f"Any of: {' '.join(choices)}" if choices else declared["description"].replace("`", "")
        prompt = partial(InputDialog, title, may_be_empty=True)
        old = shown(declared, value)
        return await self.jobs.ask_until_done(prompt, old, lambda text: put(from_typed(declared, text)), hint)

    async def _edit_record(
        self, table: SettingDeclaration, key: str, values: SettingValues, *, is_own: bool
    ) -> None:
        name = f"{table['name']}.{spelled(key)}"
        fields = table["fields"]
        choices = [
            Choice(each["name"], one_line(shown(each, values.get(each["name"]))), each) for each in fields
        ]
        if (part := await self.jobs.ask(Picker(one_line(key), choices))) is None:
            return

        async def put(spelling: str | None) -> None:
            if is_own:
                await self._put(f"{name}.{part['name']}", spelling)
                return
            # A built-in one is copied, since an entry must be whole.
            names = (each["name"] for each in fields)
            whole = {each: spelled(values[each]) for each in names if values.get(each) is not None}
            await self._put(name, _inline(whole | {part["name"]: spelling}))

        await self._ask(one_line(f"{key}: {part['name']}"), part, values.get(part["name"]), put)

    async def _add(self, table: SettingDeclaration) -> None:
        if table["name"] in _KEY_TABLES:
            actions = [Choice(each.title, each.id, each.id) for each in ACTIONS]
            key = await self.jobs.ask(Picker("Action", actions))
        else:
            key = await self.jobs.ask(InputDialog("Its name", "", table["description"].replace("`", "")))
        if not key:
            return
        name = f"{table['name']}.{spelled(key)}"
        parts: dict[str, str | None] = {}
        required = [each for each in table["fields"] if each["is_required"]]

        async def put(part: SettingDeclaration, spelling: str | None) -> None:
            parts[part["name"]] = spelling
            if part is required[-1]:
                await self._put(name, _inline(parts))

        for part in required:
            if not await self._ask(one_line(f"{key}: {part['name']}"), part, None, partial(put, part)):
                return
        if not required:
            await self._edit(name, _of_entry(table, key), None)
        await self.reload()
        self.select(f"{table['name']}.{key.lower()}")

    async def _find(self) -> None:
        choices, keys = [], []  # the value of each is a tab's number and a row's id
        for tab, (section, settings) in enumerate(self._sections.items()):
            for declared in settings:
                name = declared["name"]
                if name == "keys":
                    rows = {f"keys.{action.id}": action.title for action in ACTIONS}
                    keys = [Choice(row, title, (tab, row)) for row, title in rows.items()]
                else:
                    row = f"{name}: add…" if declared["kind"] == "table" else name
                    choices.append(Choice(name, section, (tab, row)))
        if found := await self.jobs.ask(Picker("Find a setting", choices + keys)):
            await self.turn_to(found[0])
            self.select(found[1])


def _row(label: str, value: str, entry: SettingEntry) -> Row[SettingEntry]:
    mark = ("● ", "$primary") if entry.is_set else "  "
    shown_value = Content.styled(one_line(value), "bold" if entry.is_set else "")
    return Row(label, (Content.assemble(mark, one_line(label)), shown_value), entry)


def _of_entry(table: SettingDeclaration, key: str) -> EntryDeclaration:
    """Return the declaration of one entry of a table."""
    if table["name"] not in _KEY_TABLES:
        return {"kind": "lines", "description": "Its text. \\n stands for a line break."}
    action = ACTIONS_BY_ID[key]
    when = "after" if table["name"] == "keys" else "without"
    about = f"{action.title}: its keys {when} the prefix, with spaces between."
    return {"kind": "keys", "description": about, "default": list(action.keys) if when == "after" else []}


def _inline(spellings: Mapping[str, str | None]) -> str:
    return "{ " + ", ".join(f"{name} = {each}" for name, each in spellings.items() if each is not None) + " }"
