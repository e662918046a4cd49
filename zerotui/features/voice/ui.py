"""The tab bar's sign of what the microphone and the speaker are doing."""

from textual.content import Content

from zerotui.core.keymap import Keymap
from zerotui.core.text import one_line, shorten, shorten_start
from zerotui.core.wire import Message

_BARS = "▂▄▆█"
_METER_CELLS, _NAME_CELLS = 4, 14


class VoiceSign:
    def __init__(self) -> None:
        self.voice: Message = {}
        self.music_source = ""
        self.level = 0.0
        self.reset()

    def reset(self) -> None:
        self.voice = {"mode": "off", "microphone": "closed", "recognizing": False, "speaking": False}
        self.music_source, self.level = "", 0.0

    @property
    def is_open(self) -> bool:
        return self.voice["microphone"] not in ("closed", "muted") or self.music_source == "microphone"

    def content(self, keymap: Keymap, room: int) -> Content:
        """The badge keeps its place at the very end, and a narrow bar cuts the rest."""
        badge = Content("")
        if self.is_open:
            badge = Content.styled(" ● MIC ", "bold reverse $error")
        elif self.voice["microphone"] == "muted":
            badge = Content.styled(" ⊘ muted ", "bold $warning")
        spare = max(room - badge.cell_length, 0)
        return self._detail(keymap, spare).truncate(spare) + badge

    def _detail(self, keymap: Keymap, room: int) -> Content:
        voice, microphone = self.voice, self.voice["microphone"]
        if voice["speaking"]:
            return Content.assemble(
                (" ♪ speaking ", "$primary"), (f"{keymap.chord('voice-stop')} stops ", "$muted")
            )
        if microphone == "muted":
            return Content("")
        if microphone == "closed" and not voice["recognizing"]:
            return Content.styled(" ♫ " * bool(self.music_source), "$primary")
        target = (
            Content.styled(f" → {shorten(one_line(voice['target']), _NAME_CELLS)}", "bold") + self._meter()
        )
        words = one_line(voice["partial"][-200:]) or "…" * voice["recognizing"]
        spare = room - target.cell_length - 1
        if words and spare > 3:  # its newest words matter
            return Content.styled(f" {shorten_start(words, spare)}", "italic") + target
        return target

    def _meter(self) -> Content:
        if self.voice["microphone"] not in ("listening", "hearing"):
            return Content.styled(f" {'·' * _METER_CELLS} ", "$muted")
        lit = round(self.level * _METER_CELLS)
        color = "$success" if self.voice["microphone"] == "hearing" else "$primary"
        return Content.assemble(" ", (_BARS[:lit], color), ("▁" * (_METER_CELLS - lit), "$muted"), " ")
