"""Named values that a project keeps."""

import json
from typing import Any

from iadet.store.database import Database


class Settings:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, name: str, default: Any = None) -> Any:
        stored = self._db.value("SELECT value FROM settings WHERE name = ?", name)
        return default if stored is None else json.loads(stored)

    def set(self, name: str, value: object) -> None:
        if self.get(name) != value:
            self._db.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))
