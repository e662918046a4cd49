"""These functions read a reply's tokens from one entry of each CLI's records."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from zerotui.text.strings import replace_surrogates

RecordEntry = Mapping[str, Any]  # as a CLI wrote it, so any value may be missing or of any type
ParserState = dict[str, Any]  # what earlier entries of the file have said. It is stored with the offset

_MAX_TOKENS = 10**12
_MAX_TEXT = 1000
_LAST_MOMENT = 2e11
# A format is its CLI's own business, and one odd entry must not cost the rest.
ENTRY_ERRORS = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class ReplyUsage(NamedTuple):
    """A reply's usage is a row of the table ``usage``.

    ``input`` leaves out what was read from or written to a cache.
    """

    id: str
    time: float
    model: str
    folder: str
    input: int
    cached: int
    cache_write: int
    cache_write_1h: int
    output: int
    usd: float | None = None


def _reply(name: object, when: object, model: object, folder: object, *tokens: int) -> ReplyUsage | None:
    """Build a reply, unless the message cost nothing, as an error that the CLI made up does."""
    moment = datetime.fromisoformat(when).timestamp() if isinstance(when, str) else when
    if not (name and any(tokens) and isinstance(moment, float | int) and 0 <= moment < _LAST_MOMENT):
        return None
    name, model, folder = (replace_surrogates(str(each or "")[:_MAX_TEXT]) for each in (name, model, folder))
    fresh, cached, written, for_an_hour, output = (max(number, 0) for number in tokens)
    for_an_hour = min(for_an_hour, written)
    return ReplyUsage(name, moment, model or "unknown", folder, fresh, cached, written, for_an_hour, output)


def _counts(usage: RecordEntry | None, *names: str) -> list[int]:
    return [min(int((usage or {}).get(name) or 0), _MAX_TOKENS) for name in names]


def claude(entry: RecordEntry, context: ParserState) -> ReplyUsage | None:
    """Read an entry of Claude Code's. Each block of a reply is an entry with the same id."""
    if entry["type"] != "assistant":
        return None
    message = entry["message"]
    usage = message["usage"]
    tokens = _counts(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    tokens += _counts(usage.get("cache_creation"), "ephemeral_1h_input_tokens")
    tokens += _counts(usage, "output_tokens")
    return _reply(message.get("id"), entry["timestamp"], message.get("model"), entry.get("cwd"), *tokens)


def codex(entry: RecordEntry, context: ParserState) -> ReplyUsage | None:
    kind, payload = entry["type"], entry["payload"]
    if kind in ("session_meta", "turn_context"):
        context |= {
            name: payload[name] for name in ("cwd", "model", "id") if isinstance(payload.get(name), str)
        }
        return None
    if kind == "token_usage_record":
        context["has_records"] = True
        name, usage = payload["response_id"], payload["usage"]
    elif payload.get("type") == "token_count" and not context.get("has_records"):
        # Older versions have only this. It repeats, but its running total then stays the same.
        name = f"{context.get('id')}:{payload['info']['total_token_usage']['total_tokens']}"
        usage = payload["info"]["last_token_usage"]
    else:
        return None
    names = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
    all_input, cached, written, output = _counts(usage, *names)
    tokens = all_input - cached - written, cached, written, 0, output
    model = payload.get("model") or context.get("model")
    return _reply(name, entry["timestamp"], model, context.get("cwd"), *tokens)


def gemini(entry: RecordEntry, context: ParserState) -> ReplyUsage | None:
    """Read an entry of Gemini CLI's.

    A message is written again on each update. One that was rewound has been paid for all the same.
    """
    names = ("input", "cached", "output", "thoughts", "tool")
    all_input, cached, output, thoughts, tool = _counts(entry["tokens"], *names)
    tokens = all_input - cached + tool, cached, 0, 0, output + thoughts
    return _reply(entry["id"], entry["timestamp"], entry.get("model"), context.get("cwd"), *tokens)


def opencode(name: str, message: RecordEntry) -> ReplyUsage | None:
    usage, stated = message["tokens"], message.get("cost")
    fresh, output, reasoning = _counts(usage, "input", "output", "reasoning")
    tokens = fresh, *_counts(usage.get("cache"), "read", "write"), 0, output + reasoning
    folder = (message.get("path") or {}).get("cwd")
    reply = _reply(name, message["time"]["created"] / 1000, message.get("modelID"), folder, *tokens)
    # It says 0 of a model whose price it does not know.
    return reply._replace(usd=float(stated)) if reply and stated and 0 < stated < _MAX_TOKENS else reply


# Only a line that holds one of the words is worth parsing.
LINE_PARSERS: dict[str, tuple[tuple[bytes, ...], Callable[[RecordEntry, ParserState], ReplyUsage | None]]] = {
    "claude": ((b'"usage"',), claude),
    "codex": ((b'"token_', b'"turn_context"', b'"session_meta"'), codex),
    "gemini": ((b'"tokens"',), gemini),
}
