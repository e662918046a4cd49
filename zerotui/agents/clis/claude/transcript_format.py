"""This module reads Claude Code's transcripts."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from zerotui.agents.record_format import JsonLinesFormat, TranscriptStep, changed_files, text_of
from zerotui.agents.token_usage import ContextUsage, ParserState, ReplyUsage, counts, reply_usage
from zerotui.platform.json_lines import Entry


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
        own = [e for e in entries if e["type"] in ("user", "assistant") and not e.get("isSidechain")]
        for entry in own:
            message = entry["message"]
            text = text_of(message["content"])
            if entry["type"] == "user" and text:
                yield "interrupted" if text.startswith("[Request interrupted by user") else "prompt", text
            elif entry.get("isApiErrorMessage"):
                yield "error", text
            elif text and message.get("stop_reason") not in (None, "tool_use", "pause_turn"):
                blocks = (each["message"] for each in own if each["message"].get("id") == message["id"])
                yield "reply", "\n\n".join(filter(None, (text_of(block["content"]) for block in blocks)))

    def usage(self, entry: Entry, state: ParserState) -> ReplyUsage | None:
        if entry["type"] != "assistant":
            return None
        message = entry["message"]
        usage = message["usage"]
        tokens = counts(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        tokens += counts(usage.get("cache_creation"), "ephemeral_1h_input_tokens")
        tokens += counts(usage, "output_tokens")
        model = message.get("model")
        return reply_usage(message.get("id"), entry["timestamp"], model, entry.get("cwd"), *tokens)

    def subagent_files(self, path: str, since: float) -> Iterable[str]:
        return changed_files(Path(path).with_suffix(""), "subagents/**/*.jsonl", since)

    def context(self, entry: Entry) -> ContextUsage | None:
        if entry.get("isSidechain"):  # a subagent has a context of its own
            return None
        is_cut = entry.get("subtype") == "compact_boundary"
        return ContextUsage() if is_cut else ContextUsage.after(self.usage(entry, {}))


FORMAT = ClaudeFormat()
