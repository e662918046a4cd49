"""This parses a PDSA cycle's expectations, and judges them against what was measured."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from zerotui.errors import UsageError
from zerotui.text.strings import listing

# Each sign's comparison, and its spellings.
_SIGNS: dict[str, tuple[Callable[[Any, Any], bool], str]] = {
    "<=": (operator.le, "<=|≤|at most|no more than"),
    ">=": (operator.ge, ">=|≥|at least|no less than"),
    "!=": (operator.ne, "!=|≠|is not"),
    "<": (operator.lt, "<|under|below|less than|fewer than"),
    ">": (operator.gt, ">|over|above|more than"),
    "=": (operator.eq, "==?|is|are|equals"),
}
_SCALES = {"ms": ("s", 0.001), "sec": ("s", 1), "min": ("s", 60), "h": ("s", 3600)}
_SCALES |= {"kb": ("b", 1e3), "mb": ("b", 1e6), "gb": ("b", 1e9)}
_quantity = re.compile(
    r"(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|-?\.\d+) ?([^\d\s.,]\D*)?", re.ASCII
).fullmatch


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _amount(text: str) -> tuple[float, str] | None:
    found = _quantity(text)
    return (float(found[1].replace(",", "")), found[2] or "") if found else None


@dataclass(frozen=True)
class Expectation:
    """An expectation compares one measure with a value, so that code can judge it."""

    measure: str
    sign: str
    value: str

    def __str__(self) -> str:
        return f"{self.measure} {self.sign} {self.value}"

    def holds(self, actual: str) -> bool:
        compare, _ = _SIGNS[self.sign]
        if (wanted := _amount(self.value)) is None:
            return compare(actual, self.value)
        if (found := _amount(actual)) is None:
            raise UsageError(f"{self.measure} must be a number, to be compared with {self.value}.")
        if wanted[1] == "%" and not found[1] and 0 < found[0] < 1:
            raise UsageError(f"Give {self.measure} with its %, since {actual} could be a share.")
        units = wanted[1] or found[1], found[1] or wanted[1]
        (first, ours), (second, theirs) = (_SCALES.get(unit, (unit, 1)) for unit in units)
        if first != second:
            raise UsageError(f"Give {self.measure} in {wanted[1]}, as the plan has it.")
        return compare(round(found[0] * theirs, 9), round(wanted[0] * ours, 9))


def parse(text: str) -> Expectation:
    for sign, (_, spellings) in _SIGNS.items():
        for spelling in spellings.split("|"):
            gap = " " if spelling[0].isalpha() else " ?"
            found = re.fullmatch(rf"([^<>=!]+?)(?: is| are)?{gap}{spelling}{gap}([^<>=]+)", _plain(text))
            # "it is better" cannot be checked, and "status = green" can.
            if found and (_amount(found[2]) or (sign in ("=", "!=") and not spelling[0].isalpha())):
                return Expectation(found[1].strip(), sign, found[2].strip())
    raise UsageError(
        f"{text!r} cannot be checked. Compare a measure with a value, as in: 'p95 < 200 ms', "
        "'failing tests = 0' or 'status = green'."
    )


def actuals_from(given: Sequence[str], expected: Sequence[Expectation]) -> dict[str, str]:
    measures = list(dict.fromkeys(each.measure for each in expected))
    sole_measure = measures[0] if len(measures) == 1 else ""
    actuals = {}
    for text in given:
        name, _, value = _plain(text).rpartition("=")
        name = name.strip() or sole_measure
        if name not in measures or not value:
            known = listing(measures, 20)
            raise UsageError(f"{text!r} is none of the plan's measures. Give NAME=VALUE for: {known}.")
        actuals[name] = value.strip()
    if missing := [name for name in measures if name not in actuals]:
        raise UsageError(f"Study needs what you measured, as NAME=VALUE, for: {listing(missing, 20)}.")
    return actuals


def judge(expected: Sequence[Expectation], actuals: Mapping[str, str]) -> tuple[str, str]:
    """Return the verdict (met, partial or unmet), and a line about each expectation."""
    results = ["met" if each.holds(actuals[each.measure]) else "unmet" for each in expected]
    pairs = zip(expected, results, strict=True)
    account = "\n".join(f"{each}: {actuals[each.measure]}, {result}" for each, result in pairs)
    return results[0] if len(set(results)) == 1 else "partial", account
