"""The moments at which people finished images."""

from collections.abc import Iterator
from typing import NamedTuple

from iadet.records import Box, Proposal
from iadet.store.database import Database
from iadet.store.encoding import decode_boxes, decode_proposals

PAGE = 500


class Confirmation(NamedTuple):
    mark: int
    image_id: int
    saved_at: float
    boxes: list[Box]
    shown: list[Proposal]


def confirmations(db: Database, names: dict[int, str], after: int, until: int) -> Iterator[Confirmation]:
    """Revisions between two marks by which a person, not an import, made an unfinished image done."""
    for rows in db.pages(
        f"""SELECT id, image_id, saved_at, boxes, shown FROM revisions
            WHERE id > ? AND id <= ? AND state = 'done' AND batch IS NULL AND NOT EXISTS (
                SELECT 1 FROM revisions AS earlier WHERE earlier.image_id = revisions.image_id
                AND earlier.number = revisions.number - 1 AND earlier.state = 'done') ORDER BY id LIMIT {PAGE}""",
        after,
        until,
    ):
        for mark, image_id, saved_at, boxes, shown in rows:
            yield Confirmation(mark, image_id, saved_at, decode_boxes(boxes, names), decode_proposals(shown, names))
