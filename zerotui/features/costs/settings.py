"""These are the settings of costs."""

from typing import Annotated, Self

import pydantic
from pydantic import Field

from zerotui.config import loosening
from zerotui.config.settings import Section

Dollars = Annotated[float, Field(ge=0, le=1e9)]


class Price(pydantic.BaseModel, frozen=True, extra="forbid"):
    """A price is what a model costs, in dollars."""

    input: Dollars = Field(description="For a million tokens of input.")
    output: Dollars = Field(description="For a million tokens of output, thinking included.")
    cache_write: Dollars | None = Field(default=None, description="As for input, if unset.")
    cache_read: Dollars | None = Field(default=None, description="As for input, if unset.")
    cache_write_1h: Dollars | None = Field(
        default=None, description="For Claude's one-hour cache, if it differs."
    )
    long_above: int | None = Field(
        default=None, gt=0, le=10**12, description="A prompt of more tokens than this has the long_ prices."
    )
    long_input: Dollars | None = Field(default=None, description="For input, in a long prompt.")
    long_output: Dollars | None = Field(default=None, description="For output, after a long prompt.")
    long_cache_write: Dollars | None = Field(default=None, description="As for long_input, if unset.")
    long_cache_read: Dollars | None = Field(default=None, description="As for long_input, if unset.")
    long_cache_write_1h: Dollars | None = Field(
        default=None, description="As for long_cache_write, if unset."
    )

    @pydantic.model_validator(mode="after")
    def _check_long(self) -> Self:
        given = {name for name, value in self if name.startswith("long_") and value is not None}
        if given and not given >= {"long_above", "long_input", "long_output"}:
            raise ValueError(
                "long_above, long_input and long_output go together. See --above of `zerotui cost price`"
            )
        return self


class BudgetSettings(Section, frozen=True, title="Budget"):
    """These settings hold prices and the monthly cap."""

    position = 140
    monthly_cap_usd: float | None = Field(
        default=None, gt=0, le=1e9, description="Shows the month's cost in the status bar, red from this sum."
    )
    monthly_warning_percent: int = Field(
        default=80, ge=1, le=100, description="The share of the cap from which the status bar is amber."
    )
    prices: dict[str, Price] = Field(
        default={}, description="Dollars for a million tokens, by a part of the model's name."
    )
    loosened = {"monthly_cap_usd": loosening.if_higher}
