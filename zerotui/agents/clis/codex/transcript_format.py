"""This module reads Codex's transcripts."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from zerotui.agents.clis.codex import rollout_usage
from zerotui.agents.record_format import (
    ENTRY_ERRORS,
    JsonLinesFormat,
    TranscriptStep,
    call_step,
    changed_files,
    text_of,
)
from zerotui.agents.token_usage import ContextUsage, ParserState, ReplyBatch, ReplyUsage
from zerotui.platform import json_lines
from zerotui.platform.json_lines import Entry

_UUID_LENGTH = 36
_ADDED_BY_CODEX = ("<environment_context>", "<turn_aborted>", "# AGENTS.md instructions")
_DAY_FOLDERS = "[0-9][0-9][0-9][0-9]/[0-9][0-9]/[0-9][0-9]"


class CodexFormat(JsonLinesFormat):
    """In Codex's format, each entry has a payload, and earlier ones give the model and the folder."""

    usage_folders = ("${CODEX_HOME:-~/.codex}/sessions", "${CODEX_HOME:-~/.codex}/archived_sessions")
    usage_glob = "**/*.jsonl*"  # it compresses old sessions
    usage_words = (b'"token_', b'"turn_context"', b'"session_meta"')
    context_words = (b'"token_count"', b'"compacted"')

    def steps(self, entries: list[Entry]) -> Iterator[TranscriptStep]:
        for payload in (entry.get("payload") or {} for entry in entries):
            if payload.get("type") == "message" and payload["role"] == "user":
                if not (text := text_of(payload["content"])).startswith(_ADDED_BY_CODEX):
                    yield "prompt", text
            elif str(payload.get("type")).endswith("_call"):
                yield call_step(
                    payload.get("name", "a tool"), payload.get("arguments") or payload.get("input") or ""
                )
            elif payload.get("type") == "task_complete" and payload.get("error"):
                yield "error", payload["error"].get("message", "")
            elif payload.get("type") == "task_complete":
                yield "reply", payload.get("last_agent_message") or ""
            elif payload.get("type") == "turn_aborted":
                yield "interrupted", ""

    def usage(self, entry: Entry, state: ParserState) -> ReplyUsage | None:
        return rollout_usage.usage(entry, state)

    def add_usage(self, entry: Entry, state: ParserState, batch: ReplyBatch) -> None:
        reply = self.usage(entry, state)
        batch.add(reply)
        former = rollout_usage.former_name(entry, state)
        if former and not (reply and reply.id == former):
            batch.withdraw(former)

    def state_after(self, path: str, earlier: Iterator[Entry]) -> ParserState:
        return rollout_usage.state_after(json_lines.first_entry(path), earlier)

    def subagent_files(self, path: str, since: float) -> Iterator[str]:
        thread = json_lines.first_entry(path)["payload"]["id"]
        own_day = Path(path).parent
        for day in own_day.parents[2].glob(_DAY_FOLDERS):
            for file in changed_files(day, "*.jsonl", since) if day >= own_day else ():
                with suppress(OSError, *ENTRY_ERRORS):
                    if rollout_usage.is_subagent_of(json_lines.first_entry(file)["payload"], thread):
                        yield file

    def stat_usage(self, path: str) -> list[os.stat_result]:
        return super().stat_usage(path) if path.endswith((".jsonl", ".jsonl.zst")) else []

    def context(self, entry: Entry) -> ContextUsage | None:
        if entry["type"] == "compacted":
            return ContextUsage()
        return ContextUsage.after(self.usage(entry, {}), entry["payload"]["info"]["model_context_window"])

    def session_id(self, session: str) -> str:
        return super().session_id(session)[-_UUID_LENGTH:]


FORMAT = CodexFormat()
