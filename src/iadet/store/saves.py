"""Revisions without their boxes, for those who read very many. Each is read a page at a time, so saves go on."""

from collections.abc import Iterator
from typing import NamedTuple

from iadet.store.database import Database
from iadet.store.images import PAGE, USABLE


class Save(NamedTuple):
    mark: int
    image_id: int
    number: int
    done: bool
    boxes: int
    saved_at: float
    author: str | None
    in_bulk: bool
    chosen_by: str | None
    is_personal: bool
    """Someone looked at the image: it was saved alone, or confirmed on a sheet of empty ones."""


def saves(db: Database, after: int) -> Iterator[Save]:
    """Every revision since the mark `after`, oldest first."""
    for rows in db.pages(
        f"""SELECT revisions.id, image_id, number, state = 'done', json_array_length(boxes), saved_at, author,
            batch IS NOT NULL, chosen_by, (batch IS NULL AND state != 'unseen') OR (kind = 'empty' AND state = 'done')
            FROM revisions LEFT JOIN batches ON batches.id = batch
            WHERE revisions.id > ? ORDER BY revisions.id LIMIT {PAGE}""",
        after,
    ):
        yield from map(Save._make, rows)


def done_revisions(db: Database) -> Iterator[tuple[int, int]]:
    """The id and the revision of each done image whose file is as it was labelled."""
    for rows in db.pages(
        f"""SELECT id, revision FROM images NOT INDEXED
            WHERE id > ? AND state = 'done' AND {USABLE} AND NOT changed ORDER BY id LIMIT {PAGE}""",
        0,
    ):
        yield from rows


def done_with_boxes(db: Database) -> int:
    return int(
        db.value(
            f"""SELECT count(*) FROM images WHERE state = 'done' AND {USABLE} AND NOT changed
                AND id IN (SELECT image_id FROM box_counts)"""
        )
    )
