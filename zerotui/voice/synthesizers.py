"""These are the speech engines, as the server sees them: each puts one sentence in a sound file."""

from collections.abc import Awaitable, Callable
from functools import partial

from zerotui.audio import setup
from zerotui.core.options import Settings
from zerotui.core.paths import Paths
from zerotui.core.workers import Worker
from zerotui.voice.operations import SYNTHESIZE, SynthesizeRequest

WORKER = "zerotui.voice.workers.synthesis"
Synthesizer = Callable[[str, str], Awaitable[None]]  # of a sentence and a path


def choose(settings: Settings, paths: Paths, worker: Worker) -> Synthesizer:
    """Return the engine that the settings name. This call blocks."""
    engine, voice = settings.speech_engine, settings.speech_voice.strip()
    setup.require_engine(engine)
    if engine == "openai":
        from zerotui.voice import endpoints  # slow to import

        address, name = settings.speech_base_url, settings.speech_model
        choice = endpoints.choose(paths, "speech_base_url", address, name, "tts-1")
        return partial(endpoints.speak, choice, voice)
    model = [engine, "" if engine == "pyttsx3" else str(setup.find_model(engine, settings, paths))]

    async def by_worker(text: str, path: str) -> None:
        await worker.run(SYNTHESIZE, SynthesizeRequest(model=model, voice=voice, text=text, path=path))

    return by_worker
