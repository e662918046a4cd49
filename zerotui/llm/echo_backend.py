"""The echo back end has no model, and is for trying things out."""

import json
from contextlib import suppress
from typing import Any

import trio

from zerotui.llm.chat_types import Completion, FunctionCall, Prompt, ReplyListener, TokenUsage
from zerotui.llm.openai_request import messages_of, tools_of


class EchoBackend:
    """This back end repeats its input, or makes a tool call that was typed as JSON."""

    has_native_calls = True
    room = 16_000
    context: int | None = None

    def payload(self, prompt: Prompt) -> dict[str, Any]:
        return {"messages": messages_of(prompt), "tools": tools_of(prompt)}

    async def complete(self, prompt: Prompt, listener: ReplyListener) -> Completion:
        await trio.lowlevel.checkpoint()
        last = prompt.messages[-1]
        usage = TokenUsage(0, 0)
        listener.generating(last.text)
        if last.role == "user" and prompt.tools:
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                typed = json.loads(last.text)
                call = FunctionCall(str(typed["tool"]), json.dumps(typed.get("args", {})))
                return Completion("", (call,), usage)
        return Completion(last.text, (), usage)
