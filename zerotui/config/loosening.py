"""These rules say which change of a setting loosens safety. Sections list them in ``loosened``."""

import math
from collections.abc import Callable
from typing import Any

# Given the value in force and a new one, a rule returns as much of the new one as loosens nothing.
# For a table it takes one entry at a time, with None for an entry that is not there.
Rule = Callable[[Any, Any], Any]


def if_ranked_higher(rank: Callable[[Any], float]) -> Rule:
    return lambda old, new: new if rank(new) <= rank(old) else old


def if_changed(*harmless: object) -> Rule:
    return lambda old, new: new if new in harmless else old


def if_one_of(*loose: object) -> Rule:
    return lambda old, new: old if new in loose else new


def if_added(old: list[str], new: list[str]) -> list[str]:
    return [item for item in new if item in old]


if_higher = if_ranked_higher(lambda limit: math.inf if limit is None else limit)
if_lower = if_ranked_higher(lambda amount: -(amount or 0))
