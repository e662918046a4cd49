"""These are the settings of memory."""

from pydantic import Field

from zerotui.config import loosening
from zerotui.config.settings import Section


class MemorySettings(Section, frozen=True, title="Memory"):
    """These settings say what memory keeps, and where it publishes."""

    position = 110
    memory: bool = Field(default=True, description="Off, nothing is recorded and no prompt is changed.")
    memory_days: float = Field(
        default=90,
        ge=0,
        le=36_500,
        description="How long a prompt and its reply are kept, unless they taught something.",
    )
    basic_memory_folder: str = Field(
        default="", description="A folder of basic-memory's, whose notes are recalled too."
    )
    basic_memory_publish: bool = Field(
        default=False, description="Whether approved lessons are written into that folder."
    )
    loosened = {
        "memory": loosening.if_one_of(True),
        "memory_days": loosening.if_changed(),
        "basic_memory_folder": loosening.if_changed(""),
        "basic_memory_publish": loosening.if_one_of(True),
    }
    kept_on_mistake = ("memory_days",)
    closed_on_mistake = {"memory": False}
