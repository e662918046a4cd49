"""These are the settings of the quota and context meters."""

from pydantic import Field

from zerotui.config.settings import Section


class QuotaSettings(Section, frozen=True, title="Quota and context"):
    """This setting says when to warn."""

    position = 141
    quota_warning_percent: int = Field(
        default=80,
        ge=0,
        le=100,
        description="Warn when a quota window or a context is this full. 0 is never.",
    )
