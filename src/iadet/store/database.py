"""The SQLite connection: durability, transactions and migrations."""

import math
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from iadet.errors import StorageError
from iadet.store.schema import APPLICATION_ID, MIGRATIONS

LOCK_WAIT_SECONDS = 60
PROJECT_ID = "SELECT value FROM settings WHERE name = 'id'"
AMONG = "IN (SELECT value FROM json_each(?))"
PAGES_PER_STEP, REST_SECONDS, MOST_RESTARTS = 512, 0.0005, 2
CHECK_THE_DRIVE = "check that its drive is connected and has room, and try again. Earlier saves are safe"
RESTORE = "it is damaged, and `iadet restore` brings back the latest backup"
ADVICE = {
    "BUSY": "another program is using it; try again when that has finished",
    "CANTOPEN": CHECK_THE_DRIVE,
    "CORRUPT": RESTORE,
    "FULL": "make room on the disk, and try again. Earlier saves are safe",
    "IOERR": CHECK_THE_DRIVE,
    "NOTADB": RESTORE,
    "PERM": "check its permissions",
    "READONLY": "check its permissions and those of its folder",
}
"""By the faults that are the file's, not the program's."""


class Database:
    """One connection that threads share. Reads return whole lists, so none keeps the file locked."""

    def __init__(
        self,
        path: Path,
        *,
        read_only: bool = False,
        before_migration: Callable[["Database", int], object] | None = None,
    ) -> None:
        """`before_migration` gets the store and its old format, unless it is new."""
        self.path, self._read_only = path, read_only
        self._lock = threading.RLock()
        self._project: object = None
        self._setup: list[str] = []
        with self._access():
            self._connection = self._connect()
        try:
            self._file: tuple[int, int] | None = self._file_now()
            self._migrate(before_migration)
            self.note_project()
        except BaseException:
            self.close()
            raise

    @property
    def is_durable(self) -> bool:
        return bool(self.value("PRAGMA synchronous"))

    @property
    def in_transaction(self) -> bool:
        """Whether this thread is."""
        with self._lock:
            return self._connection.in_transaction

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

    def json(self, sql: str, *values: object) -> Any:
        """A value that is JSON. Each row hands the interpreter to a busy thread, so one row is quicker than many."""
        return msgspec.json.decode(self.value(sql, *values))

    def pages(self, sql: str, after: int, *values: object) -> Iterator[list[Any]]:
        """A long read, between whose pages saves go on. `sql` has a limit, and takes the first column's last value."""
        while rows := self.rows(sql, after, *values):
            yield rows
            after = rows[-1][0]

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
            self.follow_file()
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    def on_each_connection(self, sql: str) -> None:
        """For what lasts only as long as a connection, which `follow_file` may replace."""
        self.rows(sql)
        self._setup.append(sql)

    def note_project(self) -> None:
        """Remember whose file this is. Image ids mean other images in any other."""
        self._project = self.rows(PROJECT_ID)

    def follow_file(self) -> None:
        """Raise while the file is gone, and open it again once its drive is back."""
        if self._file_now() == self._file:
            return
        with self._access():
            if (file := self._file_now()) == self._file:
                return
            connection = self._connect()
            if not _holds(connection, self._project):
                connection.close()
                raise StorageError(f"{self.path}: is now another project; put the first one back, or start again")
            for sql in self._setup:
                connection.execute(sql)
            self._connection.close()
            self._connection, self._file = connection, file

    def copy_to(self, target: Path) -> None:
        """A consistent copy. Other threads get the store between its steps, and what they write is included.

        A write by another process starts it again. After a few of those it is made in one step, so that it ends.
        """
        left, restarts = math.inf, 0

        def give_way(status: int, remaining: int, _: int) -> None:
            nonlocal left, restarts
            left, restarts = remaining, restarts + (status == sqlite3.SQLITE_OK and remaining >= left)
            if restarts > MOST_RESTARTS:
                raise InterruptedError
            self._lock.release()
            try:
                time.sleep(REST_SECONDS)
            finally:
                self._lock.acquire()

        def copy(**steps: Any) -> None:
            with self._access(target), closing(sqlite3.connect(target)) as connection:
                connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
                self._connection.backup(connection, **steps)

        try:
            copy(pages=PAGES_PER_STEP, progress=give_way)
        except InterruptedError:
            target.write_bytes(b"")  # with no journal, the first pages are still there
            copy()

    @contextmanager
    def _access(self, file: Path | None = None) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            kind = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0]
            if kind not in ADVICE:
                raise
            if kind == "IOERR":  # a drive that was unplugged may come back under the same numbers
                self._file = None
            raise StorageError(f"{file or self.path}: {error}; {ADVICE[kind]}") from error

    def _file_now(self) -> tuple[int, int]:
        try:
            status = self.path.stat()
        except OSError as error:
            raise StorageError(f"{self.path}: is gone ({error.strerror}); put its folder or its drive back") from error
        return status.st_dev, status.st_ino

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            self._check_format(connection)
            # WAL needs shared memory, which network drives lack; a rollback journal is safe on them.
            connection.executescript(
                f"""PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                PRAGMA foreign_keys = ON; PRAGMA cache_size = -65536; PRAGMA query_only = {int(self._read_only)}"""
            )
        except BaseException:
            connection.close()
            raise
        return connection

    def _check_format(self, connection: sqlite3.Connection) -> None:
        tables, application, version = connection.execute(
            "SELECT (SELECT count(*) FROM sqlite_master), * FROM pragma_application_id, pragma_user_version"
        ).fetchall()[0]
        if tables and application != APPLICATION_ID:
            raise StorageError(f"{self.path}: not an IAdet project")
        if version > len(MIGRATIONS):
            raise StorageError(f"{self.path}: written by a newer IAdet (format {version}); upgrade to open it")

    def _migrate(self, before: Callable[["Database", int], object] | None) -> None:
        if (version := self.value("PRAGMA user_version")) == len(MIGRATIONS):
            return
        if version and before:
            before(self, version)
        with self.transaction():
            for migration in MIGRATIONS[self.value("PRAGMA user_version") :]:
                for statement in migration:
                    self.rows(statement)
            self.rows(f"PRAGMA application_id = {APPLICATION_ID}")
            self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _holds(connection: sqlite3.Connection, project: object) -> bool:
    has_tables = connection.execute("PRAGMA user_version").fetchall() != [(0,)]
    return not project or (has_tables and connection.execute(PROJECT_ID).fetchall() == project)
