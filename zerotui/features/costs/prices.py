"""These functions find a model's price: in the person's table first, and then in the built-in one."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path

from zerotui.agents.token_usage import ReplyUsage
from zerotui.features.costs.settings import Price

# After a built-in name, these make another model: a later version, or another size.
_ANOTHER_MODEL = r"(?![0-9]|-[0-9]{1,2}(?![0-9])|.*-(?:cyber|image|lite|mini|nano|pro|tts)\b)"


@cache
def built_in() -> dict[str, Price]:
    table = tomllib.loads(Path(__file__).with_name("prices.toml").read_text("utf-8"))
    return {name: Price(**dict(zip(Price.model_fields, row, strict=False))) for name, row in table.items()}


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


def charge(price: Price, tokens: Mapping[str, int]) -> float:
    """Return what these tokens cost, in dollars.

    ``cache_write`` counts all writes, and ``cache_write_1h`` those of them that last an hour.
    """
    write = price.input if price.cache_write is None else price.cache_write
    return (
        tokens["input"] * price.input
        + tokens["output"] * price.output
        + tokens["cached"] * (price.input if price.cache_read is None else price.cache_read)
        + (tokens["cache_write"] - tokens["cache_write_1h"]) * write
        + tokens["cache_write_1h"] * (write if price.cache_write_1h is None else price.cache_write_1h)
    ) / 1e6


def cost(
    model: str, tokens: Mapping[str, int], stated: float | None, own: Mapping[str, Price]
) -> float | None:
    """Return what a model's tokens cost, or None if it has no price.

    The person's price wins, then the sum that the record itself states, and then the list price.
    """
    price = own_price(model, own) or (list_price(model) if stated is None else None)
    return charge(price, tokens) if price else stated


def price_of(replies: Iterable[ReplyUsage], own: Mapping[str, Price]) -> float | None:
    """Return what some replies cost, or None if there are none or one has no price."""
    sums = [cost(reply.model, reply._asdict(), reply.usd, own) for reply in replies]
    return None if not sums or None in sums else sum(usd or 0 for usd in sums)
