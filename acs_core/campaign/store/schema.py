"""The format of a campaign file, as the steps that build it.

A file of version N has had the first N steps, so making a file and upgrading one are the same code.
Never edit a released step, or the meaning of a stored JSON key. Add a step (an empty one for a new
setting, so that older versions refuse the file), save a file of the new version in
``tests/campaign/saved``, and update ``docs/campaign-file.md``.
"""

import sqlite3
from collections.abc import Callable

APPLICATION_ID = int.from_bytes(b"ACSc")

_FIRST_TABLES = {
    "changes": """
        change INTEGER PRIMARY KEY,
        kind TEXT NOT NULL,
        time TEXT NOT NULL,
        summary TEXT NOT NULL,
        versions TEXT NOT NULL,
        reverses INTEGER REFERENCES changes""",
    "settings": """
        change INTEGER NOT NULL REFERENCES changes,
        name TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (change, name)""",
    "columns": """
        change INTEGER NOT NULL REFERENCES changes,
        place INTEGER NOT NULL,
        name TEXT NOT NULL,
        kind TEXT NOT NULL,
        position INTEGER NOT NULL,
        PRIMARY KEY (change, place)""",
    "rows": """
        change INTEGER NOT NULL REFERENCES changes,
        number INTEGER NOT NULL,
        id TEXT NOT NULL,
        named INTEGER NOT NULL,
        round INTEGER NOT NULL,
        fold INTEGER NOT NULL,
        label TEXT NOT NULL,
        specimen TEXT,
        withdrawn INTEGER NOT NULL,
        notes TEXT NOT NULL,
        readings TEXT NOT NULL,
        PRIMARY KEY (change, number)""",
    "deliveries": """
        change INTEGER PRIMARY KEY REFERENCES changes,
        round INTEGER NOT NULL,
        source TEXT NOT NULL,
        digest TEXT NOT NULL,
        repeats INTEGER NOT NULL,
        scored INTEGER NOT NULL,
        correct INTEGER NOT NULL,
        expected REAL,
        warnings TEXT NOT NULL""",
    "plans": """
        change INTEGER PRIMARY KEY REFERENCES changes,
        round INTEGER NOT NULL,
        request TEXT NOT NULL,
        advice TEXT NOT NULL,
        runs TEXT NOT NULL""",
}


def _first(db: sqlite3.Connection) -> None:
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    for table, columns in _FIRST_TABLES.items():
        _create(db, table, columns)
    db.execute("CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL)")


def _second(db: sqlite3.Connection) -> None:
    """Recordings, and a line of ``deliveries`` for each round of a first table.

    Blocks, goals and the kinds of warnings are new JSON in the tables that there were.
    """
    recordings = """
        change INTEGER NOT NULL REFERENCES changes,
        digest TEXT PRIMARY KEY,
        samples BLOB NOT NULL"""
    _create(db, "recordings", recordings)
    db.execute("CREATE TABLE former AS SELECT * FROM deliveries")
    db.execute("DROP TABLE deliveries")
    columns = _FIRST_TABLES["deliveries"].replace("PRIMARY KEY", "NOT NULL")
    _create(db, "deliveries", f"{columns}, PRIMARY KEY (change, round)")
    db.execute("INSERT INTO deliveries SELECT * FROM former")
    db.execute("DROP TABLE former")


def _create(db: sqlite3.Connection, table: str, columns: str) -> None:
    db.execute(f'CREATE TABLE "{table}" ({columns})')
    for verb in ("update", "delete"):
        db.execute(
            f'CREATE TRIGGER {table}_never_{verb} BEFORE {verb} ON "{table}" '
            "BEGIN SELECT RAISE(ABORT, 'a campaign is only ever added to'); END"
        )


STEPS: list[Callable[[sqlite3.Connection], None]] = [_first, _second]


def version_of(db: sqlite3.Connection) -> int:
    """The number of steps that a file has had."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def upgrade(db: sqlite3.Connection) -> None:
    """Take the steps that a file lacks, within the caller's transaction.

    A step must not use ``executescript``, which would commit that transaction.
    """
    for done in range(version_of(db), len(STEPS)):
        STEPS[done](db)
        db.execute(f"PRAGMA user_version = {done + 1}")
