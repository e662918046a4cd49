"""These are the speech engines, as the server sees them: each puts one sentence in a sound file."""

from collections.abc import Awaitable, Callable
from functools import partial

from zerotui.audio import engine_requirements
from zerotui.config.settings import Settings
from zerotui.features.voice.operations import SYNTHESIZE, SynthesizeRequest
from zerotui.features.voice.settings import VoiceSettings
from zerotui.platform.paths import Paths
from zerotui.runtime.workers import Worker

WORKER = "zerotui.features.voice.workers.synthesis"
Synthesizer = Callable[[str, str], Awaitable[None]]  # of a sentence and a path


def choose(settings: Settings, paths: Paths, worker: Worker) -> Synthesizer:
    """Return the engine that the settings name. This call blocks."""
    engine, voice = settings.of(VoiceSettings).speech_engine, settings.of(VoiceSettings).speech_voice.strip()
    engine_requirements.require_engine(engine)
    if engine == "openai":
        from zerotui.features.voice import openai_endpoint  # slow to import

        address, name = settings.of(VoiceSettings).speech_base_url, settings.of(VoiceSettings).speech_model
        choice = openai_endpoint.choose(paths, "speech_base_url", address, name, "tts-1")
        return partial(openai_endpoint.speak, choice, voice)
    model = [
        engine,
        "" if engine == "pyttsx3" else str(engine_requirements.find_model(engine, settings, paths)),
    ]

    async def by_worker(text: str, path: str) -> None:
        await worker.run(SYNTHESIZE, SynthesizeRequest(model=model, voice=voice, text=text, path=path))

    return by_worker
