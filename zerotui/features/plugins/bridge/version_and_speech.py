"""These operations are ``zero.version`` and ``zero.voice``."""

from dataclasses import dataclass, field

from zerotui import __version__
from zerotui.features.assistant.office import Office
from zerotui.features.plugins.bridge.chat import ChatApi
from zerotui.features.plugins.bridge.declaration import Text, bridge_operation
from zerotui.features.plugins.bridge.page_connection import StoppableCalls
from zerotui.features.plugins.bridge.schema import SpeakResult
from zerotui.features.voice.settings import VoiceSettings
from zerotui.features.voice.speaker import Speaker


@dataclass
class SpeechApi:
    """The speech API speaks for one page, which can stop only its own speech."""

    speaker: Speaker
    calls: StoppableCalls = field(default_factory=StoppableCalls)


@bridge_operation("version")
async def version() -> dict[str, str]:
    return {"version": __version__}


@bridge_operation("voice.providers")
async def providers(office: Office, chat: ChatApi, /) -> dict[str, str]:
    backend = (await chat.status())["backend"]
    settings = office.config.settings
    return {
        "stt": settings.of(VoiceSettings).voice_recognizer,
        "tts": settings.of(VoiceSettings).speech_engine,
        "llmBackend": backend,
    }


@bridge_operation("tts.speak")
async def speak(office: Office, speech: SpeechApi, /, text: Text) -> SpeakResult:
    with speech.calls.track():
        is_finished = await speech.speaker.say(text)
    return {"ok": True, "provider": office.config.of(VoiceSettings).speech_engine, "finished": is_finished}


@bridge_operation("tts.stop")
async def stop(speech: SpeechApi, /) -> dict[str, bool]:
    speech.calls.stop()
    return {"stopped": True}
