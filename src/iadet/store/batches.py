"""Imports and bulk edits: revisions that were written together, and are undone together."""

import json
import time
from dataclasses import dataclass
from typing import Any

import msgspec

from iadet.errors import NotFoundError
from iadet.store.database import Database
from iadet.store.images import PAGE

SELECT = "SELECT id, kind, source, made_at, undone FROM batches"
LABELS, PROPOSALS = IMPORTS = "import", "proposals"
CLASS_EDITS = ("merge", "delete")
BOX_EDITS = ("relabel", "remove")
"""Kinds of batch."""


@dataclass(frozen=True)
class Batch:
    id: int
    kind: str
    source: str
    made_at: float
    undone: bool


class Batches:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, kind: str, source: str, details: object = None) -> int:
        """Start a batch, in the transaction that writes its first revisions. `details` is kept as JSON."""
        return int(
            self._db.value(
                "INSERT INTO batches (kind, source, made_at, details) VALUES (?, ?, ?, ?) RETURNING id",
                *(kind, source, time.time(), json.dumps(msgspec.to_builtins(details))),
            )
        )

    def all(self, *kinds: str) -> list[Batch]:
        """Newest first; of every kind if none is named."""
        found = map(_to_batch, self._db.rows(f"{SELECT} ORDER BY id DESC"))
        return [batch for batch in found if not kinds or batch.kind in kinds]

    def get(self, batch_id: int) -> Batch:
        found = self._db.rows(f"{SELECT} WHERE id = ?", batch_id) if 0 < batch_id < 2**63 else []
        if not found:
            raise NotFoundError(f"there is no import or bulk edit {batch_id}")
        return _to_batch(found[0])

    def details(self, batch_id: int) -> Any:
        return json.loads(self._db.value("SELECT details FROM batches WHERE id = ?", batch_id))

    def remove(self, batch_id: int) -> None:
        """One that turned out to hold nothing."""
        self._db.rows("DELETE FROM batches WHERE id = ?", batch_id)

    def set_undone(self, batch_id: int) -> None:
        self._db.rows("UPDATE batches SET undone = 1 WHERE id = ?", batch_id)

    def images(self, batch_id: int) -> list[int]:
        """Those that the batch wrote."""
        found, last = set[int](), self._db.value("SELECT coalesce(max(id), 0) FROM revisions")
        for start in range(0, last, PAGE):
            sql = "SELECT json_group_array(image_id) FROM revisions WHERE id > ? AND id <= ? AND batch = ?"
            found.update(self._db.json(sql, start, start + PAGE, batch_id))
        return sorted(found)

    def heirs(self) -> dict[str, str]:
        """The class in use for each name that an earlier revision may hold. Deleted classes have none."""
        rows = self._db.rows(
            """WITH RECURSIVE heirs (id, name, heir, depth) AS (
                SELECT id, name, name, 0 FROM classes WHERE NOT retired UNION
                SELECT classes.id, classes.name, heir, depth + 1 FROM classes JOIN heirs ON merged_into = heirs.id
                WHERE retired)
            SELECT name, heir FROM heirs ORDER BY depth DESC"""
        )
        return dict(rows)


def _to_batch(row: tuple[int, str, str, float, int]) -> Batch:
    return Batch(*row[:4], bool(row[4]))
