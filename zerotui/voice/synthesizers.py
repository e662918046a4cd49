"""The speech engines, as the server sees them: each puts one sentence in a sound file."""

from collections.abc import Awaitable, Callable

import trio

from zerotui.audio import setup
from zerotui.core.options import Settings
from zerotui.core.paths import Paths
from zerotui.core.workers import Worker
from zerotui.voice import choosing

WORKER = "zerotui.voice.workers.synthesis"
Synthesizer = Callable[[str, str], Awaitable[None]]  # of a sentence and a path


def choose(settings: Settings, paths: Paths, worker: Worker) -> Synthesizer:
    """Blocks."""
    engine, voice = settings.speech_engine, settings.speech_voice.strip()
    setup.require_engine(engine)
    if engine == "openai":
        choice = choosing.endpoint(
            paths, "speech_base_url", settings.speech_base_url, settings.speech_model, "tts-1"
        )

        async def by_endpoint(text: str, path: str) -> None:
            from zerotui.voice import endpoints

            await trio.Path(path).write_bytes(await endpoints.speak(choice, text, voice))

        return by_endpoint
    model = [engine, "" if engine == "pyttsx3" else str(setup.find_model(engine, settings, paths))]

    async def by_worker(text: str, path: str) -> None:
        await worker.call({"do": "speak", "model": model, "voice": voice, "text": text, "path": path})

    return by_worker
