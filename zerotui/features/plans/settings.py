"""These are the settings of plans."""

from pydantic import Field

from zerotui.config import loosening
from zerotui.config.settings import Section


class PlanSettings(Section, frozen=True, title="Plans"):
    """These settings say how long plans and their undo last."""

    position = 150
    plan_expiry_seconds: float = Field(
        default=600, gt=0, le=86_400, description="How long a plan can be approved."
    )
    plan_keep_days: float = Field(
        default=30, ge=0, le=36_500, description="How long the originals of edited files are kept, for undo."
    )
    plan_quota_mb: float = Field(
        default=500, ge=0, le=1e7, description="The most that they take. Past it, edits are refused."
    )
    loosened = {
        "plan_expiry_seconds": loosening.if_higher,
        "plan_keep_days": loosening.if_changed(),
        "plan_quota_mb": loosening.if_changed(),
    }
