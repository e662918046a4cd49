"""These functions find a model's price: in the person's table first, and then in the built-in one."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache, partial
from operator import attrgetter
from pathlib import Path

from zerotui.agents.token_usage import ReplyUsage
from zerotui.features.costs.settings import Price

# After a built-in name, these make another model: a later version, or another size.
_ANOTHER_MODEL = r"(?![0-9]|-[0-9]{1,2}(?![0-9])|.*-(?:cyber|image|lite|mini|nano|pro|tts)\b)"
_RATES = ("input", "output", "cache_write", "cache_read", "cache_write_1h")
_LONG_RATES = tuple(f"long_{rate}" for rate in _RATES)
_rates = attrgetter(*_RATES)
_long_rates = attrgetter(*_LONG_RATES)


@cache
def built_in() -> dict[str, Price]:
    table = tomllib.loads(Path(__file__).with_name("prices.toml").read_text("utf-8"))
    long_rows = table.pop("long")
    found = {}
    for name, row in table.items():
        rates = dict(zip(_RATES, row, strict=False))
        rates.update(zip(("long_above", *_LONG_RATES), long_rows.get(name, ()), strict=False))
        found[name] = Price(**rates)
    return found


def _plain(name: str) -> str:
    return name.lower().replace(".", "-")  # gateways write claude-opus-4.5


@lru_cache(maxsize=1024)
def _listed_as(model: str) -> str | None:
    plain = _plain(model)
    matching = [name for name in built_in() if re.search(re.escape(_plain(name)) + _ANOTHER_MODEL, plain)]
    return max(matching, key=len, default=None)


def own_price(model: str, own: Mapping[str, Price]) -> Price | None:
    """Return the person's price for a model.

    The longest name that is a part of the model's wins. An edit of one list price changes no other.
    """
    listed = _listed_as(model)
    others = built_in().keys() - {listed} if listed else set()
    matching = [name for name in own if _plain(name) in _plain(model) and name not in others]
    return own[max(matching, key=len)] if matching else None


def list_price(model: str) -> Price | None:
    return built_in().get(_listed_as(model) or "")


def thresholds(own: Mapping[str, Price]) -> list[int]:
    """Return each size of prompt past which some price changes."""
    return sorted({each.long_above for each in (*built_in().values(), *own.values()) if each.long_above})


def charge(price: Price, tokens: Mapping[str, int], prompt: int = 0) -> float:
    """Return what these tokens cost, in dollars, in requests whose prompts have that size.

    ``cache_write`` counts all writes, and ``cache_write_1h`` those of them that last an hour.
    """
    is_long = price.long_above is not None and prompt > price.long_above
    fresh, output, write, read, write_1h = (_long_rates if is_long else _rates)(price)
    write = fresh if write is None else write
    return (
        float(
            tokens["input"] * fresh
            + tokens["output"] * output
            + tokens["cached"] * (fresh if read is None else read)
            + (tokens["cache_write"] - tokens["cache_write_1h"]) * write
            + tokens["cache_write_1h"] * (write if write_1h is None else write_1h)
        )
        / 1e6
    )


class Pricer:
    """A pricer prices tokens by the person's table and the built-in one, and looks up each model once."""

    def __init__(self, own: Mapping[str, Price]) -> None:
        self._own_price = cache(partial(own_price, own=own))
        self._list_price = cache(list_price)

    def cost(self, model: str, tokens: Mapping[str, int], prompt: int, stated: float | None) -> float | None:
        """Return what a model's tokens cost, or None if it has no price.

        The person's price wins, then the sum that the record itself states, and then the list price.
        """
        price = self._own_price(model) or (self._list_price(model) if stated is None else None)
        return charge(price, tokens, prompt) if price else stated


def price_of(replies: Iterable[ReplyUsage], own: Mapping[str, Price]) -> float | None:
    """Return what some replies cost, or None if there are none or one has no price."""
    pricer = Pricer(own)
    sums = [pricer.cost(reply.model, reply._asdict(), reply.prompt, reply.usd) for reply in replies]
    return None if not sums or None in sums else sum(usd or 0 for usd in sums)
