"""This module reads Claude Code's transcripts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from zerotui.agents.record_format import JsonLinesFormat, TranscriptStep, call_step, changed_files, text_of
from zerotui.agents.token_usage import (
    ContextUsage,
    ParserState,
    ReplyBatch,
    ReplyUsage,
    counts,
    reply_usage,
    unique_name,
)
from zerotui.platform.json_lines import Entry

_CONVERSATION_TYPES = (None, "message", "fallback_message")  # unlike advisor_message and compaction
_PROMPT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def _iterations(usage: Entry) -> list[Entry]:
    """Return the usage of each request that the server made for one message.

    The outer counts add up one model's iterations of the conversation, and leave out all others.
    """
    listed = usage.get("iterations")
    if not (listed and isinstance(listed, list)):
        return [usage]
    found = [each for each in listed if isinstance(each, dict)]
    others = [each for each in found if each.get("type") not in _CONVERSATION_TYPES]
    return found if len(found) - len(others) > 1 else [usage, *others]


def _name(entry: Entry) -> str:
    message = entry["message"]
    request = entry.get("requestRef") or entry.get("requestId")
    details = [request] if request else counts(_iterations(message["usage"])[0], *_PROMPT_COUNTS)
    return unique_name(message.get("id"), *details)


def _requests(entry: Entry) -> list[tuple[object, ReplyUsage]]:
    """Return the type and usage of each request. They stay apart, since each has its own model and size."""
    if entry["type"] != "assistant":
        return []
    message = entry["message"]
    whole = _name(entry)
    iterations = _iterations(message["usage"])
    found = []
    for number, usage in enumerate(iterations):
        name = f"{whole}#{number}" if len(iterations) > 1 else whole
        tokens = counts(usage, *_PROMPT_COUNTS)
        tokens += counts(usage.get("cache_creation"), "ephemeral_1h_input_tokens")
        tokens += counts(usage, "output_tokens")
        model = usage.get("model") or message.get("model")
        if reply := reply_usage(name, entry["timestamp"], model, entry.get("cwd"), *tokens):
            found.append((usage.get("type"), reply))
    return found


def _kind_of_prompt(entry: Entry, text: str) -> Literal["prompt", "notice", "interrupted"]:
    if text.startswith("[Request interrupted by user"):
        return "interrupted"
    origin = (entry.get("origin") or {}).get("kind", "human")
    is_own = origin != "human" or entry.get("isMeta") or entry.get("rowSource") == "recorded"
    return "notice" if is_own else "prompt"


class ClaudeFormat(JsonLinesFormat):
    """In Claude Code's format, each block of a reply is an entry with the same id."""

    # Subagents have folders of their own inside these.
    usage_folders = (
        "${CLAUDE_CONFIG_DIR:-~/.claude}/projects",
        "${XDG_CONFIG_HOME:-~/.config}/claude/projects",
    )
    usage_words = (b'"usage"',)
    context_words = (b'"usage"', b'"compact_boundary"')

    def steps(self, entries: list[Entry]) -> Iterator[TranscriptStep]:
        said: dict[object, list[str]] = defaultdict(list)  # the blocks of each message so far
        for entry in (each for each in entries if not each.get("isSidechain")):
            if entry.get("pendingBackgroundAgentCount"):
                yield "notice", ""  # is sure to come
            if entry["type"] not in ("user", "assistant"):
                continue
            message = entry["message"]
            text = text_of(message["content"])
            if entry["type"] == "user":
                if text and not text.startswith("<local-command-"):
                    yield _kind_of_prompt(entry, text), text
            elif entry.get("isApiErrorMessage"):
                yield "error", text
            else:
                blocks = said[message.get("id")]
                blocks += [text] if text else []
                parts = message["content"] if isinstance(message["content"], list) else ()
                for call in (part for part in parts if part.get("type") == "tool_use"):
                    yield call_step(call.get("name"), call.get("input"), "\n\n".join(blocks))
                    blocks.clear()
                if text and message.get("stop_reason") not in (None, "tool_use", "pause_turn"):
                    yield "reply", "\n\n".join(blocks)

    def usage(self, entry: Entry, state: ParserState) -> ReplyUsage | None:
        """Return the usage of the entry's last request that held the conversation."""
        own = [reply for kind, reply in _requests(entry) if kind in _CONVERSATION_TYPES]
        return own[-1] if own else None

    def add_usage(self, entry: Entry, state: ParserState, batch: ReplyBatch) -> None:
        replies = [reply for _, reply in _requests(entry)]
        for reply in replies:
            batch.add(reply)
        if replies and replies[0].id != (given := entry["message"].get("id")):
            # A row may stand for the whole message, from an earlier block or an earlier zerotui.
            for name in {given, _name(entry)} - {replies[0].id}:
                batch.withdraw(name)

    def subagent_files(self, path: str, since: float) -> Iterable[str]:
        return changed_files(Path(path).with_suffix(""), "subagents/**/*.jsonl", since)

    def context(self, entry: Entry) -> ContextUsage | None:
        if entry.get("isSidechain"):  # a subagent has a context of its own
            return None
        is_cut = entry.get("subtype") == "compact_boundary"
        return ContextUsage() if is_cut else ContextUsage.after(self.usage(entry, {}))


FORMAT = ClaudeFormat()
