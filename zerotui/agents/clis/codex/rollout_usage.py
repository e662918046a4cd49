"""These functions find the replies in a Codex transcript, and tell them from copies.

A ``token_usage_record`` is one reply. Older versions write only ``token_count``, which has a running total
and repeats. A fork or a subagent may begin with copies of its parent's entries, stamped with either time.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from zerotui.agents.record_format import ENTRY_ERRORS
from zerotui.agents.token_usage import ParserState, ReplyUsage, counts, reply_usage, unique_name
from zerotui.platform.json_lines import Entry

_UUID_7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7")
_COPY_GAP_SECONDS = 1.0  # copies are written at once, and no model replies so soon
_RECORDS_VERSION = (0, 177)  # the oldest that was seen to write a record of each reply


def usage(entry: Entry, state: ParserState) -> ReplyUsage | None:
    """Follow an entry, and return its usage if it is a reply that no other entry stands for."""
    kind, payload = entry["type"], entry["payload"]
    if kind == "session_meta":
        _begin_session(entry, state)
    elif kind == "turn_context":
        _begin_turn(entry, state)
    elif kind == "token_usage_record":
        state["has_records"] = True
        if state.get("own_only") and _is_copy(entry, state):
            return None
        details = payload.get("turn_id"), *counts(payload["usage"], "input_tokens", "output_tokens")
        return _reply(unique_name(payload.get("response_id"), *details), payload["usage"], entry, state)
    elif payload.get("type") == "token_count" and payload["info"] and not state.get("has_records"):
        total = payload["info"]["total_token_usage"]["total_tokens"]
        is_repeat = total == state.get("total")
        state["total"] = total
        if not (_is_copy(entry, state) or is_repeat):
            # The total can start again when a session is resumed, so it is unique only in its turn.
            name = f"{state.get('thread')}/{state.get('turn')}/{total}"
            return _reply(name, payload["info"]["last_token_usage"], entry, state)
    return None


def former_name(entry: Entry, state: ParserState) -> str | None:
    """Return the id of the row that an earlier zerotui may have stored for an entry, once it is followed."""
    payload = entry["payload"]
    if entry["type"] == "token_usage_record":
        return str(payload["response_id"])
    if payload.get("type") != "token_count" or not payload["info"]:
        return None
    if state.get("id") != state.get("thread") and _is_copy(entry, state):
        return None  # that id was the parent's, whose row must stay if its transcript is gone
    return f"{state.get('id')}:{payload['info']['total_token_usage']['total_tokens']}"


def state_after(heading: Entry, earlier: Iterator[Entry]) -> ParserState:
    """Return the state in the middle of a transcript, given the entries before that point, the last first."""
    recent = []
    has_turn = has_total = False
    for entry in earlier:
        recent.append(entry)
        with suppress(*ENTRY_ERRORS):
            has_turn |= entry["type"] == "turn_context"
            has_total |= bool(entry["payload"].get("info"))
        if has_turn and has_total:
            break
    state: ParserState = {"own_only": True}  # the parent is not read, so a copy would pass for a reply
    for entry in (heading, *reversed(recent)):
        with suppress(*ENTRY_ERRORS):
            usage(entry, state)
    return state


def is_subagent_of(session: Entry, thread: str) -> bool:
    """Say whether a session was spawned by a thread, or by one of its subagents."""
    return session["id"] != thread and thread in (session.get("session_id"), _spawned_by(session))


def _spawned_by(session: Entry) -> object:
    with suppress(*ENTRY_ERRORS):
        return session["source"]["subagent"]["thread_spawn"]["parent_thread_id"]
    return session.get("parent_thread_id")


def _begin_session(entry: Entry, state: ParserState) -> None:
    session = entry["payload"]
    if type(session.get("id")) is str:
        state["id"] = session["id"]
    if "thread" in state:  # a copy of the parent's
        return
    state["thread"] = state.get("id")
    _note_place(session, state)
    if session.get("forked_from_id") or _spawned_by(session):
        state["copied_at"] = _written(entry)
    # Such a session copies nothing. Yet if its first request fails, it repeats its parent's last count.
    if session.get("history_base"):
        version = tuple(map(int, re.findall(r"\d+", session["cli_version"])))
        state["has_records"] = version >= _RECORDS_VERSION


def _begin_turn(entry: Entry, state: ParserState) -> None:
    turn = entry["payload"]
    _note_place(turn, state)
    state["turn"] = str(turn.get("turn_id") or entry.get("timestamp"))
    if "copied_at" in state:
        began, forked = _minted(state["turn"]), _minted(state["thread"])
        state["is_copied_turn"] = began < forked if began and forked else None


def _note_place(payload: Entry, state: ParserState) -> None:
    state |= {key: payload[key] for key in ("cwd", "model") if type(payload.get(key)) is str}


def _is_copy(entry: Entry, state: ParserState) -> bool:
    """Say whether an entry is the parent's: by the age of its turn, or else by when it was written."""
    if "copied_at" not in state:
        return False
    if state.get("is_copied_turn") is not None:
        return bool(state["is_copied_turn"])
    if _written(entry) - state["copied_at"] >= _COPY_GAP_SECONDS:
        return False
    state["copied_at"] = max(state["copied_at"], _written(entry))
    return True


def _minted(name: object) -> int | None:
    """Return the millisecond in which an id was made, if it is of the kind that tells."""
    found = _UUID_7.match(str(name))
    return int(found[1] + found[2], 16) if found else None


def _written(entry: Entry) -> float:
    return datetime.fromisoformat(entry["timestamp"]).timestamp()


def _reply(name: str, used: Entry, entry: Entry, state: ParserState) -> ReplyUsage | None:
    names = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
    all_input, cached, written, output = counts(used, *names)
    tokens = all_input - cached - written, cached, written, 0, output
    model = entry["payload"].get("model") or state.get("model")
    return reply_usage(name, entry["timestamp"], model, state.get("cwd"), *tokens)
