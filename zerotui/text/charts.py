"""These functions draw bar charts and progress bars with block characters."""

from collections.abc import Sequence


def _eighths(value: float, most: float, cells: int) -> int:
    """Scale a value to eighths of a cell. Anything above nothing shows."""
    return max(round(8 * cells * value / most), 1) if value > 0 else 0


def bar(value: float, most: float, cells: int) -> str:
    whole, part = divmod(_eighths(value, most, cells), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[part].strip()


def progress_bar(doing: str, done: int, total: int) -> str:
    return f"{doing} ▕{bar(done, total, 24):<24}▏ {done:,}/{total:,}"


def columns(values: Sequence[float], rows: int) -> list[str]:
    """Draw a column one character wide for each value, and return the rows from the top down."""
    heights = [_eighths(value, max(values), rows) for value in values]
    return [
        "".join(" ▁▂▃▄▅▆▇█"[min(max(h - 8 * row, 0), 8)] for h in heights) for row in reversed(range(rows))
    ]
