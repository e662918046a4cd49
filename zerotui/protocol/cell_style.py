"""This module holds a cell's style, and reads SGR (ECMA-48 8.3.117, with xterm's and kitty's additions)."""

from functools import lru_cache
from typing import NamedTuple

BOLD, DIM, ITALIC, BLINK, REVERSE, HIDDEN, STRIKE, OVERLINE = (1 << bit for bit in range(8))

_FLAG_CODES = {1: BOLD, 2: DIM, 3: ITALIC, 5: BLINK, 7: REVERSE, 8: HIDDEN, 9: STRIKE, 53: OVERLINE}
_SETS = _FLAG_CODES | {6: BLINK}
_CLEARS = {22: BOLD | DIM, 23: ITALIC, 25: BLINK, 27: REVERSE, 28: HIDDEN, 29: STRIKE, 55: OVERLINE}
_UNDERLINES = {4: 1, 21: 2, 24: 0}


class Style(NamedTuple):
    """A style is the look of a cell.

    Colours are kept as the SGR parameters that chose them, such as ``31`` or ``38;5;1``.
    """

    fg: str = ""
    bg: str = ""
    flags: int = 0
    underline: int = 0  # 1 single, 2 double, 3 curly, 4 dotted, 5 dashed
    underline_color: str = ""
    link: str = ""

    @property
    def sgr(self) -> str:
        """The parameters that produce this style after a reset."""
        codes = [str(code) for code, flag in _FLAG_CODES.items() if self.flags & flag]
        if self.underline:
            codes.append("4" if self.underline == 1 else f"4:{self.underline}")
        return ";".join(filter(None, (*codes, self.fg, self.bg, self.underline_color)))

    @property
    def key(self) -> str:
        """The form on the wire and in checkpoints: SGR parameters, then a space and the link if any."""
        return f"{self.sgr} {self.link}" if self.link else self.sgr


@lru_cache(maxsize=4096)
def style_from_key(key: str) -> Style:
    sgr, _, link = key.partition(" ")
    return apply_sgr(Style(link=link), sgr)


def apply_sgr(style: Style, parameters: str) -> Style:
    """Return the style after ``CSI parameters m``. Unknown and malformed parts are skipped."""
    fg, bg, flags, underline, underline_color, link = style
    groups = ([int(part or 0) for part in group.split(":")] for group in parameters.split(";"))
    for code, *details in groups:
        if code in (38, 48, 58):
            if not details:
                details = next(groups, [0])[:1]
                details += [next(groups, [-1])[0] for _ in range({5: 1, 2: 3}.get(details[0], 0))]
            color = _extended_color(code, details)
            if code == 38:
                fg = color or fg
            elif code == 48:
                bg = color or bg
            else:
                # Colons keep terminals that lack this code from reading the rest as attributes.
                underline_color = color.replace("58;2;", "58;2;;").replace(";", ":") or underline_color
        elif code == 0:
            fg, bg, flags, underline, underline_color = "", "", 0, 0, ""
        elif code == 4 and details:
            underline = details[0] if details[0] <= 5 else 1
        elif code in _UNDERLINES:
            underline = _UNDERLINES[code]
        elif 30 <= code <= 39 or 90 <= code <= 97:
            fg = "" if code == 39 else str(code)
        elif 40 <= code <= 49 or 100 <= code <= 107:
            bg = "" if code == 49 else str(code)
        elif code == 59:
            underline_color = ""
        else:
            flags = (flags | _SETS.get(code, 0)) & ~_CLEARS.get(code, 0)
    return Style(fg, bg, flags, underline, underline_color, link)


def _extended_color(code: int, details: list[int]) -> str:
    kind, *values = details
    if kind == 2 and len(values) >= 3:
        values = values[1:4] if len(values) > 3 else values  # the ITU form names a colour space first
    elif kind == 5 and values:
        values = values[:1]
    else:
        return ""
    return ";".join(map(str, (code, kind, *values))) if all(0 <= v <= 255 for v in values) else ""
