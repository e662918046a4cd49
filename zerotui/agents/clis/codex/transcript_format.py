"""This module reads Codex's transcripts."""

from collections.abc import Iterator
from contextlib import suppress

from zerotui.agents.record_format import ENTRY_ERRORS, JsonLinesFormat, TranscriptStep, text_of
from zerotui.agents.token_usage import ContextUsage, ParserState, ReplyUsage, counts, reply_usage
from zerotui.platform import json_lines
from zerotui.platform.json_lines import Entry

_UUID_LENGTH = 36


class CodexFormat(JsonLinesFormat):
    """In Codex's format, each entry has a payload, and earlier ones give the model and the folder."""

    usage_folders = ("${CODEX_HOME:-~/.codex}/sessions", "${CODEX_HOME:-~/.codex}/archived_sessions")
    usage_words = (b'"token_', b'"turn_context"', b'"session_meta"')
    context_words = (b'"token_count"', b'"compacted"')

    def steps(self, entries: list[Entry]) -> Iterator[TranscriptStep]:
        for payload in (entry.get("payload") or {} for entry in entries):
            if payload.get("type") == "message" and payload["role"] == "user":
                yield "prompt", text_of(payload["content"])
            elif payload.get("type") == "task_complete" and payload.get("error"):
                yield "error", payload["error"].get("message", "")
            elif payload.get("type") == "task_complete":
                yield "reply", payload.get("last_agent_message") or ""
            elif payload.get("type") == "turn_aborted":
                yield "interrupted", ""

    def usage(self, entry: Entry, state: ParserState) -> ReplyUsage | None:
        kind, payload = entry["type"], entry["payload"]
        if kind in ("session_meta", "turn_context"):
            state |= {key: payload[key] for key in ("cwd", "model", "id") if type(payload.get(key)) is str}
            return None
        if kind == "token_usage_record":
            state["has_records"] = True
            name, usage = payload["response_id"], payload["usage"]
        elif payload.get("type") == "token_count" and not state.get("has_records"):
            # Older versions have only this. It repeats, but its running total then stays the same.
            name = f"{state.get('id')}:{payload['info']['total_token_usage']['total_tokens']}"
            usage = payload["info"]["last_token_usage"]
        else:
            return None
        names = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
        all_input, cached, written, output = counts(usage, *names)
        tokens = all_input - cached - written, cached, written, 0, output
        model = payload.get("model") or state.get("model")
        return reply_usage(name, entry["timestamp"], model, state.get("cwd"), *tokens)

    def state_after(self, path: str, earlier: Iterator[Entry]) -> ParserState:
        state: ParserState = {}
        turn = []
        for entry in earlier:
            turn.append(entry)
            if entry.get("type") == "turn_context":
                break
        for entry in (json_lines.first_entry(path), *reversed(turn)):
            with suppress(*ENTRY_ERRORS):
                self.usage(entry, state)
        return state

    def context(self, entry: Entry) -> ContextUsage | None:
        if entry["type"] == "compacted":
            return ContextUsage()
        return ContextUsage.after(self.usage(entry, {}), entry["payload"]["info"]["model_context_window"])

    def session_id(self, session: str) -> str:
        return super().session_id(session)[-_UUID_LENGTH:]


FORMAT = CodexFormat()
