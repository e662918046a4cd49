"""A screen declares its keys once here, both for handling them and for its footnote."""

from collections.abc import Iterable
from typing import NamedTuple

from rich.cells import cell_len

from zerotui.ui.jobs import Job


class KeyOffer(NamedTuple):
    """A key offer is a job that some keys start."""

    keys: str  # apart by spaces. The footnote shows the first
    label: str  # empty to leave it out of the footnote
    job: Job


def offered(offers: Iterable[KeyOffer], key: str) -> KeyOffer | None:
    return next((offer for offer in offers if key in offer.keys.split()), None)


def footnote(offers: Iterable[KeyOffer], width: int, last: str = "esc close") -> str:
    """List the offers in one line. The later ones give way where there is no room."""
    parts = [f"{offer.keys.split()[0]} {offer.label}" for offer in offers if offer.label]
    while cell_len(text := " · ".join(filter(None, (*parts, last)))) > width and parts:
        parts.pop()
    return text
