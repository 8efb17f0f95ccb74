"""Reading the table of images, and the marks that people put on them."""

import json
from collections.abc import Collection, Iterator
from dataclasses import fields
from typing import Any, Literal

from iadet.errors import NotFoundError
from iadet.records import ImageRecord, State
from iadet.store.database import AMONG, Database

COLUMNS = ", ".join(f"images.{column.name}" for column in fields(ImageRecord))
USABLE = "problem IS NULL AND NOT missing"
# Spelled as in the partial indexes, or SQLite would not use them.
OPEN = f"state IN ('unseen', 'in_progress') AND {USABLE}"
PAGE = 2000


def to_record(row: tuple[Any, ...]) -> ImageRecord:
    record = ImageRecord(*row)
    record.missing, record.changed, record.flagged = bool(record.missing), bool(record.changed), bool(record.flagged)
    return record


class Images:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, image_id: int) -> ImageRecord:
        # Past 64 bits SQLite raises instead of finding nothing.
        found = self._db.rows(f"SELECT {COLUMNS} FROM images WHERE id = ?", image_id) if 0 < image_id < 2**63 else []
        if not found:
            raise NotFoundError(f"there is no image {image_id}")
        return to_record(found[0])

    def at(self, path: str) -> ImageRecord | None:
        found = self._db.rows(f"SELECT {COLUMNS} FROM images WHERE path = ?", path)
        return to_record(found[0]) if found else None

    def all(self) -> Iterator[ImageRecord]:
        """Every image by id, read a page at a time so that saves go on meanwhile."""
        for rows in self._db.pages(f"SELECT {COLUMNS} FROM images WHERE id > ? ORDER BY id LIMIT {PAGE}", 0):
            yield from map(to_record, rows)

    def first_open(self, by: Literal["sort_key", "shuffle_key"], count: int, without: Collection[int]) -> list[int]:
        """Ids of images that are still to be labelled."""
        # Left to itself, SQLite takes the index by state and sorts every open image.
        index = "open_by_name" if by == "sort_key" else "open_shuffled"
        rows = self._db.rows(
            f"""SELECT id FROM images INDEXED BY {index}
                WHERE {OPEN} AND id NOT {AMONG} ORDER BY {by} LIMIT ?""",
            json.dumps(list(without)),
            count,
        )
        return [image_id for (image_id,) in rows]

    def still_open(self, ids: Collection[int]) -> set[int]:
        rows = self._db.rows(
            f"SELECT id FROM images NOT INDEXED WHERE id {AMONG} AND {OPEN}",
            json.dumps(list(ids)),
        )
        return {image_id for (image_id,) in rows}

    def file_changes(self, after: int) -> dict[int, int]:
        """Labelled images whose file moved, changed, went or came back since the mark `after`, by their marks."""
        return dict(self._db.rows("SELECT id, image_id FROM file_changes WHERE id > ? ORDER BY id", after))

    def set_state(self, image_id: int, state: State) -> None:
        self._db.rows("UPDATE images SET state = ? WHERE id = ?", state, image_id)

    def set_flagged(self, image_id: int, flagged: bool) -> None:
        self._db.rows("UPDATE images SET flagged = ? WHERE id = ?", flagged, image_id)

    def set_reviewed(self, image_id: int) -> None:
        """A person confirmed the boxes on the pixels as they now are."""
        self._db.rows("UPDATE images SET changed = 0 WHERE id = ? AND changed", image_id)
