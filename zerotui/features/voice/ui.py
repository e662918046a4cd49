"""This module holds the keys for voice, and its sign in the tab bar."""

import asyncio
import math
import time
from functools import partial
from typing import TypedDict, cast

from textual.content import Content

from zerotui.features.voice import schema
from zerotui.features.voice.feature import HOLD_SECONDS
from zerotui.features.voice.schema import VoiceChanged, VoiceHeard, VoiceLevel
from zerotui.text.strings import one_line, shorten, shorten_start
from zerotui.ui.chrome.tab_bar import Sign
from zerotui.ui.context import UiContext
from zerotui.ui.jobs import Job
from zerotui.ui.pane_labels import activity, placed_name
from zerotui.ui.widgets.dialogs import Choice

_BARS = "▂▄▆█"
_METER_CELLS, _NAME_CELLS = 4, 14
_LEAST_CELLS = 7
_RELEASE_SECONDS = 0.4


class _VoiceSettings(TypedDict):
    voice_muted: bool
    voice_target: str


class VoiceSign(Sign):
    """The voice sign shows what the microphone and the speaker are doing."""

    place = 0
    action = "voice-target"
    voice = VoiceChanged()
    level = 0.0

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        ui.add_sign(self)

    def show(self, voice: VoiceChanged) -> None:
        self.voice = voice
        self.has_microphone = voice.microphone not in ("closed", "muted")
        if not self.has_microphone:
            self.level = 0.0  # a server that has left could not say so

    def content(self, width: int, taken: int) -> Content:
        """Return its text. The badge keeps its place at the very end, and a narrow bar cuts the rest."""
        is_muted = self.voice.microphone == "muted" and not taken  # by the badge of an open microphone
        badge = Content.styled(" ⊘ muted " if is_muted else "", "bold $warning")
        spare = max(max(width * 2 // 3, _LEAST_CELLS) - taken - badge.cell_length, 0)
        return self._detail(spare).truncate(spare) + badge

    def _detail(self, room: int) -> Content:
        voice, microphone = self.voice, self.voice.microphone
        if voice.speaking:
            chord = self._ui.keymap.chord("voice-stop")
            return Content.assemble((" ♪ speaking ", "$primary"), (f"{chord} stops ", "$muted"))
        if microphone == "muted" or (microphone == "closed" and not voice.recognizing):
            return Content("")
        name = shorten(one_line(voice.target), _NAME_CELLS)
        target = Content.styled(f" → {name}", "bold") + self._meter()
        words = one_line(voice.partial[-200:]) or ("…" if voice.recognizing else "")
        spare = room - target.cell_length - 1
        if words and spare > 3:  # its newest words matter
            return Content.styled(f" {shorten_start(words, spare)}", "italic") + target
        return target

    def _meter(self) -> Content:
        if self.voice.microphone not in ("listening", "hearing"):
            return Content.styled(f" {'·' * _METER_CELLS} ", "$muted")
        lit = round(self.level * _METER_CELLS)
        color = "$success" if self.voice.microphone == "hearing" else "$primary"
        return Content.assemble(" ", (_BARS[:lit], color), ("▁" * (_METER_CELLS - lit), "$muted"), " ")


class VoiceKeys:
    """The voice keys switch listening and speech. They hold up no typing, since a model may have to load."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._sign = VoiceSign(ui)
        self._pressed_at = -math.inf
        self._release: asyncio.TimerHandle | None = None  # while the key for push-to-talk is held

    @property
    def _settings(self) -> _VoiceSettings:
        return cast(_VoiceSettings, self._ui.settings)

    def take(self, event: VoiceChanged | VoiceLevel | VoiceHeard, host: str | None) -> None:
        match event:
            case VoiceLevel():
                self._sign.level = event.level
            case VoiceChanged():
                self._sign.show(event)
            case VoiceHeard(command="switch" | "talk"):
                self._ui.flash(f"speaking to {one_line(event.target)}")
        self._ui.update_signs()

    async def toggle(self) -> None:
        self._ui.start_device_call(schema.VOICE_TOGGLE)

    async def talk(self) -> None:
        """Listen while the key repeats, which stands for being held: most terminals report no release."""
        if self._sign.voice.mode == "on":
            self.hush()  # it listens already, and stays so
            return
        is_repeat = time.monotonic() < self._pressed_at + HOLD_SECONDS
        self._pressed_at = time.monotonic()
        if not is_repeat:
            self._listen_once_if(self._sign.voice.mode == "off")
            return
        if self._release:
            self._release.cancel()
        elif not self._settings["voice_muted"]:
            self._ui.start_device_call(schema.VOICE_ON, hold=True)
        self._release = asyncio.get_running_loop().call_later(_RELEASE_SECONDS, self._let_go)

    def _let_go(self) -> None:
        # Another key stops the repeats too, though the person may be in the middle of a sentence.
        was_interrupted = self._ui.typed_at > self._pressed_at
        self._release = None
        self._pressed_at = -math.inf
        self._listen_once_if(was_interrupted and self._sign.voice.microphone == "hearing")

    def _listen_once_if(self, is_wanted: bool) -> None:
        if is_wanted:
            self._ui.start_device_call(schema.VOICE_ON, once=True)
        else:
            self._ui.start_call(schema.VOICE_OFF)

    async def mute(self) -> None:
        is_muted = self._settings["voice_muted"]
        await self._ui.call(schema.VOICE_UNMUTE if is_muted else schema.VOICE_MUTE)
        self._ui.flash("microphone unmuted" if is_muted else "microphone muted")

    async def stop(self) -> None:
        self._ui.start_call(schema.VOICE_STOP)

    def hush(self) -> bool:
        """Stop speech, and return whether there was any."""
        if is_speaking := self._sign.voice.speaking:
            self._ui.start_call(schema.VOICE_STOP)
        return is_speaking

    async def choose_target(self) -> None:
        ui = self._ui
        point = partial(ui.call, schema.VOICE_TARGET)
        choices: list[Choice[Job]] = [
            Choice("Whichever pane is active", "", partial(point, follow=True)),
            Choice("AI mode", "", partial(point, target="AI")),
        ]
        panes = [pane for pane in ui.scene.panes.values() if pane["alive"]]
        choices += [
            Choice(placed_name(ui.scene, p["id"], p["name"]), activity(p), partial(point, target=p["id"]))
            for p in panes
        ]
        known = ["", "ai", *(pane["name"].casefold() for pane in panes)]
        present = self._settings["voice_target"].rpartition("/")[2].casefold()
        await ui.jobs.pick("Speak to", choices, known.index(present) if present in known else 0)
