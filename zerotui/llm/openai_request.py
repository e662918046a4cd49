"""These functions put a prompt's messages and tools into the format of OpenAI's chat API."""

from collections.abc import Iterator
from typing import Any

from zerotui.llm.chat_types import Prompt, PromptMessage

THOUGHTS = "reasoning_content"


def messages_of(prompt: Prompt, *, with_thoughts: bool = False) -> list[dict[str, Any]]:
    return [{"role": "system", "content": prompt.system}, *_turns(prompt, with_thoughts=with_thoughts)]


def tools_of(prompt: Prompt) -> list[dict[str, Any]]:
    possible = (tool for tool in prompt.tools if tool.is_possible)
    functions = ({"name": t.name, "description": t.description, "parameters": t.schema} for t in possible)
    return [{"type": "function", "function": each} for each in functions]


def _turns(prompt: Prompt, *, with_thoughts: bool) -> Iterator[dict[str, Any]]:
    for message in prompt.messages:
        turn: dict[str, Any] = {"role": message.role, "content": message.content}
        if message.role == "tool":
            turn["tool_call_id"] = message.calls[0].id
        elif message.calls:
            turn |= {"content": message.text or None, "tool_calls": list(_calls(message))}
        if with_thoughts and message.role == "assistant":
            turn[THOUGHTS] = message.thought or " "  # some take an empty one as missing
        yield turn


def _calls(message: PromptMessage) -> Iterator[dict[str, Any]]:
    for call in message.calls:
        function = {"name": call.tool, "arguments": call.arguments}
        extra = {"extra_content": call.extra} if call.extra else {}
        yield {"id": call.id, "type": "function", "function": function, **extra}
