"""``zero.chat`` gives each plugin one conversation, with the model of whoever opened it, and no tools."""

from collections.abc import Callable
from typing import Annotated

import trio
from pydantic import Field

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.plugins.bridge.declaration import Text, bridge_operation, named
from zerotui.features.plugins.bridge.page_connection import PageConnection, StoppableCalls
from zerotui.features.plugins.bridge.schema import ChatResult, ChatStatus
from zerotui.llm.chat_types import Prompt, PromptMessage, TooLongError
from zerotui.llm.service import Model, ModelService
from zerotui.runtime.callers import Caller

_StreamId = Annotated[str, named("streamId"), Field(max_length=100)]

_SYSTEM = "You are a helpful assistant. Answer in the language of the question."
_MAX_TOKENS = 1024
_KEPT_CHARACTERS = 60_000


class TokenStream:
    """A token stream turns a model's text so far into what is new."""

    def __init__(self, take: Callable[[str], None] = lambda token: None) -> None:
        self._take = take
        self._sent = ""

    def thinking(self, detail: str) -> None:
        pass

    def generating(self, so_far: str) -> None:
        if self._sent.startswith(so_far):  # a second try, which has yet to catch up
            return
        self._take(so_far[len(self._sent) :] if so_far.startswith(self._sent) else f"\n\n{so_far}")
        self._sent = so_far


class ChatApi:
    """The chat API keeps one plugin's conversation, which all its pages share."""

    def __init__(self, models: ModelService, caller: Caller) -> None:
        self.caller = caller
        self._models = models
        self._messages: list[PromptMessage] = []
        self._turns = 0
        self._lock = trio.StrictFIFOLock()
        self._calls = StoppableCalls()

    async def model(self) -> Model:
        return await self._models.open(await self._models.choose(self.caller))

    @bridge_operation("chat.status")
    async def status(self) -> ChatStatus:
        try:
            choice = await self._models.choose(self.caller)
        except ZerotuiError as error:
            return {"available": False, "backend": "none", "model": "", "detail": str(error)}
        return {"available": True, "backend": choice.provider, "model": choice.model, "detail": choice.label}

    @bridge_operation("chat.send")
    async def send(self, text: Text) -> ChatResult:
        return await self._say(text, TokenStream())

    @bridge_operation("chat.stream")
    async def stream(self, page: PageConnection, /, text: Text, stream_id: _StreamId = "") -> ChatResult:
        tokens = TokenStream(lambda new: page.emit("chat.token", streamId=stream_id, token=new))
        try:
            outcome: ChatResult = {"streamId": stream_id, "ok": True, **await self._say(text, tokens)}
        except ZerotuiError as error:
            outcome = {"streamId": stream_id, "ok": False, "error": str(error)}
        page.emit("chat.done", **outcome)
        return outcome

    @bridge_operation("chat.reset")
    async def reset(self) -> dict[str, bool]:
        self._calls.stop("The conversation was reset.")
        self._messages = []
        self._turns = 0
        return {"reset": True}

    async def _say(self, text: str, tokens: TokenStream) -> ChatResult:
        if not text.strip():
            raise UsageError("The message is empty.")
        with self._calls.track():
            async with self._lock:
                messages = [*self._messages, PromptMessage("user", text)]
                reply = await self._reply(messages, tokens)
                await trio.lowlevel.checkpoint_if_cancelled()  # by a reset
                self._messages = [*messages, PromptMessage("assistant", reply)]
                self._turns += 1
                return {"reply": reply, "turn": self._turns}

    async def _reply(self, messages: list[PromptMessage], tokens: TokenStream) -> str:
        """Ask the model, dropping the oldest turns from ``messages`` until they fit."""
        model = await self.model()
        while len(messages) > 1 and sum(len(each.text) for each in messages) > _KEPT_CHARACTERS:
            del messages[:2]
        while True:
            try:
                completion = await model.complete(Prompt("plugin", _SYSTEM, messages, _MAX_TOKENS), tokens)
            except TooLongError:
                if len(messages) == 1:
                    raise
                del messages[: 2 * max(len(messages) // 4, 1)]
            else:
                tokens.generating(completion.text)
                return completion.text
