"""This module decides what zerotui says unasked: AI mode's answers, and news of agents."""

from dataclasses import dataclass

from zerotui.agents.schema import StateChanged
from zerotui.config.config_file import Config
from zerotui.features.assistant.display import NAME
from zerotui.features.assistant.requests import Request
from zerotui.features.voice.settings import VoiceSettings
from zerotui.features.voice.speaker import Speaker, Speech

_MAX_SPOKEN = 1000  # characters, or about a minute
_NEWS = {
    "blocked": "needs you",
    "limited": "is at its usage limit",
    "done": "has finished",
    "error": "has failed",
}


@dataclass(eq=False)
class Narration:
    """Narration hands answers and announcements to the speaker, as far as the settings ask for that."""

    _config: Config
    _speaker: Speaker
    _answer: Speech | None = None

    def _speak(self, request: Request, text: str, *, is_whole: bool) -> None:
        replies = self._config.of(VoiceSettings).speech_replies
        if not (self._answer or replies == "always" or (replies == "spoken" and request.is_spoken)):
            return
        if text and not self._answer:
            self._answer = Speech(limit=_MAX_SPOKEN)
            self._speaker.add(self._answer)
        if self._answer:
            self._answer.update(request.redact(text), is_whole=is_whole)

    def answering(self, request: Request, so_far: str) -> None:
        self._speak(request, so_far, is_whole=False)

    def acting(self) -> None:
        """End the answer so far, since words before a tool call are all that there will be for a while."""
        if self._answer:
            self._answer.update(self._answer.text, is_whole=True)
        self._answer = None

    def answered(self, request: Request, sender: str, text: str) -> None:
        if self._answer and not text:
            self._answer.scope.cancel()
        if text and sender != NAME:
            text = f"{sender} says:\n\n{text}"
        self._speak(request, text, is_whole=True)
        self._answer = None

    def announce(self, event: StateChanged) -> None:
        if event.needs_you and event.state in self._config.of(VoiceSettings).speech_announce:
            self._speaker.add(Speech(f"{event.name} {_NEWS[event.state]}.", is_whole=True))
