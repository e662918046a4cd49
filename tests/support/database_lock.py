"""A test can hold a lock on a home's database, as another program might."""

import sqlite3
from contextlib import closing, contextmanager


@contextmanager
def locked(home, *, against_readers=False, name="zerotui.db"):
    with closing(sqlite3.connect(home.state / name, isolation_level=None)) as database:
        database.execute(f"PRAGMA locking_mode = {'exclusive' if against_readers else 'normal'}")
        database.execute("BEGIN EXCLUSIVE")
        yield
