"""These tests press copy mode's keys over a real emulator, with no app."""

import asyncio
from types import SimpleNamespace

import pytest

from zerotui.mux.schema import FETCH_ROWS, FIND_TEXT
from zerotui.terminal.emulator import Emulator
from zerotui.text.strings import literal
from zerotui.ui.panes.copy_mode import CopyMode
from zerotui.ui.panes.scrollback import Scrollback

TEXT = ["first.line here", "", "한글 word", "a long line that wraps needle twice over", "Needle 2"]


def copied(keys: str, filler: int = 0) -> str:
    emulator = Emulator(25, 3)
    emulator.feed("\r\n".join([*TEXT, *map(str, range(filler)), "$ "]).encode())

    def fetch(start, number):
        extent = emulator.extent()
        start = extent.top if start is None else start
        rows = [(emulator.runs(row), emulator.continues(row)) for row in emulator.rows(start, start + number)]
        return {**extent._asdict(), "start": max(start, extent.first), "rows": rows}

    def find(text, start, end, backward):
        return emulator.find(literal(text), start, end, backward=backward)

    async def call(verb, target, **arguments):
        return {FETCH_ROWS: fetch, FIND_TEXT: find}[verb](**arguments)

    async def main():
        text = Scrollback(SimpleNamespace(call=call), "z1", fetch(None, 3))
        mode = CopyMode(text, emulator.size, emulator.view().cursor[:2], keyboard=True)
        for key in keys.split():
            if mode.draft and key != "enter":
                mode.type(key)
            else:
                await mode.press(key)
            assert mode.top <= mode.cursor.row < mode.top + 3
        return await mode.selected_text()

    return asyncio.run(main())


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("k", "Needle 2"),
        ("2 k", TEXT[3]),
        ("g v e", "first"),
        ("g v E", "first.line"),
        ("g w w v $", "line here"),
        ("g $ v b", "here"),
        ("g 4 w v l", "한글"),
        ("g } j ^ v w", "한글 w"),
        ("g V j j", "first.line here\n\n한글 word"),
        ("g l ctrl+v 3 j l l", "irs\n\n한글\n lo"),
        ("? needle enter v e", "Needle"),
        ("? needle enter n v 2 e", "needle twice"),
        ("? needle enter n N v $", "Needle 2"),
        ("/ Needle enter n n v $", "Needle 2"),
        ("/ first. enter v E", "first.line"),
        ("? absent enter", "$"),
        ("ctrl+b ctrl+b ctrl+b H", TEXT[0]),
        ("g v e o l", "irst"),
    ],
)
def test_keys(keys, expected):
    assert copied(keys) == expected


def test_search_reaches_the_oldest_row_and_gives_up_after_one_round():
    assert copied("? first enter", filler=3000) == TEXT[0]
    assert copied("? absent enter", filler=3000) == "$"
    assert copied("g V G", filler=3000).count("\n") == len(TEXT) + 3000
