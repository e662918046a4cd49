"""These operations are ``zero.version`` and ``zero.voice``."""

from zerotui import __version__
from zerotui.config.config_file import Config
from zerotui.features.plugins.bridge.chat import ChatApi
from zerotui.features.plugins.bridge.declaration import Text, bridge_operation
from zerotui.features.plugins.bridge.page_connection import StoppableCalls
from zerotui.features.plugins.bridge.schema import SpeakResult
from zerotui.features.voice.service import Voice
from zerotui.features.voice.settings import VoiceSettings


class SpeechCalls(StoppableCalls):
    """These calls speak for one page, which can stop only its own speech."""


@bridge_operation("version")
async def version() -> dict[str, str]:
    return {"version": __version__}


@bridge_operation("voice.providers")
async def providers(config: Config, chat: ChatApi, /) -> dict[str, str]:
    backend = (await chat.status())["backend"]
    settings = config.of(VoiceSettings)
    return {"stt": settings.voice_recognizer, "tts": settings.speech_engine, "llmBackend": backend}


@bridge_operation("tts.speak")
async def speak(voice: Voice, config: Config, calls: SpeechCalls, /, text: Text) -> SpeakResult:
    with calls.track():
        is_finished = await voice.speaker.say(text)
    return {"ok": True, "provider": config.of(VoiceSettings).speech_engine, "finished": is_finished}


@bridge_operation("tts.stop")
async def stop(calls: SpeechCalls, /) -> dict[str, bool]:
    calls.stop()
    return {"stopped": True}
