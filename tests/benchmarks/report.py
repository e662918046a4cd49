"""These functions collect samples, and print their medians as rows of a Markdown table."""

import statistics
from collections import defaultdict
from collections.abc import Callable

NAMES = ("zerotui", "tmux", "zellij")


class Samples(defaultdict[str, list[float]]):
    def __init__(self) -> None:
        super().__init__(list)


def p99(values: list[float]) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[98]


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def compare(
    label: str, samples: Samples, summary: Callable[[list[float]], float] = statistics.median
) -> None:
    ours, *peers = (summary(samples[name]) if samples[name] else None for name in NAMES)
    figures = ("-" if value is None else figure(value) for value in (ours, *peers))
    row(label, *figures, *(f"{ours / peer:.2f}" if peer else "-" for peer in peers))
