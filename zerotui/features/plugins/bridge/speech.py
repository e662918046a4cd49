"""``zero.voice`` speaks for a page, and names the engines that are in use."""

from dataclasses import dataclass, field

from zerotui.config.config_file import Config
from zerotui.features.plugins.bridge.chat import ChatApi
from zerotui.features.plugins.bridge.declaration import Text, bridge_operation
from zerotui.features.plugins.bridge.page_connection import StoppableCalls
from zerotui.features.plugins.bridge.schema import SpeakResult
from zerotui.features.voice.service import Voice
from zerotui.features.voice.settings import VoiceSettings


@dataclass(eq=False)
class SpeechApi:
    """The speech API speaks for one page, which can stop only its own speech."""

    _voice: Voice
    _config: Config
    _calls: StoppableCalls = field(default_factory=StoppableCalls)

    @bridge_operation("voice.providers")
    async def providers(self, chat: ChatApi, /) -> dict[str, str]:
        backend = (await chat.status())["backend"]
        settings = self._config.of(VoiceSettings)
        return {"stt": settings.voice_recognizer, "tts": settings.speech_engine, "llmBackend": backend}

    @bridge_operation("tts.speak")
    async def speak(self, text: Text) -> SpeakResult:
        with self._calls.track():
            is_finished = await self._voice.speaker.say(text)
        return {"provider": self._config.of(VoiceSettings).speech_engine, "finished": is_finished}

    @bridge_operation("tts.stop")
    async def stop(self) -> dict[str, bool]:
        self._calls.stop()
        return {"stopped": True}
