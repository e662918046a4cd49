"""This module guards the keys of a user's profile that say what runs, and what counts as an agent.

They change as safety settings do: not by a mistake, and while agents run only with a person's yes.
"""

from collections.abc import Callable, Mapping
from typing import Any

from zerotui.config.held_edits import Edit
from zerotui.config.loosening_guard import spelled

ProfileTable = dict[str, Any]  # a profile's file as it was written, which has not been checked yet

_KEYS = ("extends", "command", "required_flags", "env", "install", "processes", "apps", "resume", "config")


def tables_in_force(
    tables: Mapping[str, ProfileTable | None],
    in_force: Mapping[str, ProfileTable],
    stops: Callable[[Edit], bool],
) -> tuple[dict[str, ProfileTable], list[Edit]]:
    """Return what applies of each profile's file, and the edits that wait. A wrong file is given as None."""
    settled, stopped = {}, []
    for name in {**tables, **in_force}:
        old, table = in_force.get(name, {}), tables.get(name, {})
        table = dict(old if table is None else table)
        for key in _KEYS:
            edit = Edit(f"profile {name}: {key}", spelled(old.get(key)), spelled(table.get(key)))
            if edit.before != edit.after and stops(edit):
                stopped.append(edit)
                table.pop(key, None)
                if key in old:
                    table[key] = old[key]
        if table or tables.get(name) is not None:
            settled[name] = table
    return settled, stopped


def launch_keys_of(tables: Mapping[str, ProfileTable]) -> dict[str, ProfileTable]:
    found = {name: {key: table[key] for key in _KEYS if key in table} for name, table in tables.items()}
    return {name: keys for name, keys in found.items() if keys}
