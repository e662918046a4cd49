"""What the keys for voice and music do. None of them holds up typing, since a model may have to load."""

import math
import time
from functools import partial
from typing import TYPE_CHECKING

from textual.timer import Timer

from zerotui.core.keymap import HOLD_SECONDS
from zerotui.core.text import one_line
from zerotui.core.wire import Message
from zerotui.ui.jobs import Job
from zerotui.ui.pane_labels import activity, placed_name
from zerotui.ui.widgets.dialogs import Choice

if TYPE_CHECKING:
    from zerotui.ui.app import ZerotuiApp

EVENTS = ("voice-", "music-", "audio-")
_RELEASE_SECONDS = 0.4
_FAILURE_SECONDS = 15.0


class AudioCommands:
    def __init__(self, app: "ZerotuiApp") -> None:
        self._app = app
        self._is_in_ai_mode = False  # as the server last heard
        self._notes: set[str] = set()
        self._pressed_at = -math.inf
        self._release: Timer | None = None  # while the key for push-to-talk is held

    def _start(self, verb: str, **arguments: object) -> None:
        async def call() -> None:
            result = await self._app.link.call(verb, **arguments)
            if (note := (result or {}).get("note")) and note not in self._notes:
                self._notes.add(note)
                self._app.notify(note, markup=False)

        self._app.jobs.run(call, holds_input=False)

    def tell_mode(self) -> None:
        """Speech goes to AI mode while the dock shows it."""
        dock = self._app.dock
        is_in = dock.display and (dock.tab, dock.mode) == ("bot", "AI")
        if self._app.attached and is_in != self._is_in_ai_mode:
            self._is_in_ai_mode = is_in
            self._app.link.send("ai-mode", shown=is_in)

    def forget_server(self) -> None:
        if self._app.tab_bar.sign.is_open:
            self._app.notify("The server has left, which closed the microphone.")
        self._app.tab_bar.sign.reset()
        self._is_in_ai_mode = False

    def take(self, event: Message) -> None:
        app, sign = self._app, self._app.tab_bar.sign
        match event["event"]:
            case "voice-level":
                sign.level = event["level"]
                app.tab_bar.refresh()
            case "voice-changed":
                sign.voice = event
                app.update_sign()
            case "voice-heard" if event["command"] in ("switch", "talk"):
                app.flash(f"speaking to {one_line(event['target'])}")
            case "audio-failed":
                app.complain(event["message"], seconds=_FAILURE_SECONDS)
            case "music-changed":
                sign.music_source = event["source"]
                app.dock.music.take(event)
                app.update_chrome()
            case "music-spectrum" | "music-heard":
                app.dock.music.take(event)

    async def toggle(self) -> None:
        self._start("voice toggle")

    async def talk(self) -> None:
        """Most terminals report no release, so a key counts as held for as long as it repeats."""
        if self._app.tab_bar.sign.voice["mode"] == "on":
            self.hush()  # it listens already, and stays so
            return
        is_repeat = time.monotonic() < self._pressed_at + HOLD_SECONDS
        self._pressed_at = time.monotonic()
        if not is_repeat:
            is_off = self._app.tab_bar.sign.voice["mode"] == "off"
            self._start("voice on", once=True) if is_off else self._start("voice off")
            return
        if self._release:
            self._release.stop()
        elif not self._app.settings["voice_muted"]:
            self._start("voice on", hold=True)
        self._release = self._app.set_timer(_RELEASE_SECONDS, self._let_go)

    def _let_go(self) -> None:
        # Another key stops the repeats too, though the person may be in the middle of a sentence.
        was_interrupted = self._app.router.typed_at > self._pressed_at
        self._release, self._pressed_at = None, -math.inf
        is_hearing = self._app.tab_bar.sign.voice["microphone"] == "hearing"
        self._start("voice on", once=True) if was_interrupted and is_hearing else self._start("voice off")

    async def mute(self) -> None:
        is_muted = self._app.settings["voice_muted"]
        await self._app.link.call("voice unmute" if is_muted else "voice mute")
        self._app.flash("microphone unmuted" if is_muted else "microphone muted")

    async def stop(self) -> None:
        self._start("voice stop")

    def hush(self) -> bool:
        """Stop speech, and return whether there was any."""
        if is_speaking := bool(self._app.tab_bar.sign.voice["speaking"]):
            self._start("voice stop")
        return is_speaking

    async def choose_target(self) -> None:
        app = self._app
        point = partial(app.link.call, "voice target")
        choices: list[Choice[Job]] = [
            Choice("Whichever pane is active", "", partial(point, follow=True)),
            Choice("AI mode", "", partial(point, target="AI")),
        ]
        panes = [pane for pane in app.scene.panes.values() if pane["alive"]]
        choices += [
            Choice(placed_name(app.scene, p["id"], p["name"]), activity(p), partial(point, target=p["id"]))
            for p in panes
        ]
        known = ["", "ai", *(pane["name"].casefold() for pane in panes)]
        present = app.settings["voice_target"].rpartition("/")[2].casefold()
        await app.jobs.pick("Speak to", choices, known.index(present) if present in known else 0)

    def toggle_music(self) -> None:
        self._start("music-tab", listen=not self._app.dock.music.source)

    def other_music_source(self) -> None:
        other = "system" if self._app.settings["music_source"] == "microphone" else "microphone"
        self._start("config set", name="music_source", value=other)
