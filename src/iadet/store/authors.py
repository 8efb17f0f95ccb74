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


def saves(db: Database, after: int) -> Iterator[Save]:
    """Revisions after a mark that a person made in one image, not by an import or a bulk edit."""
    while rows := db.rows(
        f"""SELECT id, author, image_id, saved_at, state = 'done', json_array_length(boxes) FROM revisions
            WHERE id > ? AND batch IS NULL ORDER BY id LIMIT {PAGE}""",
        after,
    ):
        yield from map(Save._make, rows)
        after = rows[-1][0]
