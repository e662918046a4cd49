"""These functions draw Mermaid diagrams and graphs with termaid. Only workers load them."""

import re
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache

import termaid
from rich.cells import cell_len

from zerotui.diagrams.schema import GraphPicture
from zerotui.text.strings import one_line

_SECONDS = 3
_LABEL_CELLS = 18  # termaid wraps a longer one


@contextmanager
def _time_limit() -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return

    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@lru_cache(maxsize=64)
def draw(source: str, width: int) -> tuple[list[str], str]:
    """Return the lines, or else why there are none. It is drawn more tightly if it would not fit."""
    lines: list[str] = []
    if problem := termaid.type_problem(source):
        return [], one_line(problem)
    try:
        with _time_limit():
            for spacing in (3, 1):
                lines = termaid.render(source, padding_x=spacing + 1, gap=spacing + 1).rstrip().split("\n")
                if max(map(cell_len, lines)) <= width:
                    break
    except TimeoutError:
        return lines, "" if lines else f"Drawing it took more than {_SECONDS} s."
    except Exception as error:  # its parsers promise no particular one
        return [], f"termaid failed: {one_line(repr(error), 200)}"
    return (lines, "") if any(lines) else ([], "termaid found nothing to draw.")


def draw_graph(deps: Mapping[str, Sequence[str]]) -> GraphPicture | None:
    """Draw a graph with empty boxes, so that no key can be mistaken for Mermaid."""
    numbers = {key: number for number, key in enumerate(deps)}
    widths = [max(min(cell_len(key) + 2, _LABEL_CELLS), 3) for key in deps]
    nodes = [f"n{number}[T{number:02}{'x' * (width - 3)}]" for number, width in enumerate(widths)]
    edges = [f"n{numbers[dep]} --> n{numbers[key]}" for key in deps for dep in deps[key]]
    try:
        with _time_limit():
            drawn = termaid.render("\n".join(["graph LR", *nodes, *edges]), padding_x=2, gap=2)
    except TimeoutError:
        return None
    lines = drawn.rstrip().split("\n")
    keys = list(deps)
    labels = {}
    for row, line in enumerate(lines):
        for found in re.finditer(r"T(\d\d)x*", line):
            labels[keys[int(found[1])]] = [row, found.start(), len(found[0])]
    return {"lines": [re.sub(r"\w", " ", line) for line in lines], "labels": labels}
