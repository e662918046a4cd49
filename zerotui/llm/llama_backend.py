"""This is the llama.cpp back end, as the server sees it. The model itself is in a worker."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from zerotui.config.settings import Settings
from zerotui.llm import chat_types, grammar, openai_request
from zerotui.llm.chat_types import Completion, FunctionCall, Prompt, PromptMessage, ReplyListener
from zerotui.llm.llama_operations import COMPLETE, LlamaProgress, LlamaRequest, LoadOptions
from zerotui.runtime.workers import Worker

WORKER = "zerotui.llm.llama_worker"
_MAX_THREADS = 12  # beyond which memory is the limit


def _threads() -> int:
    """Return how many threads to use. They spin while they wait for each other, so one core stays free."""
    process = psutil.Process()
    usable = len(process.cpu_affinity() or ()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    return max(min(psutil.cpu_count(logical=False) or _MAX_THREADS, (usable or 1) - 1, _MAX_THREADS), 1)


class LlamaBackend:
    """This back end sends prompts, each with its grammar, to the llama.cpp worker."""

    has_native_calls = False

    def __init__(self, worker: Worker, path: Path, settings: Settings) -> None:
        self.room = settings.llm_context // 2
        self.context: int | None = settings.llm_context
        self._worker = worker
        threads = settings.llm_threads or _threads()
        self._model = LoadOptions(
            path=str(path), context=settings.llm_context, threads=threads, gpu=settings.llm_gpu
        )

    def payload(self, prompt: Prompt) -> LlamaRequest:
        possible = [tool for tool in prompt.tools if tool.is_possible]
        allowed = [tool for tool in possible if tool.name in prompt.only] or possible
        rules = None
        if allowed:
            rules = grammar.for_calls(allowed)
        elif prompt.choices:
            rules = grammar.for_choices(prompt.choices)
        return {
            "model": self._model,
            "lane": prompt.lane,
            "messages": list(_turns(prompt)),
            "opening": prompt.opening,
            "grammar": rules,
            "weigh": list(prompt.choices) if prompt.weighs else [],
            "tools": openai_request.tools_of(prompt),
            "temperature": prompt.temperature,
            "max_tokens": prompt.max_tokens,
        }

    async def complete(self, prompt: Prompt, listener: ReplyListener) -> Completion:
        def take(item: LlamaProgress) -> None:
            if "text" in item:
                listener.generating(item["text"])
            else:
                listener.thinking(item["thinking"])

        result = await self._worker.run(COMPLETE, self.payload(prompt), take)
        if result is None:
            raise chat_types.TooLongError(
                "That is too long for the model's context. Shorten it, or raise llm_context."
            )
        usage = chat_types.TokenUsage(result["input"], result["output"], result["cached"])
        if prompt.weighs:
            return Completion("", (), usage, probabilities=chat_types.choice_probabilities(result["logits"]))
        if prompt.tools:
            return Completion("", (_call_in(result["text"]),), usage, result["is_cut"])
        return Completion(result["text"], (), usage, result["is_cut"])


def _call_in(text: str) -> FunctionCall:
    with suppress(ValueError):
        found = json.loads(text)
        return FunctionCall(found["tool"], grammar.to_json(found["args"]))
    return FunctionCall("", text)


def _turns(prompt: Prompt) -> Iterator[dict[str, str]]:
    """Yield the prompt's messages.

    The list of tools names no pane, so that the prompt's start stays the same as panes come and go.
    """
    tools = [f"- {t.name}({', '.join(t.schema['properties'])}): {t.description}" for t in prompt.tools]
    manual = "\n".join(["\n\nReply with one tool call, as JSON. The tools:", *tools]) if tools else ""
    yield {"role": "system", "content": prompt.system + manual}
    for message in (*prompt.examples, *prompt.messages):
        role = "assistant" if message.role == "assistant" else "user"
        yield {"role": role, "content": _content(message, has_tools=bool(tools))}


def _content(message: PromptMessage, *, has_tools: bool) -> str:
    if message.role == "tool":
        return f"Result: {message.text}"
    if message.role == "user" or not (has_tools or message.calls):
        return message.content
    # An earlier answer in prose must look like what the model is to write now.
    calls = message.calls or (FunctionCall("done", grammar.to_json({"text": message.text})),)
    return "\n".join(f'{{"tool":{grammar.to_json(call.tool)},"args":{call.arguments}}}' for call in calls)
