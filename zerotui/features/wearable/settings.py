"""These are the settings of the watch."""

from pydantic import Field

from zerotui.config import loosening
from zerotui.config.setting_types import Name
from zerotui.config.settings import Section


class WatchSettings(Section, frozen=True, title="Watch"):
    """This setting names the watch."""

    position = 160
    watch_device: Name = Field(
        default="", description="The address of the one watch to connect to, from `zerotui watch scan`."
    )
    loosened = {"watch_device": loosening.if_changed("")}
