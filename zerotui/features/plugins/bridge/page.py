"""This module answers a page's calls, and lets go of all that the page holds when it leaves."""

import logging

import trio

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.config.config_file import Config
from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.music.service import Music
from zerotui.features.plugins.bridge import chat, music, panes, recorder, summary, version_and_speech
from zerotui.features.plugins.bridge.page_connection import PageConnection
from zerotui.features.plugins.operations import PageCall
from zerotui.features.plugins.schema import PluginGrant
from zerotui.features.voice.service import Voice
from zerotui.runtime.bus import Bus
from zerotui.runtime.services import Services
from zerotui.runtime.verbs import Verb, verbs_in
from zerotui.text.strings import suggestion

log = logging.getLogger(__name__)

OPERATIONS = verbs_in(version_and_speech, chat, summary, recorder, music, panes)
# As in AgentZero, these resolve with {ok: false, error} where others reject.
_SOFT = ("tts.speak", "chat.send", "summarize", "note.start", "music.start")
_ONLY_IN_AGENTZERO = ("vision", "mp3", "tokens", "youtube", "llm")
_MAX_CALLS = 64


class PluginPage:
    """A plugin page is one tab or frame in the browser that has connected to the bridge."""

    def __init__(self, connection: PageConnection, conversation: chat.ChatApi, services: Services) -> None:
        get = services.get
        self._connection = connection
        self._services = services
        self._note = recorder.RecorderApi(connection, get(Voice), get(Config))
        self._music = music.MusicApi(connection, get(Music), get(Bus))
        self._panes = panes.PanesApi(connection, get(PaneMonitors), get(Bus))
        speech = version_and_speech.SpeechCalls()
        parts = connection, conversation, speech, self._note, self._music, self._panes
        self._own_parts = {type(part): part for part in parts}
        self._calls, self._arrivals = trio.open_memory_channel[PageCall](float("inf"))
        self._under_way = 0
        self._scope = trio.CancelScope()

    @property
    def is_listening(self) -> bool:
        return self._note.has_microphone or self._music.is_on

    def take(self, call: PageCall) -> None:
        self._calls.send_nowait(call)

    def end(self) -> None:
        self._scope.cancel()
        self._note.drop()
        self._music.stop()

    def lose(self, grant: PluginGrant) -> None:
        reason = self._connection.grants.refusal(grant)
        if grant == "microphone":
            self._note.drop(reason)
            self._music.stop(reason)
        else:
            self._panes.calls.stop(reason)

    async def run(self) -> None:
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._music.report)
                    nursery.start_soon(self._panes.report)
                    async for call in self._arrivals:
                        await nursery.start(self._answer, call)  # so that a stop never overtakes its start
        finally:
            self.end()

    async def _answer(self, call: PageCall, task_status: trio.TaskStatus[None]) -> None:
        task_status.started()
        self._under_way += 1
        try:
            reply = {"ok": True, "result": await self._result(call["op"], call["args"])}
        except ZerotuiError as error:
            reply = {"ok": False, "error": str(error)}
            if call["op"] in _SOFT:
                reply = {"ok": True, "result": reply}
        except Exception:
            log.exception("%r failed for %s", call["op"], self._connection.grants.name)
            reply = {"ok": False, "error": "It failed unexpectedly. The server's log has details."}
        finally:
            self._under_way -= 1
        self._connection.send({"id": call["id"], **reply})

    async def _result(self, name: str, given: dict[str, object]) -> object:
        operation = _find(name)
        if self._under_way > _MAX_CALLS and not name.endswith(".stop"):
            raise RefusedError(f"A page may have {_MAX_CALLS} calls under way. Wait for some to end.")
        spelled = {own: given.get(each.label) for own, each in operation.parameters.items()}
        arguments = {own: value for own, value in spelled.items() if value is not None}
        services = {
            kind: self._own_parts.get(kind) or self._services.get(kind) for kind in operation.services
        }
        return await operation.run(services, operation.check(self._panes.caller, arguments))


def _find(name: str) -> Verb:
    if name in OPERATIONS:
        return OPERATIONS[name]
    if (family := name.partition(".")[0]) in _ONLY_IN_AGENTZERO:
        raise ZerotuiError(f"zero.{family} is not available in zerotui. It needs AgentZero Lite.")
    raise UsageError(f"There is no operation {name!r}. {suggestion(name, OPERATIONS)}".strip())
