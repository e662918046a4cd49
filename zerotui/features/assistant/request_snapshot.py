"""``latest_context.json`` is a redacted copy of the request that is about to go to the model."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import trio

from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.loop import ToolLoop
from zerotui.features.assistant.loop_limits import Bounds
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.tools.secret_files import scrubbed
from zerotui.platform.user_files import write_whole
from zerotui.text.strings import replace_surrogates


def path_for(folder: Path, conversation: Conversation) -> Path:
    return folder / conversation.id / "latest_context.json"


async def write(context: ToolContext, bounds: Bounds, loop: ToolLoop, payload: dict[str, Any]) -> None:
    conversation = context.conversation
    request = context.request
    window = {
        "max_context_tokens": bounds.context,
        "reply_tokens": bounds.reply_tokens,
        "fixed_tokens": loop.fixed_tokens,
    }
    snapshot = {
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "session_id": conversation.id,
        "model": request.choice and request.choice.model,
        "latest_user_input": request.text,
        "stream": bounds.streams,
        "tool_iteration": max(loop.guards.rounds - 1, 0),
        "context_window": window | conversation.history.facts,
        "request": {"tools": [], **payload},
    }

    def save() -> None:
        path = path_for(context.paths.sessions, conversation)
        text = request.redact(json.dumps(scrubbed(snapshot), indent=2, ensure_ascii=False))
        with suppress(OSError):  # a full disk must not stop the turn
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(path, replace_surrogates(text).encode())

    await trio.to_thread.run_sync(save)
