import stat
from contextlib import closing

import pytest
import trio

from zerotui.core.errors import ZerotuiError
from zerotui.core.store import MIGRATIONS, Store


def test_data_survives_a_later_migration(tmp_path):
    path = tmp_path / "db"
    with closing(Store(path)) as store:
        trio.run(store.save, "it's", {"text": "한\udcff"})
    with closing(Store(path, [*MIGRATIONS, "CREATE TABLE later (x)"])) as store:
        assert trio.run(store.load, "it's") == {"text": "한\udcff"}
        assert trio.run(store.execute, "SELECT * FROM later") == []
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with pytest.raises(ZerotuiError, match="newer zerotui"):
        Store(path)


def test_a_failed_migration_changes_nothing(tmp_path):
    path = tmp_path / "db"
    with pytest.raises(ZerotuiError, match="Cannot open"):
        Store(path, [*MIGRATIONS, "CREATE TABLE half (x); nonsense"])
    with closing(Store(path)) as store:
        assert trio.run(store.execute, "SELECT name FROM sqlite_schema WHERE name = 'half'") == []
