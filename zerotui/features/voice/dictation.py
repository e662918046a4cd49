"""This module decides where recognised speech goes: to a pane, to AI mode, or into a spoken command."""

import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from zerotui.agents.delivery.message_router import MessageRouter, SendOptions
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.audio.schema import AudioFailed
from zerotui.config.config_file import Config
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.assistant import pane_list, spoken_names
from zerotui.features.assistant.ai_mode.service import AiModeQueue
from zerotui.features.assistant.display import NAME as AI
from zerotui.features.voice import spoken_commands
from zerotui.features.voice.schema import VoiceHeard
from zerotui.features.voice.settings import TargetSettings
from zerotui.features.voice.speaker import Speaker
from zerotui.features.voice.spoken_commands import SpokenCommand
from zerotui.mux.dock_feed import DockFeed
from zerotui.mux.pane import Pane
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.remote.service import Hosts
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.text.strings import one_line

DeliverText = Callable[[str], Awaitable[None]]

_MAX_NAMES, _MAX_NAME, _MAX_TEXT = 12, 24, 4000
_AI_NAMES = (AI, "assistant", "the assistant", "AI mode", "에이아이", "비서", "어시스턴트")


class _Moment(NamedTuple):
    """A moment is where the person was as they began to speak. Their hands may have moved on since."""

    focus: str | None
    is_in_ai_mode: bool


class RemoteTarget(NamedTuple):
    """A remote target is a pane on another host that speech goes to."""

    id: str
    name: str
    place: str
    is_agent: bool


def for_a_shell(text: str) -> str:
    """Take away the capital and the full stop that a recogniser gives every sentence."""
    text = re.sub(r"(?<=\w)[.!?]$", "", text)
    return re.sub(r"^[A-Z](?=[a-z]*\b)", lambda first: first[0].lower(), text)


async def dictate(router: MessageRouter, caller: Caller, monitor: PaneMonitor, text: str) -> str:
    """Type speech into a program that is no agent, and return what was typed, or waits to be.

    A misheard command must not run, so it gets no Enter. An editor gets a paste, which is text in any mode.
    """
    pane = monitor.pane
    takes_text = pane.emulator.input_modes.bracketed_paste or pane.pty.line_limit()
    if pane.alive and pane.emulator.is_full_screen and not takes_text:
        raise RefusedError(f"The program in {pane.name!r} would take letters as commands. Use the keyboard.")
    text = for_a_shell(text) if monitor.shell and not pane.record.last_agent else text
    space = " " if pane.typed.pending and not pane.typed.pending.endswith(" ") else ""
    await router.send(caller, monitor, space + text, SendOptions(submit=False, as_paste=not monitor.shell))
    return text


@dataclass(eq=False)
class Dictation:
    """Dictation keeps the voice target, and delivers each utterance to it or runs it as a command."""

    _mux: Mux
    _viewers: Viewers
    _monitors: PaneMonitors
    _router: MessageRouter
    _hosts: Hosts
    _config: Config
    _bus: Bus
    _dock: DockFeed
    _request_queue: AiModeQueue
    _speaker: Speaker

    def __post_init__(self) -> None:
        self.caller = Caller("/", {})
        self._tree = self._mux.tree
        self._known = ("", "", "")  # the target's setting, and the id and place of the pane that it meant
        self._named = ("", "")  # the setting, and the id of the pane that it names, even before any speech

    def serve(self, caller: Caller) -> None:
        """Act with this person's environment, but from wherever they now are."""
        self.caller = replace(caller, pane=None, pid=None)

    # The target

    @property
    def _setting(self) -> str:
        return self._config.of(TargetSettings).voice_target.strip()

    def _now(self) -> _Moment:
        leader = self._viewers.leader
        is_in_ai_mode = bool(leader and leader.is_in_ai_mode)
        if focus := self._viewers.active_pane(self.caller):
            return _Moment(focus.id, is_in_ai_mode)
        remote_view = self._hosts.remote_view_for(self.caller)
        return _Moment(remote_view.pane if remote_view else None, is_in_ai_mode)

    def find_remote(self, target: str) -> RemoteTarget | None:
        if (found := self._hosts.split(target)) is None:
            return None
        pane = found[0].pane(found[1])
        place = f"{pane['workspace']}/{pane['name']}"
        return RemoteTarget(pane["id"], f"{pane['host']}:{pane['name']}", place, bool(pane["agent"]))

    def _target(self, moment: _Moment) -> Pane | RemoteTarget | None:
        """Return the target, or None for AI mode. One that has gone is never replaced by another pane."""
        name = self._setting
        if moment.is_in_ai_mode or name.upper() == AI:
            return None
        if remote := self.find_remote(name or moment.focus or ""):
            return remote
        if not name:
            if moment.focus not in self._tree.panes:
                raise ZerotuiError("There is no pane to speak to. Open one.")
            return self._tree.panes[moment.focus]
        pane = self._find_target(name, moment.focus)
        self._known = (name, pane.id, self._place_of(pane))
        return pane

    def _find_target(self, name: str, focus: str | None) -> Pane:
        _, pane_id, place = self._known if self._known[0] == name else (name, "", name)
        try:
            return self._tree.panes.get(pane_id) or self._tree.find(place, focus)
        except ZerotuiError:
            raise ZerotuiError(f"No one pane is called {place!r}. Run `zerotui voice target`.") from None

    def _place_of(self, pane: Pane) -> str:
        """Name a pane with its workspace, so that another project's pane of that name never takes over."""
        return f"{self._tree.tab_of(pane).workspace.name}/{pane.name}"

    def label(self, *, by_setting: bool = False) -> str:
        now = self._now()
        try:
            pane = self._target(now._replace(is_in_ai_mode=False) if by_setting else now)
        except ZerotuiError:
            return "no pane"
        return pane.name if pane else AI

    async def point_at(self, pane: Pane | None, otherwise: str = "") -> None:
        name = self._place_of(pane) if pane else otherwise
        await self._config.change("voice_target", json.dumps(name, ensure_ascii=False))
        self._known = (name, pane.id if pane else "", name)

    def note_target(self) -> None:
        """Note which pane the setting names, since news of a rename lacks the old name.

        This does not choose among namesakes. The focus does that, at the first speech.
        """
        self._named = ("", "")
        if self._setting.upper() not in ("", AI):
            with suppress(ZerotuiError):
                self._named = (self._setting, self._find_target(self._setting, None).id)

    async def follow_rename(self, pane_id: str) -> None:
        if (self._setting, pane_id) in (self._known[:2], self._named) and pane_id in self._tree.panes:
            await self.point_at(self._tree.panes[pane_id])

    # For the listener

    def _entries(self) -> list[pane_list.PaneEntry]:
        focus = self._viewers.active_pane(self.caller)
        return pane_list.all_entries(self._tree, self._monitors, focus)

    def names(self) -> list[str]:
        entries = sorted(self._entries(), key=lambda entry: (not entry.is_near, not entry.is_agent))
        names = (self._tree.panes[each.id].name[:_MAX_NAME] for each in entries)
        words = (re.sub(r"[\W\d_]+", " ", name).strip() for name in names)
        return list(dict.fromkeys(word[0].upper() + word[1:] for word in words if word))[:_MAX_NAMES]

    def prepare_delivery(self) -> DeliverText:
        return partial(self._deliver, self._now())

    async def _deliver(self, moment: _Moment, heard: str) -> None:
        text = one_line(heard, _MAX_TEXT).strip()
        try:
            command = spoken_commands.parse(text)
            if command and (target := await self._run_command(command, moment, text)) is not None:
                self._bus.publish(VoiceHeard(text, command.kind, target))
            else:
                self._bus.publish(VoiceHeard(text, None, await self._send(self._target(moment), text)))
        except ZerotuiError as error:
            self._bus.publish(AudioFailed(f"{error} What you said is in the dock."))
            await self._dock.say("", [], f"Heard, and not sent: {text}")

    async def _send(self, pane: Pane | RemoteTarget | None, text: str) -> str:
        if pane is None:
            await self._request_queue.submit(self.caller, text, is_spoken=True)
            return AI
        if isinstance(pane, RemoteTarget):
            text = await self._send_remote(pane, text)
        elif (monitor := await self._monitors.find(pane.id, self.caller)).agent:
            await self._router.send(self.caller, monitor, text, SendOptions())
        else:
            text = await dictate(self._router, self.caller, monitor, text)
        await self._dock.say("you", [pane.name], text)
        return pane.name

    async def _send_remote(self, pane: RemoteTarget, text: str) -> str:
        name, _, target = pane.id.partition(":")
        host = self._hosts.find(name)
        if pane.is_agent:
            await self._hosts.tell(self.caller, host, target, text)
            return text
        return str(await self._hosts.run(self.caller, host, "dictate", target=target, text=text))

    # Commands

    async def _run_command(self, command: SpokenCommand, moment: _Moment, text: str) -> str | None:
        """Return what it acted on, or None if it names no pane, and so was no command after all."""
        if command.kind == "stop":
            if self.label() == AI:
                self._request_queue.cancel()
            self._speaker.stop()
            return ""
        if (named := self._find_by_name(command.name) if command.name else "") is None:
            return None
        pane = self._tree.panes.get(named)
        if command.kind == "summarise":
            about = pane or self._target(moment) or self._tree.panes.get(moment.focus or "")
            if not isinstance(about, Pane):
                raise ZerotuiError("There is no pane on this host to summarise. Name one.")
            pane = about
            await self._request_queue.submit(self.caller, text, is_spoken=True, about=pane)
        elif pane and command.kind == "switch" and not self._config.of(TargetSettings).voice_target:
            self._viewers.focus(self.caller, self._tree.tab_of(pane).workspace, pane)
        else:
            await self.point_at(pane, AI)
        return pane.name if pane else AI

    def _find_by_name(self, heard: str) -> str | None:
        """Return a pane's id, or AI. Among namesakes, the one in the person's workspace wins."""
        entries = {entry.id: entry for entry in self._entries()}
        known = {
            key: [self._tree.panes[key].name, entry.label, *([entry.program] if entry.is_agent else [])]
            for key, entry in entries.items()
        }
        if not (found := spoken_names.closest(heard, known)):
            names_ai = heard.replace(" ", "") in (name.replace(" ", "").lower() for name in _AI_NAMES)
            return AI if names_ai else None
        found = [key for key in found if entries[key].is_near] or found
        if len(found) > 1:
            labels = " or ".join(entries[key].label for key in found)
            raise ZerotuiError(f"{heard!r} could be {labels}. Rename one.")
        return found[0]
