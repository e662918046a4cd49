"""This service is the one way to a model: it chooses the back end, counts each request, and retries."""

import importlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import trio

from zerotui.config.config_file import Config
from zerotui.errors import ZerotuiError
from zerotui.llm import catalog, llama_backend
from zerotui.llm.chat_types import Backend, Completion, Prompt, ReplyListener, TransientError, guess_usage
from zerotui.llm.echo_backend import EchoBackend
from zerotui.llm.model_choice import ModelChoice, NamedModel, choose
from zerotui.llm.spending import SpendingLedger
from zerotui.platform.paths import Paths
from zerotui.runtime.callers import Caller
from zerotui.runtime.store import Store
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker
from zerotui.text.redaction import remember
from zerotui.text.strings import duration

if TYPE_CHECKING:
    from zerotui.llm.openai_backend import OpenAiBackend

_PAUSES = (0.5, 2.0, 5.0)  # before each retry, unless the endpoint names one
_LONGEST_PAUSE = 60.0


class ModelService:
    """This service chooses and opens models, and owns the llama.cpp worker."""

    def __init__(self, config: Config, paths: Paths, store: Store, supervisor: Supervisor) -> None:
        self.ledger = SpendingLedger(store, config)
        self.worker = Worker(
            "the model", llama_backend.WORKER, supervisor, lambda: config.settings.llm_keep_seconds
        )
        self._config = config
        self._paths = paths
        self._complained_of: dict[str, set[str]] = {}  # by the choice's label

    async def choose(
        self,
        caller: Caller,
        model: str | None = None,
        base_url: str | None = None,
        project: NamedModel | None = None,
    ) -> ModelChoice:
        await self._config.reload()
        settings = self._config.settings
        choice = await trio.to_thread.run_sync(
            choose, caller, settings, self._paths, model or "", base_url or "", project
        )
        remember([choice.key])
        return choice

    async def open(self, choice: ModelChoice, folder: str = "") -> "Model":
        """Return a model to send prompts to. Its cost is put down to ``folder``."""
        backend: Backend = EchoBackend()
        if choice.path:
            backend = llama_backend.LlamaBackend(self.worker, choice.path, self._config.settings)
        elif choice.base_url:
            backend = await self._endpoint(choice)
        return Model(choice, backend, self.ledger, folder)

    async def names(self, choice: ModelChoice | None) -> list[str]:
        """List the endpoint's models, or else those on this machine."""
        if choice and choice.base_url:
            return await (await self._endpoint(choice)).names()
        stored = await trio.to_thread.run_sync(catalog.stored, self._paths.models)
        return sorted({"echo", *(each.name for each in stored if each.path.suffix.lower() == ".gguf")})

    async def _endpoint(self, choice: ModelChoice) -> "OpenAiBackend":
        await trio.to_thread.run_sync(importlib.import_module, "zerotui.llm.openai_backend")  # slow to load
        from zerotui.llm.openai_backend import OpenAiBackend

        return OpenAiBackend(choice, self._complained_of.setdefault(choice.label, set()))


class _RecordingListener:
    """This listener remembers what has come, since an answer that breaks off or is cancelled still costs."""

    def __init__(self, listener: ReplyListener) -> None:
        self.text: str | None = None
        self._listener = listener

    def thinking(self, detail: str) -> None:
        self.text = self.text or ""
        self._listener.thinking(detail)

    def generating(self, so_far: str) -> None:
        self.text = so_far
        self._listener.generating(so_far)


@dataclass(eq=False)
class Model:
    """A model is a back end whose requests are counted, and retried where that may help."""

    choice: ModelChoice
    _backend: Backend
    _ledger: SpendingLedger | None  # with none, its requests count for nothing
    _folder: str = ""
    before_request: Callable[[dict[str, Any]], Awaitable[None]] | None = None

    def __post_init__(self) -> None:
        self.has_native_calls = self._backend.has_native_calls
        self.room = self._backend.room
        self.context = self._backend.context

    async def complete(self, prompt: Prompt, listener: ReplyListener) -> Completion:
        pauses = iter(_PAUSES)
        while True:
            listener.thinking("")
            try:
                return await self._attempt(prompt, _RecordingListener(listener))
            except TransientError as error:
                if (usual := next(pauses, None)) is None:
                    tries = len(_PAUSES) + 1
                    raise ZerotuiError(f"{error} It was tried {tries} times; try again later.") from None
                pause = usual if error.retry_after is None else error.retry_after
                if pause > _LONGEST_PAUSE:
                    raise ZerotuiError(f"{error} Try again in {duration(pause)}.") from None
                listener.thinking(f"trying again in {pause:.1f} s. {error}")
            await trio.sleep(pause)

    async def _attempt(self, prompt: Prompt, heard: _RecordingListener) -> Completion:
        if self.before_request:
            await self.before_request(dict(self._backend.payload(prompt)))
        if self._ledger is None:
            return await self._backend.complete(prompt, heard)
        is_paid = bool(self.choice.base_url)
        usage = None
        await self._ledger.admit(is_paid=is_paid)
        try:
            completion = await self._backend.complete(prompt, heard)
            usage = completion.usage
            return completion
        finally:
            if is_paid and not usage and heard.text is not None:
                usage = guess_usage(prompt, heard.text)
            with trio.CancelScope(shield=True):
                if usage and is_paid:
                    await self._ledger.charge(usage)
                if usage and (usage.input or usage.output):
                    await self._ledger.record(usage, self.choice.model, self._folder, is_paid=is_paid)
