"""These are the settings of music."""

from typing import Annotated, Literal

from pydantic import Field

from zerotui.config import loosening
from zerotui.config.setting_types import AnyCase
from zerotui.config.settings import Section

MusicSource = Literal["system", "microphone"]


class MusicSettings(Section, frozen=True, title="Music"):
    """These settings choose what music hears, and what names it."""

    position = 130
    music_source: Annotated[MusicSource, AnyCase] = Field(
        default="system", description="What the Music tab hears: the `system` output, or the `microphone`."
    )
    music_classifier: Annotated[Literal["ast", "yamnet"], AnyCase] = Field(
        default="ast", description="`ast`, or `yamnet` from a file of yours."
    )
    music_model: str = Field(default="", description="Its ONNX file. AST can do without, once it is pulled.")
    loosened = {"music_source": loosening.if_one_of("microphone")}
