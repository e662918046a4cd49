"""These are the settings of voice."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from zerotui.config import loosening
from zerotui.config.setting_types import Address, AnyCase, Name, OneOrMoreAnyCase
from zerotui.config.settings import Section


def _language(code: str) -> str:
    if not (found := re.fullmatch(r"(auto|[a-z]{2,3})([-_][a-z]+)?", code.strip().lower() or "auto")):
        raise ValueError("not a language's code. Use auto, or one such as en or ko")
    return found[1]


Language = Annotated[str, AfterValidator(_language)]


class TargetSettings(Section, frozen=True, title="Voice"):
    """This setting says where speech goes."""

    position = 121

    voice_target: Name = Field(
        default="", description="The pane that speech goes to, or `AI`. Empty means the pane in focus."
    )

    loosened = {"voice_target": loosening.if_changed("")}


class VoiceSettings(Section, frozen=True, title="Voice"):
    """These settings choose how zerotui listens and speaks."""

    position = 123
    voice_recognizer: Annotated[Literal["whisper", "vosk", "openai"], AnyCase] = Field(
        default="whisper", description="`whisper`, `vosk`, or `openai` for an OpenAI-compatible endpoint."
    )
    voice_model: str = Field(
        default="", description="Its model: a name from `zerotui models ls`, a folder, or the endpoint's."
    )
    voice_base_url: Address = Field(default="", description="The endpoint that transcribes.")
    voice_language: Language = Field(
        default="auto", description="The language that you speak, such as `en` or `ko`."
    )
    voice_compute: Annotated[Literal["auto", "cpu", "cuda"], AnyCase] = Field(
        default="auto", description="Where Whisper runs: `cpu`, `cuda`, or `auto` for CUDA if it works."
    )
    voice_sensitivity: int = Field(
        default=50, ge=0, le=100, description="Higher takes fainter speech, and more noise."
    )
    voice_pause_ms: int | None = Field(
        default=None, ge=200, le=10_000, description="The silence that ends a message: 900, or 500 for vosk."
    )
    voice_headphones: bool = Field(
        default=False, description="Keeps listening while zerotui speaks, so that you can say stop."
    )
    speech_engine: Annotated[Literal["pyttsx3", "piper", "supertonic", "openai"], AnyCase] = Field(
        default="pyttsx3", description="`pyttsx3` (the system's voices), `piper`, `supertonic` or `openai`."
    )
    speech_model: str = Field(
        default="", description="Its model: a name from `zerotui models ls`, a path, or the endpoint's."
    )
    speech_voice: Name = Field(default="", description="One of the engine's or the model's voices.")
    speech_base_url: Address = Field(default="", description="The endpoint that speaks.")
    speech_volume: int = Field(default=80, ge=0, le=100, description="In percent.")
    speech_replies: Annotated[Literal["spoken", "always", "never"], AnyCase] = Field(
        default="spoken", description="AI mode answers aloud to `spoken` requests, `always` or `never`."
    )
    speech_announce: Annotated[list[Literal["blocked", "limited", "done", "error"]], OneOrMoreAnyCase] = (
        Field(
            default=[],
            description="The states of an agent to announce aloud: `blocked`, `limited`, `done`, `error`.",
        )
    )
    loosened = {
        "voice_recognizer": loosening.if_one_of("openai"),
        "voice_base_url": loosening.if_changed(),
        "speech_engine": loosening.if_one_of("openai"),
        "speech_base_url": loosening.if_changed(),
    }
