"""The images still to be labelled, as the ranked orders read them."""

import json
from collections.abc import Collection, Iterator

from iadet.store.database import AMONG, Database
from iadet.store.images import OPEN, PAGE, USABLE


class Pool:
    def __init__(self, db: Database) -> None:
        self._db = db

    def files(self, after: int) -> Iterator[list[tuple[int, int, bool]]]:
        """Pages of each usable image's id, a number that changes with its file, and whether it is open."""
        return self._db.pages(
            f"""SELECT id, modified_ns + bytes, {OPEN} FROM images NOT INDEXED
                WHERE id > ? AND {USABLE} ORDER BY id LIMIT {PAGE}""",
            after,
        )

    def untouched(self, ids: Collection[int]) -> dict[int, str]:
        """The paths of those of `ids` that are open and unseen."""
        rows = self._db.rows(
            f"""SELECT id, path FROM images NOT INDEXED
                WHERE id {AMONG} AND state = 'unseen' AND {USABLE}""",
            json.dumps(list(ids)),
        )
        return dict(rows)

    def recently_empty(self, most: int) -> tuple[int, int]:
        """Of the latest `most` images that people finished one by one: how many there are, and how many are empty."""
        done, empty = self._db.rows(
            """SELECT count(*), total(NOT EXISTS (SELECT 1 FROM box_counts WHERE image_id = recent.id)) FROM (
                SELECT images.id FROM revisions CROSS JOIN images ON images.id = image_id AND revision = number
                WHERE revisions.id > (SELECT max(id) FROM revisions) - 100 * ?1
                AND revisions.state = 'done' AND batch IS NULL ORDER BY revisions.id DESC LIMIT ?1) AS recent""",
            most,
        )[0]
        return done, int(empty)
