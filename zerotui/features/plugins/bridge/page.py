"""This module answers a page's calls, and lets go of all that the page holds when it leaves."""

import logging

import trio

from zerotui import __version__
from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.plugins.bridge import chat, music, panes, recorder, speech, summary
from zerotui.features.plugins.bridge.declaration import bridge_operation, operations_in
from zerotui.features.plugins.bridge.page_connection import PageConnection
from zerotui.features.plugins.operations import PageCall
from zerotui.features.plugins.schema import PluginGrant
from zerotui.runtime.services import Services
from zerotui.text.strings import suggestion

log = logging.getLogger(__name__)

# As in AgentZero, these resolve with {ok: true, ...} or {ok: false, error}, where others reject.
_SOFT = ("tts.speak", "chat.send", "summarize", "note.start", "music.start")
_ONLY_IN_AGENTZERO = ("vision", "mp3", "tokens", "youtube", "llm")
_MAX_CALLS = 64


class PluginPage:
    """A plugin page is one tab or frame in the browser that has connected to the bridge."""

    def __init__(self, connection: PageConnection, conversation: chat.ChatApi, services: Services) -> None:
        own = Services(connection, conversation, shared=services)
        self._connection = connection
        self._note = own.call(recorder.RecorderApi)
        self._music = own.call(music.MusicApi)
        self._panes = own.call(panes.PanesApi)
        apis = conversation, own.call(speech.SpeechApi), self._note, self._music, self._panes
        self._operations = operations_in(self, summary, *apis)
        self._services = {PageConnection: connection, chat.ChatApi: conversation}
        self._calls, self._arrivals = trio.open_memory_channel[PageCall](float("inf"))
        self._under_way = 0
        self._scope = trio.CancelScope()

    @property
    def is_listening(self) -> bool:
        return self._note.has_microphone or self._music.is_on

    @bridge_operation("version")
    async def version(self) -> dict[str, str]:
        return {"version": __version__}

    def take(self, call: PageCall) -> None:
        self._calls.send_nowait(call)

    def end(self) -> None:
        self._scope.cancel()
        self._note.drop()
        self._music.drop()

    def lose(self, grant: PluginGrant) -> None:
        reason = self._connection.grants.refusal(grant)
        if grant == "microphone":
            self._note.drop(reason)
            self._music.drop(reason)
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
        if (family := name.partition(".")[0]) in _ONLY_IN_AGENTZERO:
            raise ZerotuiError(f"zero.{family} is not available in zerotui. It needs AgentZero Lite.")
        if (operation := self._operations.get(name)) is None:
            raise UsageError(f"There is no operation {name!r}. {suggestion(name, self._operations)}".strip())
        if self._under_way > _MAX_CALLS and not name.endswith(".stop"):
            raise RefusedError(f"A page may have {_MAX_CALLS} calls under way. Wait for some to end.")
        spelled = {own: given.get(each.label) for own, each in operation.parameters.items()}
        arguments = {own: value for own, value in spelled.items() if value is not None}
        result = await operation.run(self._services, operation.check(self._panes.caller, arguments))
        return {"ok": True, **result} if name in _SOFT else result
