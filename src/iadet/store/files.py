"""What the store knows of the image files themselves."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Sequence

from iadet.images.decode import Header
from iadet.images.scan import Found, sort_key
from iadet.records import ImageRecord
from iadet.store.database import AMONG, Database
from iadet.store.images import COLUMNS, to_record

__all__ = ["Files", "Stamp", "shuffle_key", "sort_key"]

Stamp = tuple[int, int, int, int]
"""An image's id, bytes, modified_ns and whether it is missing."""

PAGE = 1000
HOLDS_WORK = "(revision > 0 OR EXISTS (SELECT 1 FROM imported_proposals WHERE image_id = images.id))"
# Spelled as in the partial index, or SQLite would not use it.
UNUSABLE = "(problem IS NOT NULL OR missing)"


def shuffle_key(path: str, seed: int) -> int:
    """A place in the random order that does not depend on which other images there are."""
    return int.from_bytes(hashlib.blake2b(f"{seed}/{path}".encode(), digest_size=7).digest(), "big")


class Files:
    """Long reads go a page at a time, and a write that was overtaken by another does nothing."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def stamps(self) -> Iterator[dict[str, Stamp]]:
        """Pages of all images, by path."""
        sql = f"SELECT id, bytes, modified_ns, missing, path FROM images WHERE id > ? ORDER BY id LIMIT {PAGE}"
        return ({row[4]: row[:4] for row in rows} for rows in self._db.pages(sql, 0))

    def records(self, ids: Sequence[int], where: str = "1") -> Iterator[ImageRecord]:
        for start in range(0, len(ids), PAGE):
            page = json.dumps(list(ids[start : start + PAGE]))
            yield from map(to_record, self._db.rows(f"SELECT {COLUMNS} FROM images WHERE id {AMONG} AND {where}", page))

    def holding_work(self, ids: Sequence[int]) -> set[int]:
        return {record.id for record in self.records(ids, HOLDS_WORK)}

    def unmeasured(self, ids: Sequence[int]) -> list[tuple[int, str, int]]:
        """Id, path and modified_ns of those of `ids` whose header is still to be read."""
        return self._db.rows(
            f"SELECT id, path, modified_ns FROM images WHERE id {AMONG} AND width = 0 AND NOT {UNUSABLE}",
            json.dumps(list(ids)),
        )

    def revised(self, after: int, until: int) -> Iterator[int]:
        """The image of each revision between two marks."""
        for start in range(after, until, PAGE):
            sql = "SELECT json_group_array(image_id) FROM revisions WHERE id > ? AND id <= ?"
            yield from self._db.json(sql, start, min(start + PAGE, until))

    def changed(self) -> list[int]:
        return [image_id for (image_id,) in self._db.rows("SELECT id FROM images WHERE changed")]

    def with_problem(self, starting: str) -> list[int]:
        sql = f"SELECT id FROM images WHERE {UNUSABLE} AND NOT missing AND instr(problem, ?) = 1"
        return [image_id for (image_id,) in self._db.rows(sql, starting)]

    def problems(self) -> dict[str, str]:
        """The cause by path, for each file that is there but cannot be used."""
        return dict(self._db.rows(f"SELECT path, problem FROM images WHERE {UNUSABLE} AND NOT missing"))

    def counts(self) -> tuple[int, int]:
        """How many images there are, and how many of them are missing."""
        missing = self._db.value(f"SELECT count(*) FROM images WHERE {UNUSABLE} AND missing")
        return self._db.value("SELECT count(*) FROM images"), missing

    def last_id(self) -> int:
        return int(self._db.value("SELECT coalesce(max(id), 0) FROM images"))

    def add(self, found: Iterable[Found], seed: int) -> None:
        self._db.many(
            "INSERT OR IGNORE INTO images (path, bytes, modified_ns, sort_key, shuffle_key) VALUES (?, ?, ?, ?, ?)",
            [(*file, sort_key(file.path), shuffle_key(file.path, seed)) for file in found],
        )

    def set_headers(self, headers: Iterable[tuple[int, int, Header]]) -> None:
        """Each is an id, the modified_ns that the image had, and its header."""
        self._db.many(
            "UPDATE images SET width = ?, height = ?, captured_at = ?, note = ? WHERE id = ? AND modified_ns = ?",
            [(h.width, h.height, h.captured_at, h.note, image_id, stamp) for image_id, stamp, h in headers],
        )

    def set_digests(self, records: Iterable[ImageRecord]) -> None:
        self._db.many(
            "UPDATE images SET digest = ? WHERE id = ? AND bytes = ? AND modified_ns = ? AND NOT changed",
            [(r.digest, r.id, r.bytes, r.modified_ns) for r in records],
        )

    def update(self, records: Sequence[ImageRecord]) -> None:
        """Store all that comes from the files, unless the image was saved or moved since it was read."""
        self._db.many(
            """UPDATE images SET bytes = ?, modified_ns = ?, width = ?, height = ?, captured_at = ?, note = ?,
                    problem = ?, digest = ?, missing = ?, changed = ? WHERE id = ? AND path = ? AND revision = ?""",
            (
                (
                    *(r.bytes, r.modified_ns, r.width, r.height, r.captured_at, r.note),
                    *(r.problem, r.digest, r.missing, r.changed, r.id, r.path, r.revision),
                )
                for r in records
            ),
        )

    def set_folder_missing(self, prefix: str) -> None:
        self._db.rows("UPDATE images SET missing = 1 WHERE NOT missing AND instr(path, ?) = 1", prefix)

    def move(self, moves: Sequence[tuple[ImageRecord, str]]) -> bool:
        """Give each image its new path, in place of any image there that holds no work. All or none."""
        ids, targets = {record.id for record, _ in moves}, json.dumps([path for _, path in moves])
        at_targets = f"path {AMONG}"
        with self._db.transaction():
            in_the_way = self._db.rows(f"SELECT id FROM images WHERE {at_targets} AND {HOLDS_WORK}", targets)
            paths = dict(self._db.rows(f"SELECT id, path FROM images WHERE id {AMONG}", json.dumps(list(ids))))
            if any(row[0] not in ids for row in in_the_way) or any(paths.get(r.id) != r.path for r, _ in moves):
                return False
            # No relative path starts with a slash, so two images can swap names.
            self._db.rows(f"UPDATE images SET path = '/' || id WHERE id {AMONG}", json.dumps(list(ids)))
            self._db.rows(f"DELETE FROM images WHERE {at_targets}", targets)
            self._db.many(
                "UPDATE images SET path = ?, sort_key = ? WHERE id = ?",
                ((path, sort_key(path), record.id) for record, path in moves),
            )
            return True

    def forget(self, ids: Collection[int]) -> None:
        """Drop those of `ids` that are missing and of which nobody said anything."""
        self._db.rows(
            f"""DELETE FROM images WHERE id {AMONG} AND missing AND state = 'unseen' AND NOT flagged AND split IS NULL
                AND NOT {HOLDS_WORK}""",
            json.dumps(list(ids)),
        )
