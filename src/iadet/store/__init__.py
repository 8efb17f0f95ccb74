"""All SQL. One SQLite file is the truth about a project."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from iadet.errors import StorageError
from iadet.store.bulk import Bulk
from iadet.store.classes import Classes
from iadet.store.database import Database
from iadet.store.images import Images
from iadet.store.revisions import Revisions
from iadet.store.settings import Settings


class Store:
    """The tables that every part reads. Queries that serve one feature take `db` in a file of their own."""

    def __init__(
        self, path: Path, *, read_only: bool = False, before_migration: Callable[[Database, int], object] | None = None
    ) -> None:
        self.db = Database(path, read_only=read_only, before_migration=before_migration)
        self.settings = Settings(self.db)
        self.classes = Classes(self.db)
        self.images = Images(self.db)
        self.revisions = Revisions(self.db, self.classes)
        self.bulk = Bulk(self)
        if not read_only:
            with suppress(StorageError):  # a full or read-only disk: the project can still be looked at
                self.bulk.recover()
