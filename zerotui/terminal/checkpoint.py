"""A checkpoint is an emulator's whole state as plain data, from which another process can go on.

It is taken on the server's one thread, so rows are stored as they are, beside the tables that explain
them. pickle is several times quicker with them than JSON, and here it may build nothing but plain data.
"""

import io
import pickle
from dataclasses import asdict
from functools import cache
from typing import Any

from pyte.screens import Margins

from zerotui.errors import ZerotuiError
from zerotui.protocol.cell_style import style_from_key
from zerotui.terminal import flood
from zerotui.terminal.cells import FIRST_CLUSTER_ID
from zerotui.terminal.history import HistoryEntry, Unparsed
from zerotui.terminal.parser import OutputParser
from zerotui.terminal.rows import Row
from zerotui.terminal.screen import ProgramReports, SavedCursor, VisibleScreen

FORMAT = 2

Checkpoint = dict[str, Any]  # as ``dump`` makes it. It is open, since an earlier version may lack a key


def dump(parser: OutputParser) -> Checkpoint:
    screen = parser.screen
    keys = screen.styles.keys
    stale, history = (
        [(entry.lines, entry.source) if type(entry) is Unparsed else entry for entry in entries]
        for entries in screen.history.entries()
    )
    return {
        "format": FORMAT,
        "size": [screen.columns, screen.lines],
        "stale": stale,
        "history": history,
        "numbering": [screen.history.first, screen.history.epoch],
        "room": [screen.history.limit, screen.history.widest, screen.history.extra_lines],
        "rows": screen.rows[:],
        "other_rows": screen.other_rows[:],
        "held": screen.held and [screen.held.rows[:], screen.held.cursor],
        "uncropped": screen.uncropped and tuple(screen.uncropped),
        "styles": dict(keys),
        "clusters": {chr(code): text for code, text in screen.clusters.texts.items() if text},
        "cursors": [list(c._replace(style=keys[c.style])) for c in (screen.cursor_state(), *screen.saved)],
        "alternate": screen.alternate,
        "modes": sorted(screen.mode),
        "margins": screen.margins and tuple(screen.margins),
        "tabs": sorted(screen.tabstops),
        "kitty_stacks": [stack[:] for stack in screen.kitty_stacks],
        "modify_other_keys": screen.modify_other_keys,
        "cursor_shape": screen.cursor_shape,
        "just_printed": screen.just_printed[-2:],
        "reported": asdict(screen.reported),
        "unfinished": parser.unfinished,
        "undecoded": parser.decoder.getstate()[0].hex(),
    }


def load(parser: OutputParser, state: Checkpoint) -> None:
    """Restore into the parser of a new screen of the same size."""
    screen = parser.screen
    cells = {ord(cell): screen.clusters.intern(text) for cell, text in state["clusters"].items()}

    def style(key: str) -> str:
        return screen.styles.intern(style_from_key(key))

    def renumber(text: str) -> str:
        return text.translate(cells) if cells and max(text, default="") >= FIRST_CLUSTER_ID else text

    styles = {ord(old): style(key) for old, key in state["styles"].items()}
    restyled = cache(lambda attrs: attrs.translate(styles))  # rows share equal styles

    def row(stored: Row) -> Row:
        return renumber(stored[0]), restyled(stored[1]), stored[2]

    def rows(stored: list[Row]) -> list[Row]:
        return list(map(row, stored))

    screen.history.first, screen.history.epoch = state["numbering"]
    stale, recent = (
        [flood.deferred(screen, *each) if len(each) == 2 else row(each) for each in state.get(name, ())]
        for name in ("stale", "history")
    )
    room = state.get("room") or (0, max([screen.columns, *map(_width_of, stale)]), 0)  # early ones lack it
    limit, screen.history.widest, screen.history.extra_lines = room
    screen.history.limit = max(screen.history.limit, limit)  # a lower setting is for new panes only
    screen.history.extend(stale, is_stale=True)
    screen.history.extend(recent)
    screen.rows, screen.other_rows = rows(state["rows"]), rows(state["other_rows"])
    screen.held = state["held"] and VisibleScreen(rows(state["held"][0]), tuple(state["held"][1]))
    if uncropped := state.get("uncropped"):
        screen.uncropped = VisibleScreen(rows(uncropped[0]), uncropped[1])
    screen.alternate = state["alternate"]
    screen.save_row = None if screen.alternate else screen.history.append
    screen.mode = set(state["modes"])
    screen.tabstops = set(state["tabs"])
    screen.margins = state["margins"] and Margins(*state["margins"])
    cursor, *screen.saved = (SavedCursor(*c)._replace(style=style(c[2])) for c in state["cursors"])
    screen.set_cursor_state(cursor)
    screen.kitty_stacks = state["kitty_stacks"]
    screen.modify_other_keys = state["modify_other_keys"]
    screen.cursor_shape = state["cursor_shape"]
    screen.just_printed = renumber(state["just_printed"])
    screen.reported = ProgramReports(**state["reported"])
    parser.unfinished = state["unfinished"]
    parser.decoder.setstate((bytes.fromhex(state["undecoded"]), 0))


def _width_of(entry: HistoryEntry) -> int:
    return entry.source[1] if isinstance(entry, Unparsed) else len(entry[0])


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(f"{name} is not plain data")


def encode(state: Checkpoint) -> bytes:
    return pickle.dumps(state, protocol=5)


def decode(data: bytes) -> Checkpoint:
    state: Checkpoint = _PlainUnpickler(io.BytesIO(data)).load()
    if state["format"] != FORMAT:
        raise ZerotuiError("It comes from another version of zerotui.")
    return state
