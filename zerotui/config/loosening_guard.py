"""These functions keep an edit or a mistake in the file from loosening a setting that bears on safety."""

import json
from collections.abc import Callable, Iterable
from difflib import get_close_matches

import pydantic

from zerotui.config.held_edits import Edit
from zerotui.config.loosening import Rule
from zerotui.config.settings import Settings, all_settings, sections

LOOSENED = {name: rule for section in sections() for name, rule in section.loosened.items()}
_KEPT = [name for section in sections() for name in section.kept_on_mistake]
_CLOSED = {name: value for section in sections() for name, value in section.closed_on_mistake.items()}


def spelled(value: object) -> str:
    if isinstance(value, pydantic.BaseModel):
        value = value.model_dump(exclude_unset=True)  # `agent = false` differs from saying nothing
    return "unset" if value is None else json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def restrain(
    before: Settings, wanted: Settings, stops: Callable[[Edit], bool]
) -> tuple[Settings, list[Edit]]:
    """Return the wanted settings without the loosenings that ``stops`` picks, and those loosenings."""
    stopped: list[Edit] = []

    def settle(name: str, tighter: Rule, old: object, new: object) -> object:
        kept = tighter(old, new)
        if spelled(kept) == spelled(new) or not stops(edit := Edit(name, spelled(kept), spelled(new))):
            return new
        stopped.append(edit)
        return kept

    changes = {}
    for name, tighter in LOOSENED.items():
        old = getattr(before, name)
        new = getattr(wanted, name)
        known = len(stopped)
        if isinstance(new, dict):
            entries = {key: settle(f"{name}.{key}", tighter, old.get(key), new.get(key)) for key in new | old}
            value: object = {key: entry for key, entry in entries.items() if entry is not None}
        else:
            value = new if old == new else settle(name, tighter, old, new)
        if len(stopped) > known:
            changes[name] = value
    return wanted.model_copy(update=changes), stopped


def despite_mistakes(parsed: Settings, before: Settings | None, wrong_names: Iterable[str]) -> Settings:
    """Return the settings of a file with wrong entries, any of which may have been meant for another."""
    given = parsed.model_fields_set
    earlier = before or all_settings()()

    def is_missing(edit: Edit) -> bool:
        return edit.name.partition(".")[0] not in given or edit.after == spelled(None)

    settings, _ = restrain(earlier, parsed, is_missing)
    meant = {name for word in wrong_names for name in _perhaps_meant(word)} - given
    changes = {name: getattr(earlier, name) for name in _KEPT if name in meant}
    for name in meant & _CLOSED.keys():
        # To turn save_history off deletes what has been saved.
        if earlier.is_default(name) and not (before and name == "save_history"):
            changes[name] = _CLOSED[name]
    return settings.model_copy(update=changes)


def closed() -> Settings:
    """Return the settings for a file that cannot be read, when nothing is known of what it said before."""
    return all_settings().model_validate(_CLOSED)


def _perhaps_meant(word: str) -> list[str]:
    word = word.lower().replace("-", "_")
    near = get_close_matches(word, all_settings().model_fields, n=1, cutoff=0.8)
    return near or get_close_matches(word, [*_CLOSED, *_KEPT], cutoff=0.6)
