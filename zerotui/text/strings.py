"""These functions clean, cut and word text, so that what users and programs write stays plain text."""

import re
import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from difflib import get_close_matches

from rich.cells import cell_len, set_cell_size

# C0 and C1 controls, line separators, bidirectional overrides, and bytes that were not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_CHOICES = 12
_UNITS = {
    1: "s|secs?|seconds?",
    60: "m|mins?|minutes?",
    3600: "h|hrs?|hours?",
    86_400: "d|days?",
    604_800: "w|weeks?",
}
MENTION = re.compile(r'@(?!@)(?:"([^"]+)"|(\S+?))[,:]?(?:\s+|$)')
slash_command = re.compile(r"/([A-Za-z?]+)(?:\s+(.*))?", re.DOTALL).fullmatch  # /etc/hosts is none
_CONTROLS_BUT_LAYOUT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def one_line(text: str, limit: int = 512) -> str:
    """Make text safe to show in a label or to put inside an escape sequence."""
    return _UNPRINTABLE.sub("", text[:limit].replace("\n", " ").replace("\t", " "))


def without_controls(text: str) -> str:
    """Keep line breaks (as LF) and tabs, and drop every other control character."""
    return _CONTROLS_BUT_LAYOUT.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def shared_start(first: list[str], second: list[str]) -> int:
    """Count the lines that both lists begin with."""
    pairs = zip(first, second, strict=False)
    return next((index for index, (a, b) in enumerate(pairs) if a != b), min(len(first), len(second)))


def literal(text: str) -> re.Pattern[str]:
    """Make a pattern that finds this text, and is blind to case unless the text has a capital."""
    return re.compile(re.escape(text), re.IGNORECASE if text == text.lower() else 0)


def letters(text: str) -> str:
    """Keep what is left of a text however it has been wrapped, indented or rendered from Markdown."""
    return re.sub(r"[\W_]+", "", text)


def is_end_in(text: str, shown: str, length: int = 40) -> bool:
    """Return whether the last letters of a text are in another, however that is wrapped or framed."""
    end = letters(text)[-length:]
    return bool(end) and end in letters(shown)


def to_bytes(text: str) -> bytes:
    """Encode text in which bytes that were not UTF-8 stand as lone surrogates."""
    return text.encode("utf-8", "surrogateescape")


def is_unicode(text: str) -> bool:
    return not re.search("[\ud800-\udfff]", text)


def shorten(text: str, width: int) -> str:
    """Cut to a number of cells, never inside a character."""
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1).rstrip() + "…" if width > 0 else ""


def shorten_start(text: str, width: int) -> str:
    """Cut from the front, for text whose end says most."""
    return shorten(text[::-1], width)[::-1]


def line_at(text: str, offset: int) -> int:
    """Return the number of the line at an offset, counted from 1."""
    return text.count("\n", 0, offset) + 1


def abridge(text: str, length: int) -> str:
    """Leave out the middle, since a report says most at its start and its end."""
    if len(text) <= length:
        return text
    return f"{text[: length // 2]}\n[{len(text) - length:,} characters left out]\n{text[-(length // 2) :]}"


def without_mentions(text: str) -> str:
    """Escape each `@path` in text that is passed on, or the agent's CLI would attach that file unasked."""
    return re.sub(r'(?<![\w\\])@(?=[\w./~"])', r"\\@", text)


def quoted(name: str, text: str, tag: str = "text") -> str:
    """Fence text off as data for a model. The fence only helps it: approvals are enforced in code."""
    return f"<{tag} from {name}>\n{text.replace(f'</{tag}', f'</ {tag}')}\n</{tag}>"


def replace_surrogates(text: str) -> str:
    """Put a question mark for each byte that was not UTF-8."""
    return text.encode(errors="replace").decode()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """Word a length of time roughly, in one unit."""
    for size, unit in ((86_400, "d"), (3600, "h"), (60, "m")):
        if seconds >= 2 * size:
            return f"{round(seconds / size)}{unit}"
    return f"{max(round(seconds), 0)}s"


def clock_time(moment: float) -> str:
    """Word a moment in local time, with its day unless it is within 20 hours."""
    when = datetime.fromtimestamp(moment).astimezone()
    is_near = abs(moment - time.time()) < 20 * 3600
    return f"{when:%H:%M}" if is_near else f"{when:%b} {when.day} {when:%H:%M}"


def iso_time(moment: float) -> str:
    """Write a moment in ISO 8601, with the local offset."""
    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")


def seconds_in(span: str) -> float | None:
    """Read a length of time such as ``90s``, ``1h30m`` or ``2 days``. None if it is not one."""
    total = 0.0
    rest = span.strip().lower()
    while found := re.match(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) *([a-z]+) *", rest):
        unit = next((size for size, names in _UNITS.items() if re.fullmatch(names, found[2])), None)
        if unit is None:
            return None
        total = total + float(found[1]) * unit
        rest = rest[found.end() :]
    return total if span.strip() and not rest else None


def listing(names: Sequence[str], most: int = 3) -> str:
    shown = ", ".join(one_line(name) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def printable(text: str) -> str:
    """Show what would otherwise be invisible, or act on the terminal, as an escape."""
    return _UNPRINTABLE.sub(lambda found: found[0] if found[0] == "\t" else ascii(found[0])[1:-1], text)


def file_size(size: int | None) -> str:
    if size is None:
        return "-"
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def dollars(usd: float | None) -> str:
    if usd is None:
        return "unpriced"
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}"


def exited(code: int | None) -> str:
    return "exited" if code is None else f"exited {code}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that offers the nearest choice, or else all of them if they are few."""
    known = list(choices)
    if nearest := get_close_matches(word, known, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(known)}." if 0 < len(known) <= _MAX_CHOICES else ""


def table(rows: Sequence[Sequence[object]]) -> str:
    """Align columns by cell width."""
    cells = [[one_line(str(value)) for value in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells)
