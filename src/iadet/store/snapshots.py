"""Reading a copy of the store without changing or migrating it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from iadet.store.database import Database
from iadet.store.schema import APPLICATION_ID, MIGRATIONS

CONTENTS = """SELECT (SELECT value FROM settings WHERE name = 'id'), (SELECT user_version FROM pragma_user_version),
    (SELECT count(*) FROM images WHERE state = 'done'), (SELECT coalesce(max(id), 0) FROM revisions),
    (SELECT json_group_array(name) FROM classes WHERE NOT retired)"""


class Contents(NamedTuple):
    """Enough to tell whether two copies hold the same work."""

    project: str
    format: int
    done: int
    revisions: int
    classes: list[str]

    @property
    def is_newer(self) -> bool:
        return self.format > len(MIGRATIONS)


def contents(db: Database) -> Contents:
    return _decoded(*db.rows(CONTENTS)[0])


def contents_of_file(path: Path, *, check: bool = False) -> Contents | None:
    """None if it is gone, damaged or no project. `check` reads every page."""
    if not path.is_file():
        return None
    try:
        with closing(sqlite3.connect(path)) as connection:
            application, version = connection.execute(
                "SELECT * FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if application != APPLICATION_ID:
                return None
            if version > len(MIGRATIONS):  # its tables may be any
                return Contents("", version, 0, 0, [])
            if check and connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                return None
            return _decoded(*connection.execute(CONTENTS).fetchone())
    except (sqlite3.DatabaseError, ValueError):
        return None


def _decoded(project: str | None, format: int, done: int, revisions: int, classes: str) -> Contents:
    return Contents(json.loads(project or '""'), format, done, revisions, json.loads(classes))
