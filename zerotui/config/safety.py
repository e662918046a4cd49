"""The settings that bear on safety, and which way each one loosens.

One belongs here if it approves, trusts, runs a command, names an endpoint, lifts a limit, stores more
or deletes what is stored.
"""

import json
import math
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any

import pydantic

from zerotui.config.held_edits import Edit
from zerotui.config.setting_types import HostSettings, McpServer
from zerotui.config.settings import Settings

# Given the value in force and a new one, it returns as much of the new one as loosens nothing.
# For a table it takes one entry at a time, with None for an entry that is not there.
Tighter = Callable[[Any, Any], Any]

_LEVELS = ("low", "medium", "high")


def _looser_if_greater(rank: Callable[[Any], float]) -> Tighter:
    return lambda old, new: new if rank(new) <= rank(old) else old


def _looser_if_changed(*harmless: object) -> Tighter:
    return lambda old, new: new if new in harmless else old


def _looser_if_one_of(*loose: object) -> Tighter:
    return lambda old, new: old if new in loose else new


def _looser_if_added(old: list[str], new: list[str]) -> list[str]:
    return [item for item in new if item in old]


def _tighter_server(old: McpServer | None, new: McpServer | None) -> McpServer | None:
    if new is None or old is None:
        return None
    kept = old.model_copy(update={"risk": max(old.risk, new.risk, key=_LEVELS.index)})
    return new if kept == new else kept


def _tighter_host(old: HostSettings | None, new: HostSettings | None) -> HostSettings | None:
    if new is None or old is None:
        return None
    kept = old.model_copy(update={"allow": False}) if old.allow and not new.allow else old
    return new if kept == new else kept


_ON, _OFF = _looser_if_one_of(True), _looser_if_one_of(False)
_HIGHER = _looser_if_greater(lambda limit: math.inf if limit is None else limit)
_LOWER = _looser_if_greater(lambda amount: -(amount or 0))
_CHANGED = _looser_if_changed()

TIGHTER: dict[str, Tighter] = {
    # What is approved or trusted
    "auto_approve": _looser_if_added,
    "auto_approve_seconds": _LOWER,
    "unasked_risk": _looser_if_greater(_LEVELS.index),
    "trusted_folders": _looser_if_added,
    "program_clipboard": _ON,
    "voice_muted": _OFF,
    "voice_target": _looser_if_changed(""),
    "music_source": _looser_if_one_of("microphone"),
    "plan_expiry_seconds": _HIGHER,
    "watch_device": _looser_if_changed(""),
    # What runs. To remove a definition can remove a sandbox, so that counts too.
    "shell": _CHANGED,
    "default_cli": _CHANGED,
    "cli": _CHANGED,
    "tool_folders": _looser_if_added,
    "mcp": _tighter_server,
    "hosts": _tighter_host,
    # Where text and sound go
    "llm_base_url": _looser_if_changed(""),
    "strong_base_url": _looser_if_changed(""),
    "strong_model": _looser_if_changed(""),
    "search_provider": _looser_if_changed("none"),
    "search_url": _CHANGED,
    "voice_recognizer": _looser_if_one_of("openai"),
    "voice_base_url": _CHANGED,
    "speech_engine": _looser_if_one_of("openai"),
    "speech_base_url": _CHANGED,
    # Limits. A lower price lets more through the daily limit.
    "messages_per_minute": _HIGHER,
    "max_hops": _HIGHER,
    "llm_daily_requests": _HIGHER,
    "llm_daily_usd": _HIGHER,
    "llm_input_usd": _LOWER,
    "llm_output_usd": _LOWER,
    "assistant_rounds": _HIGHER,
    "assistant_tokens": _HIGHER,
    "assistant_seconds": _HIGHER,
    "assistant_wakes": _HIGHER,
    "coder_steps": _HIGHER,
    "coder_context": _HIGHER,
    "coder_reply_tokens": _HIGHER,
    "command_seconds": _HIGHER,
    "monthly_cap_usd": _HIGHER,
    # What is stored. More can leak, and less deletes what is there.
    "save_history": _CHANGED,
    "history_lines": _CHANGED,
    "memory": _ON,
    "memory_days": _CHANGED,
    "basic_memory_folder": _looser_if_changed(""),
    "basic_memory_publish": _ON,
    "plan_keep_days": _CHANGED,
    "plan_quota_mb": _CHANGED,
}

# A mistake leaves these as they were, since their defaults can delete data or send it elsewhere.
_KEPT = ("history_lines", "memory_days", "llm_base_url", "strong_base_url", "llm_input_usd", "llm_output_usd")
# Their defaults are their loosest values, so whoever names one most likely wants this.
_CLOSED: dict[str, object] = {
    "save_history": False,
    "program_clipboard": False,
    "memory": False,
    "voice_muted": True,
    "llm_daily_requests": 0,
    "llm_daily_usd": 0,
}


def spelled(value: object) -> str:
    if isinstance(value, pydantic.BaseModel):
        value = value.model_dump(exclude_unset=True)  # `agent = false` differs from saying nothing
    return "unset" if value is None else json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def restrain(
    before: Settings, wanted: Settings, stops: Callable[[Edit], bool]
) -> tuple[Settings, list[Edit]]:
    """Return the wanted settings without the loosenings that ``stops`` picks, and those loosenings."""
    stopped: list[Edit] = []

    def settle(name: str, tighter: Tighter, old: object, new: object) -> object:
        kept = tighter(old, new)
        if spelled(kept) == spelled(new) or not stops(edit := Edit(name, spelled(kept), spelled(new))):
            return new
        stopped.append(edit)
        return kept

    changes = {}
    for name, tighter in TIGHTER.items():
        old, new, known = getattr(before, name), getattr(wanted, name), len(stopped)
        if isinstance(new, dict):
            entries = {key: settle(f"{name}.{key}", tighter, old.get(key), new.get(key)) for key in new | old}
            value: object = {key: entry for key, entry in entries.items() if entry is not None}
        else:
            value = new if old == new else settle(name, tighter, old, new)
        if len(stopped) > known:
            changes[name] = value
    return wanted.model_copy(update=changes), stopped


def despite_mistakes(parsed: Settings, before: Settings | None, wrong_names: Iterable[str]) -> Settings:
    """The settings of a file with wrong entries, any of which may have been meant for a missing setting."""
    given, earlier, defaults = parsed.model_fields_set, before or Settings(), Settings()

    def is_missing(edit: Edit) -> bool:
        return edit.name.partition(".")[0] not in given or edit.after == spelled(None)

    settings, _ = restrain(earlier, parsed, is_missing)
    meant = {name for word in wrong_names for name in _perhaps_meant(word)} - given
    changes = {name: getattr(earlier, name) for name in _KEPT if name in meant}
    for name in meant & _CLOSED.keys():
        # To turn save_history off deletes what has been saved.
        if getattr(earlier, name) == getattr(defaults, name) and not (before and name == "save_history"):
            changes[name] = _CLOSED[name]
    return settings.model_copy(update=changes)


def closed() -> Settings:
    """For a file that cannot be read, when nothing is known of what it said before."""
    return Settings.model_validate(_CLOSED)


def _perhaps_meant(word: str) -> list[str]:
    word = word.lower().replace("-", "_")
    near = get_close_matches(word, Settings.model_fields, n=1, cutoff=0.8)
    return near or get_close_matches(word, [*_CLOSED, *_KEPT], cutoff=0.6)
