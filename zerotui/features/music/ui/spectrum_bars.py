"""This module draws a spectrum's bars and its axis as text."""

import math

from zerotui.protocol.wire import BANDS, CEILING_DBFS, FLOOR_DBFS, HIGHEST_HERTZ, LOWEST_HERTZ

_BLOCKS = " ▁▂▃▄▅▆▇█"
_LEFT_DOTS, _RIGHT_DOTS = (0, 0x40, 0x44, 0x46, 0x47), (0, 0x80, 0xA0, 0xB0, 0xB8)
_MARKS = {100: "100", 1000: "1k", 10_000: "10k"}


def bars(bands: list[int], width: int, height: int) -> list[str]:
    """Return the rows. With too little room for a cell a band, Braille dots give each cell two."""
    steps = 8 if width >= BANDS else 4
    tops = [round((level - FLOOR_DBFS) / (CEILING_DBFS - FLOOR_DBFS) * height * steps) for level in bands]

    def heights(row: int) -> list[int]:
        base = row * steps
        return [0 if top <= base else steps if top >= base + steps else top - base for top in tops]

    def line(row: int) -> str:
        if width >= BANDS:
            return "".join(_BLOCKS[filled] * (width // BANDS) for filled in heights(row))
        dots = heights(row)
        cells = (
            _LEFT_DOTS[left] | _RIGHT_DOTS[right] for left, right in zip(dots[::2], dots[1::2], strict=True)
        )
        return "".join(chr(0x2800 + cell) if cell else " " for cell in cells)

    return [line(row) for row in reversed(range(height))]


def axis(width: int) -> str:
    line = "─" * width
    for hertz, mark in _MARKS.items():
        start = int(width * math.log(hertz / LOWEST_HERTZ, HIGHEST_HERTZ / LOWEST_HERTZ))
        line = line[:start] + mark + line[start + len(mark) :]
    return line[:width]
