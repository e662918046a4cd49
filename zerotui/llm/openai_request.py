"""These functions put a prompt's messages and tools into the format of OpenAI's chat API."""

from typing import Any

from zerotui.llm.chat_types import FunctionCall, Prompt

THOUGHTS = "reasoning_content"


def tools_of(prompt: Prompt) -> list[dict[str, Any]]:
    possible = (tool for tool in prompt.tools if tool.is_possible)
    functions = ({"name": t.name, "description": t.description, "parameters": t.schema} for t in possible)
    return [{"type": "function", "function": each} for each in functions]


def messages_of(prompt: Prompt, *, with_thoughts: bool = False) -> list[dict[str, Any]]:
    turns: list[dict[str, Any]] = [{"role": "system", "content": prompt.system}]
    for message in prompt.messages:
        turn: dict[str, Any] = {"role": message.role, "content": message.content}
        if message.role == "tool":
            turn["tool_call_id"] = message.calls[0].id
        elif message.calls:
            turn |= {"content": message.text or None, "tool_calls": list(map(_call, message.calls))}
        if with_thoughts and message.role == "assistant":
            turn[THOUGHTS] = message.thought or " "  # some take an empty one as missing
        turns.append(turn)
    return turns


def _call(call: FunctionCall) -> dict[str, Any]:
    function = {"name": call.tool, "arguments": call.arguments}
    extra = {"extra_content": call.extra} if call.extra else {}
    return {"id": call.id, "type": "function", "function": function, **extra}
