"""This module holds the hint that follows the prefix key, and the help screen."""

from itertools import groupby
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from zerotui.config.keymap import ACTIONS, FIXED_KEYS, Keymap
from zerotui.ui.widgets.dialogs import Dialog

Entry = tuple[str, str]

_HINT_SECONDS = 0.35  # someone who knows the keys never sees it
_HELP_WIDTH = 116  # as in app.tcss
_WAYS = ("left", "down", "up", "right")
_FAMILIES = {
    "tab-": ("Go to a tab", [f"tab-{number}" for number in range(1, 10)]),
    "focus-": ("Focus a neighbour", [f"focus-{way}" for way in _WAYS]),
    "resize-": ("Resize; repeats", [f"resize-{way}" for way in _WAYS]),
}
_FAMILY_OF = {member: name for name, (_, members) in _FAMILIES.items() for member in members}
_HINTS = {
    "new-tab": "new tab",
    "new-tab-from": "launch a CLI",
    "next-tab previous-tab": "next, previous",
    "tab-": "go to tab",
    "split-right": "split right",
    "split-down": "split down",
    "focus-": "focus",
    "resize-": "resize",
    "zoom": "zoom",
    "close-pane": "close",
    "rename": "rename",
    "copy-mode": "copy mode",
    "search": "search",
    "workspaces": "workspaces",
    "sidebar": "sidebar",
    "dock": "dock",
    "inbox": "inbox",
    **{action.id: action.hint for action in ACTIONS if action.hint},
    "palette": "palette",
    "detach": "detach",
    "help": "all keys",
}


def _keys(keymap: Keymap, names: str) -> str:
    """Return the keys of some actions, or of a family of them, as briefly as they can be put."""
    if names not in _FAMILIES:
        return " ".join(keys[0] for name in names.split() if (keys := keymap.keys_for(name)))
    keys = [keys[-1] for name in _FAMILIES[names][1] if (keys := keymap.keys_for(name))]
    joined = "".join(keys) if all(len(key) == 1 for key in keys) else " ".join(keys)
    return "1-9" if joined == "123456789" else joined


def _columns(entries: list[Entry], width: int, key_width: int, text_width: int) -> Content:
    count = max((width + 2) // (key_width + text_width + 3), 1)
    height = -(-len(entries) // count)

    def cell(keys: str, text: str) -> Content:
        padding = " " * (key_width - cell_len(keys))
        return Content.assemble(padding, (keys, "bold $primary"), " ", set_cell_size(text, text_width))

    rows = (Content("  ").join(cell(*entry) for entry in entries[row::height]) for row in range(height))
    return Content("\n").join(rows)


def _widths(entries: list[Entry]) -> tuple[int, int]:
    return max(cell_len(keys) for keys, _ in entries), max(cell_len(text) for _, text in entries)


def key_columns(keymap: Keymap, wordings: dict[str, str], width: int) -> Content:
    """Lay out some actions' keys beside their wordings. Those with no key are left out."""
    entries = [(keys, text) for names, text in wordings.items() if (keys := _keys(keymap, names))]
    return _columns(entries, width, *_widths(entries)) if entries else Content()


class KeyHint(Static):
    """The key hint lists the commonest keys while the prefix waits for one."""

    _timer: Timer | None = None

    def expect(self, pending: bool, keymap: Keymap) -> None:
        """Appear if no key follows the prefix soon."""
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(_HINT_SECONDS, lambda: self._appear(keymap)) if pending else None
        self.display = False

    def _appear(self, keymap: Keymap) -> None:
        if self._timer and (keys := key_columns(keymap, _HINTS, self.app.size.width - 2)):
            self.border_title = Content(f"{keymap.prefix}, then")
            self.update(keys)
            self.display = True


class HelpDialog(Dialog[None]):
    """The help dialog lists every key, by group."""

    AUTO_FOCUS = "VerticalScroll"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,enter,?", "cancel"),
        Binding("j", "scroll(1)"),
        Binding("k", "scroll(-1)"),
    ]

    def __init__(self, keymap: Keymap) -> None:
        super().__init__("Keys")
        self._keymap = keymap

    def compose_body(self) -> ComposeResult:
        sections = self._sections()
        widths = _widths([entry for entries in sections.values() for entry in entries])
        with VerticalScroll():
            for title, entries in sections.items():
                yield Static(Content(title), classes="section")
                yield Static(_columns(entries, min(self.app.size.width, _HELP_WIDTH) - 4, *widths))
        keys = f"{self._keymap.prefix} twice sends it · ↑↓ scroll · esc closes"
        yield Static(Content(keys), classes="footnote")

    def _sections(self) -> dict[str, list[Entry]]:
        keymap = self._keymap
        sections: dict[str, list[Entry]] = {}
        for group, actions in groupby(ACTIONS, lambda action: action.group):
            entries: list[Entry] = []
            for action in actions:
                family = _FAMILY_OF.get(action.id)
                keys = _keys(keymap, family) if family else " ".join(keymap.keys_for(action.id))
                entries.append((keys, _FAMILIES[family][0] if family else action.title))
            if bound := [entry for entry in dict.fromkeys(entries) if entry[0]]:
                sections[f"{group}: {keymap.prefix}, then"] = bound
        if keymap.direct:
            sections["Without the prefix"] = [(key, action.title) for key, action in keymap.direct.items()]
        return sections | FIXED_KEYS

    def action_scroll(self, rows: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=rows, animate=False)
