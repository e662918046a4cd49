"""This module holds the dock's ``/`` menu of skills and macros."""

import re
from typing import TYPE_CHECKING

from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from zerotui.text.strings import shorten

if TYPE_CHECKING:
    from zerotui.agents.schema import MenuEntry


class SlashMenu(OptionList, can_focus=False):
    """The slash menu narrows as the composer's first word is typed. The composer keeps the keyboard."""

    def __init__(self) -> None:
        super().__init__(markup=False)
        self.entries: list[MenuEntry] = []
        self.display = False
        self._listed: list[MenuEntry] = []

    @property
    def chosen(self) -> "MenuEntry | None":
        return self._listed[self.highlighted] if self.display and self.highlighted is not None else None

    def narrow(self, text: str) -> None:
        word = re.fullmatch(r"/(\S*)", text.casefold())
        found = [entry for entry in self.entries if word and entry["name"].casefold().startswith(word[1])]
        self._listed = sorted(found, key=lambda entry: f"/{entry['name']}".casefold() != text.casefold())
        cells = max((len(entry["name"]) for entry in found), default=0)
        rows = (
            Content.assemble(
                (f" /{entry['name']:<{cells}}  ", "bold"),
                (f"{entry['kind']}  ", "$primary"),
                (shorten(entry["description"], 200), "$muted"),
            )
            for entry in self._listed
        )
        self.set_options(map(Option, rows))
        self.highlighted = 0 if found else None
        self.display = bool(found)

    def expanded(self, text: str) -> str:
        """Return the message, with a leading ``/name`` replaced by the text that it stands for."""
        if self.chosen:
            return self.chosen["text"]
        if word := re.match(r"/(\S+)(?=\s)", text):
            for entry in self.entries:
                if entry["name"].casefold() == word[1].casefold():
                    return entry["text"] + text[word.end() :]
        return text
