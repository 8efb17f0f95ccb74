"""Who saved what."""

from collections.abc import Iterator
from typing import NamedTuple

from iadet.store.database import Database

PAGE = 2000


class Save(NamedTuple):
    mark: int
    author: str | None
    image_id: int
    saved_at: float
    done: bool
    boxes: int
    is_personal: bool
    """Someone looked at the image: it was saved alone, or confirmed on a sheet of empty ones."""


def saves(db: Database, after: int) -> Iterator[Save]:
    """The revisions after a mark."""
    while rows := db.rows(
        f"""SELECT revisions.id, author, image_id, saved_at, state = 'done', json_array_length(boxes),
            (batch IS NULL AND state != 'unseen') OR (kind = 'empty' AND state = 'done')
            FROM revisions LEFT JOIN batches ON batches.id = batch
            WHERE revisions.id > ? ORDER BY revisions.id LIMIT {PAGE}""",
        after,
    ):
        yield from map(Save._make, rows)
        after = rows[-1][0]
