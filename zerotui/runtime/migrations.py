"""A database is brought up to date by running the steps of SQL that it has not had yet."""

from collections.abc import Sequence

import apsw

from zerotui.errors import ZerotuiError

_READ = "SELECT CAST(body AS INTEGER) FROM documents WHERE name = ?"
_WRITE = "INSERT OR REPLACE INTO documents VALUES (?, ?)"


def migrate(database: apsw.Connection, steps: Sequence[str], feature: str = "") -> None:
    """Run the new steps, each as one transaction. A released step never changes: add one.

    The version is the number of steps that have run. A feature's own is kept among the documents.
    """
    document = f"migrations of {feature}"
    version = (database.execute(_READ, (document,)).get or 0) if feature else database.pragma("user_version")
    if version > len(steps):
        raise ZerotuiError(
            f"{database.filename} was written by a newer zerotui. Upgrade, or use another ZEROTUI_HOME."
        )
    for number, step in enumerate(steps[version:], start=version + 1):
        with database:  # only now, since SQLite waits for no lock in a transaction that has begun by reading
            database.execute(step).fetchall()
            if feature:
                database.execute(_WRITE, (document, str(number)))
            else:
                database.pragma("user_version", number)
