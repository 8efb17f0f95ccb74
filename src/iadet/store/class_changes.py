"""Changing a class. It keeps its row and its ids for ever, because earlier revisions name it."""

from dataclasses import dataclass

from iadet.store.database import Database


@dataclass(slots=True)
class ClassEntry:
    """A class in use, or one that was deleted or merged."""

    id: int
    name: str
    colour: str | None
    retired: bool
    merged_into: int | None


class ClassChanges:
    def __init__(self, db: Database) -> None:
        self._db = db

    def entries(self) -> list[ClassEntry]:
        rows = self._db.rows("SELECT id, name, colour, retired, merged_into FROM classes ORDER BY id")
        return [
            ClassEntry(class_id, name, colour, bool(retired), heir) for class_id, name, colour, retired, heir in rows
        ]

    def rename(self, class_id: int, name: str) -> None:
        self._db.rows("UPDATE classes SET name = ? WHERE id = ?", name, class_id)

    def recolour(self, class_id: int, colour: str) -> None:
        self._db.rows("UPDATE classes SET colour = ? WHERE id = ?", colour, class_id)

    def retire(self, class_id: int, merged_into: int | None) -> None:
        self._db.rows("UPDATE classes SET retired = 1, merged_into = ? WHERE id = ?", merged_into, class_id)

    def revive(self, class_id: int) -> None:
        self._db.rows("UPDATE classes SET retired = 0, merged_into = NULL WHERE id = ?", class_id)
