"""Every stored field has a writer and a reader."""

import json
from dataclasses import MISSING, fields

import apsw
import pytest

from tests.support import memory
from zerotui.features.memory.storage.rows import MemoryDbRow

pytestmark = pytest.mark.long


def all_that_is_shown(raw, loops):
    """What the verbs give. The graph's worker is left out, since it would notice no change from outside."""
    asks = [("memory ls", {"everything": True}), ("memory turns", {}), ("memory review list", {})]
    asks += [
        ("memory search", {"words": ["database changelog deploying cluster"]}),
        ("memory search", {"words": ["blue cluster " + " ".join(f"w{n}x" for n in range(20))]}),
    ]
    asks += [("memory show", {"memory": f"k{n}"}) for n in range(1, 4)]
    asks += [("pdsa status", {"everything": True}), ("memory-graph", {})]
    shown = [raw.call(verb, **arguments) for verb, arguments in asks]
    shown += [
        raw.call("memory postflight", payload=json.dumps({"task_id": "t", "loop_id": x})) for x in loops
    ]
    return [*shown, raw.call("knowledge update"), raw.call("memory review approve", review="k2")]


@pytest.mark.usefixtures("unhurried")
def test_the_product_writes_each_field_and_shows_something_else_if_it_changes(home, repo):
    home.expects_tracebacks = True  # nonsense goes into the database
    memory.fill(home)
    home.run("memory", "review", "approve", "k2")
    home.run("memory", "credit", "k2", "It is still gone", "--wrong")
    loops = [turn["loop_id"] for turn in home.json("memory", "turns")]
    live, saved = apsw.Connection(str(home.state / "memory.db")), apsw.Connection(":memory:")
    live.set_busy_timeout(10_000)

    def copy(source, target):
        with target.backup("main", source, "main") as backup:
            backup.step()

    copy(live, saved)
    tables = [
        name
        for (name,) in saved.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        )
    ]
    columns = [
        (table, each[1], each[2]) for table in tables for each in saved.execute(f"PRAGMA table_info({table})")
    ]
    defaults = {
        (kind.table, each.name): each.default
        for kind in MemoryDbRow.__subclasses__()
        for each in fields(kind)
    }
    unwritten = [
        (table, name)
        for table, name, _ in columns
        if all(
            value in (defaults.get((table, name), MISSING), None, "")
            for (value,) in saved.execute(f"SELECT {name} FROM {table}")
        )
    ]
    assert unwritten == []

    with home.connect() as raw:
        usual, unread = all_that_is_shown(raw, loops), []
        copy(saved, live)
        assert all_that_is_shown(raw, loops) == usual
        for table, name, kind in columns:
            copy(saved, live)
            live.execute(
                f"UPDATE {table} SET {name} = " + (f"{name} || 'z'" if kind == "TEXT" else f"{name} + 1000")
            )
            if (table, name) != ("postings", "size") and all_that_is_shown(raw, loops) == usual:
                unread.append((table, name))
    live.close()
    assert unread == []
