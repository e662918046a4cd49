"""This module tells, by a profile's patterns, whether a CLI says that its provider has refused it."""

from dataclasses import dataclass
from typing import Literal

from zerotui.agents.limits.reset_times import squeezed
from zerotui.agents.profile import LimitRule, is_found
from zerotui.mux.pane_record import LimitKind

_MAX_TEXT = 2000

Response = Literal["stops", "waits", "asks"]  # the CLI ends the turn, waits by itself, or opens a dialog


@dataclass(frozen=True)
class LimitSign:
    """A sign is a CLI's word that it has been refused, with what it does about that."""

    kinds: tuple[LimitKind, ...]  # all that its words may mean, the likeliest first
    text: str
    response: Response = "stops"

    @property
    def kind(self) -> LimitKind:
        return self.kinds[0]


def sign_in(text: str, rule: LimitRule, response: Response = "stops", code: str = "") -> LimitSign | None:
    """Return the sign in an error's text, or in the CLI's name for that error."""
    words = squeezed(text[:_MAX_TEXT] + code[:_MAX_TEXT])
    order: tuple[LimitKind, ...] = "credit", "throttled", "usage"
    kinds = tuple(kind for kind in order if words and is_found(getattr(rule, kind), words))
    return LimitSign(kinds, text[:_MAX_TEXT], response) if kinds else None
