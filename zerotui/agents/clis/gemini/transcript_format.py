"""This module reads Gemini CLI's transcripts."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from zerotui.agents import token_usage
from zerotui.agents.record_format import (
    ENTRY_ERRORS,
    JsonLinesFormat,
    TranscriptStep,
    call_step,
    changed_files,
    text_of,
)
from zerotui.agents.token_usage import ContextUsage, ParserState, ReadPosition, ReplyBatch, ReplyUsage
from zerotui.platform import json_lines
from zerotui.platform.json_lines import Entry

_MADE_UP = "[The previous response was interrupted"
_MAX_DOCUMENT = 256 << 20


class GeminiFormat(JsonLinesFormat):
    """In Gemini CLI's format, a message is written again on each update."""

    usage_folders = ("${GEMINI_CLI_HOME:-~}/.gemini/tmp",)
    usage_glob = "*/chats/**/*.json*"
    usage_words = (b'"tokens"',)
    context_words = (b'"tokens"', b'"$rewindTo"', b'"removeIds"')
    id_in_name = slice(8)

    def steps(self, entries: list[Entry]) -> Iterator[TranscriptStep]:
        # Nothing marks the last of a turn but its lack of calls.
        for entry in {entry["id"]: entry for entry in entries}.values():
            text = text_of(entry.get("content"))
            if entry["type"] == "user" and text and not text.startswith("<session_context>"):
                yield "prompt", text
            elif entry["type"] == "gemini" and entry.get("toolCalls"):
                yield from (
                    call_step(call.get("name"), call.get("args"), text) for call in entry["toolCalls"]
                )
            elif entry["type"] == "gemini" and text and not text.startswith(_MADE_UP):
                yield "reply", text
            elif entry["type"] == "error":
                yield "error", text
            elif entry["type"] == "info" and text.startswith("Request cancelled"):
                yield "interrupted", ""

    def usage(self, entry: Entry, state: ParserState) -> ReplyUsage | None:
        # A message that was rewound has been paid for all the same.
        names = ("input", "cached", "output", "thoughts", "tool")
        all_input, cached, output, thoughts, tool = token_usage.counts(entry["tokens"], *names)
        tokens = all_input - cached + tool, cached, 0, 0, output + thoughts
        model = entry.get("model")
        return token_usage.reply_usage(entry["id"], entry["timestamp"], model, state.get("cwd"), *tokens)

    def context(self, entry: Entry) -> ContextUsage | None:
        is_cut = "$rewindTo" in entry or entry.get("$patch", {}).get("removeIds")
        return ContextUsage() if is_cut else ContextUsage.after(self.usage(entry, {}))

    def first_state(self, path: str) -> ParserState:
        for folder in Path(path).parents[1:3]:
            with suppress(OSError, ValueError):
                return {"cwd": (folder / ".project_root").read_text().strip()}
        return {"cwd": ""}

    def stat_usage(self, path: str) -> list[os.stat_result]:
        return super().stat_usage(path) if path.endswith((".json", ".jsonl")) else []

    def session_id(self, session: str) -> str:
        return str(json_lines.first_entry(session)["sessionId"])  # its name has only the start of the id

    def subagent_files(self, path: str, since: float) -> Iterable[str]:
        return changed_files(Path(path).with_name(self.session_id(path)), "*.jsonl", since)

    def read_usage(self, path: str, position: ReadPosition, batch: ReplyBatch) -> tuple[ReadPosition, bool]:
        if not path.endswith(".json"):
            return super().read_usage(path, position, batch)
        # Older versions write a session as one document.
        size = os.path.getsize(path)
        if size > _MAX_DOCUMENT:
            raise OSError(f"it is larger than {_MAX_DOCUMENT >> 20} MB")
        batch.bytes_read += size
        state = self.first_state(path)
        with suppress(*ENTRY_ERRORS):
            for message in json.loads(Path(path).read_bytes())["messages"]:
                with suppress(*ENTRY_ERRORS):
                    batch.add(self.usage(message, state))
        return position, True


FORMAT = GeminiFormat()
