"""The store migrates safely, sets a damaged database aside, and leaves no trace of what it deletes."""

import stat
import threading
from contextlib import closing

import apsw
import pytest
import trio

from zerotui.errors import ZerotuiError
from zerotui.runtime.bus import Bus
from zerotui.runtime.faults import Faults
from zerotui.runtime.store import MIGRATIONS, Store, StoreError


def opened(path, *later_steps):
    return closing(Store(path, Faults(Bus()), [*MIGRATIONS, *later_steps]))


def test_data_survives_a_later_migration(tmp_path):
    path = tmp_path / "db"
    with opened(path) as store:
        trio.run(store.save, "it's", {"text": "한\udcff"})
    with opened(path, "CREATE TABLE later (x)") as store:
        assert trio.run(store.load, "it's") == {"text": "한\udcff"}
        assert trio.run(store.execute, "SELECT * FROM later") == []
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_migration_waits_for_a_brief_lock(tmp_path):
    path = tmp_path / "db"
    with opened(path) as store:
        trio.run(store.save, "it's", "old")
    with closing(apsw.Connection(str(path))) as other, opened(path, "CREATE TABLE later (x)") as store:
        other.execute("BEGIN IMMEDIATE")
        (release := threading.Timer(0.3, other.execute, ["COMMIT"])).start()
        assert trio.run(store.load, "it's") == "old"
        release.join()


def test_a_database_with_a_later_migration_is_refused(tmp_path):
    path = tmp_path / "db"
    with opened(path, "CREATE TABLE later (x)") as store:
        trio.run(store.save, "it's", "new")
    with opened(path) as store, pytest.raises(ZerotuiError, match="newer zerotui"):
        trio.run(store.load, "it's")


def test_a_failed_migration_changes_nothing(tmp_path):
    path = tmp_path / "db"
    with opened(path, "CREATE TABLE half (x); nonsense") as store, pytest.raises(StoreError):
        trio.run(store.load, "anything")
    with opened(path) as store:
        assert trio.run(store.execute, "SELECT name FROM sqlite_schema WHERE name = 'half'") == []


def test_damage_found_in_use_sets_the_file_aside_unchanged(tmp_path):
    path = tmp_path / "db"
    with opened(path) as store:
        trio.run(store.save, "big", "x" * 100_000)
    damaged = path.read_bytes()[:4096] + b"\xff" * (path.stat().st_size - 4096)
    path.write_bytes(damaged)
    with opened(path) as store:
        assert trio.run(store.load, "big") is None
        trio.run(store.save, "new", 1)
        assert trio.run(store.load, "new") == 1
    assert [file.read_bytes() for file in tmp_path.glob("db.corrupt-*[0-9]")] == [damaged]


def test_a_deleted_row_is_left_in_neither_the_file_nor_its_log(tmp_path):
    with opened(tmp_path / "db") as store:
        trio.run(store.execute, "INSERT INTO queue (body) VALUES (?)", "a walrus waits " * 999)
        trio.run(store.execute, "UPDATE queue SET body = 'a walrus is sent'")
        trio.run(store.execute, "DELETE FROM queue WHERE number = 1")
        assert [path.name for path in tmp_path.iterdir() if b"walrus" in path.read_bytes()] == []
