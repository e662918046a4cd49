"""``zero.version`` and ``zero.voice``."""

from dataclasses import dataclass, field
from typing import Any

from zerotui import __version__
from zerotui.assistant.office import Office
from zerotui.plugins.bridge.chat import Chat
from zerotui.plugins.bridge.declaring import Text, operation
from zerotui.plugins.bridge.line import Calls
from zerotui.voice.speaker import Speaker


@dataclass
class Mouth:
    """A page can stop only its own speech."""

    speaker: Speaker
    calls: Calls = field(default_factory=Calls)


@operation("version")
async def version() -> dict[str, str]:
    return {"version": __version__}


@operation("voice.providers")
async def providers(office: Office, chat: Chat, /) -> dict[str, Any]:
    backend, settings = (await chat.status())["backend"], office.config.settings
    return {"stt": settings.voice_recognizer, "tts": settings.speech_engine, "llmBackend": backend}


@operation("tts.speak")
async def speak(office: Office, mouth: Mouth, /, text: Text) -> dict[str, Any]:
    with mouth.calls.one():
        is_finished = await mouth.speaker.say(text)
    return {"ok": True, "provider": office.config.settings.speech_engine, "finished": is_finished}


@operation("tts.stop")
async def stop(mouth: Mouth, /) -> dict[str, bool]:
    mouth.calls.stop()
    return {"stopped": True}
