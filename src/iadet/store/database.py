"""The SQLite connection: durability, transactions and migrations."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from iadet.errors import StorageError
from iadet.store.schema import APPLICATION_ID, MIGRATIONS

LOCK_WAIT_SECONDS = 60
FAULTS_OF_THE_FILE = ("BUSY", "CANTOPEN", "CORRUPT", "FULL", "IOERR", "NOTADB", "PERM", "READONLY")


class Database:
    """One connection that threads share. Reads return whole lists, so none keeps the file locked."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._access():
            self._connection = sqlite3.connect(
                path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self._check_format()
            # WAL needs shared memory, which network drives lack; a rollback journal is safe on them.
            self.rows("PRAGMA journal_mode = TRUNCATE")
            self.rows("PRAGMA synchronous = FULL")
            self.rows("PRAGMA fullfsync = ON")
            self.rows("PRAGMA foreign_keys = ON")
            self.rows("PRAGMA cache_size = -65536")
            self.rows(f"PRAGMA query_only = {int(read_only)}")
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._access():
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        found = self.rows(sql, *values)
        return found[0][0] if found else None

    def many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on the disk when the block ends. An inner one joins the outer."""
        with self._access():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    @contextmanager
    def _access(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.removeprefix("SQLITE_").startswith(FAULTS_OF_THE_FILE):
                raise StorageError(f"{self.path}: {error}") from error
            raise

    def _check_format(self) -> None:
        tables, application, version = self.rows(
            "SELECT (SELECT count(*) FROM sqlite_master), * FROM pragma_application_id, pragma_user_version"
        )[0]
        if tables and application != APPLICATION_ID:
            raise StorageError(f"{self.path}: not an IAdet project")
        if version > len(MIGRATIONS):
            raise StorageError(f"{self.path}: written by a newer IAdet (format {version}); upgrade to open it")

    def _migrate(self) -> None:
        if self.value("PRAGMA user_version") == len(MIGRATIONS):
            return
        with self.transaction():
            for migration in MIGRATIONS[self.value("PRAGMA user_version") :]:
                for statement in migration:
                    self.rows(statement)
            self.rows(f"PRAGMA application_id = {APPLICATION_ID}")
            self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")
