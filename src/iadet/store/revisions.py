"""What people said of each image, with its history."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from iadet.records import Proposal, Revision
from iadet.store.batches import Batches
from iadet.store.classes import Classes
from iadet.store.database import Database
from iadet.store.encoding import decode_boxes, decode_proposals, encode_boxes, encode_proposals
from iadet.store.model_boxes import ModelBoxes

SELECT = """SELECT revisions.id, image_id, number, revisions.state, boxes, members, shown, rejected,
    author, saved_at, batch, chosen_by FROM revisions JOIN class_sets ON class_sets.id = covers"""
PAGE = 500
EMPTY = "[]"


class Encoded(NamedTuple):
    """Revisions that are ready to be inserted."""

    revisions: Sequence[Revision]
    texts: list[tuple[str, str, str]]
    """Of each: its boxes, the proposals shown, and those rejected."""
    counts: str
    """JSON: by image id and class id, the number of boxes."""


class Revisions:
    def __init__(self, db: Database, classes: Classes) -> None:
        self._db, self._classes = db, classes
        if not db.value("PRAGMA query_only"):
            ModelBoxes(db).follow_files()

    def append(self, revisions: Sequence[Revision]) -> None:
        """Make each of `revisions` its image's newest. Their classes must exist."""
        with self._db.transaction():
            self.insert(self.encode(revisions))

    def encode(self, revisions: Sequence[Revision]) -> Encoded:
        """The part of `append` that needs no lock."""
        ids, texts, counts = self._classes.ids(), [], dict[int, dict[int, int]]()
        for r in revisions:
            shown = encode_proposals(r.shown, ids) if r.shown else EMPTY
            texts.append(
                (encode_boxes(r.boxes, ids), shown, encode_proposals(r.rejected, ids) if r.rejected else EMPTY)
            )
            counts[r.image_id] = tally = dict[int, int]()
            for box in r.boxes:
                class_id = ids[box.label]
                tally[class_id] = tally.get(class_id, 0) + 1
        return Encoded(revisions, texts, msgspec.json.encode(counts).decode())

    def insert(self, encoded: Encoded, *, keep_skipped: bool = False) -> None:
        """With `keep_skipped`, a skipped image stays so unless it is now done."""
        now, mark = time.time(), self.last_change()
        sets = {covers: self._class_set(covers) for covers in {r.covers for r in encoded.revisions}}
        self._db.many(
            """INSERT INTO revisions (image_id, number, state, covers, author, saved_at, batch, chosen_by,
                boxes, shown, rejected) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                (r.image_id, r.number, r.state, sets[r.covers], r.author, now, r.batch, r.chosen_by, *texts)
                for r, texts in zip(encoded.revisions, encoded.texts, strict=True)
            ),
        )
        self._db.rows(
            """UPDATE images SET (revision, state) = (
                SELECT number, iif(?2 AND images.state = 'skipped' AND state != 'done', 'skipped', state)
                FROM revisions WHERE image_id = images.id ORDER BY number DESC LIMIT 1)
                WHERE id IN (SELECT image_id FROM revisions WHERE id > ?1)""",
            mark,
            keep_skipped,
        )
        self._db.rows("DELETE FROM box_counts WHERE image_id IN (SELECT image_id FROM revisions WHERE id > ?)", mark)
        self._db.rows(
            """INSERT INTO box_counts SELECT image.key, class.key, class.value
                FROM json_each(?) AS image, json_each(image.value) AS class""",
            encoded.counts,
        )

    def current(self, image_ids: Sequence[int]) -> list[Revision]:
        """The newest revision of each of these images."""
        return self._each(image_ids, "SELECT revision FROM images WHERE id = value")

    def standing(self, image_ids: Sequence[int]) -> list[Revision]:
        """The newest revision of each that is of no undone batch."""
        return self._each(
            image_ids,
            """SELECT max(number) FROM revisions LEFT JOIN batches ON batches.id = batch
                WHERE image_id = value AND NOT coalesce(undone, 0)""",
        )

    def get(self, image_id: int, number: int) -> Revision:
        """Revision 0 is the empty one that every image starts with."""
        found = self._decode(self._db.rows(f"{SELECT} WHERE image_id = ? AND number = ?", image_id, number))
        return found[0] if found else Revision(image_id, 0, "unseen", [])

    def history(self, image_id: int) -> list[Revision]:
        """Newest first."""
        return self._decode(self._db.rows(f"{SELECT} WHERE image_id = ? ORDER BY number DESC", image_id))

    def last_change(self) -> int:
        """A mark that grows with every revision."""
        return int(self._db.value("SELECT coalesce(max(id), 0) FROM revisions"))

    def served_since(self, moment: float) -> bool:
        """Whether one of the latest revisions is of an image that someone was served, and saved after `moment`."""
        sql = "SELECT 1 FROM revisions WHERE id > ? AND chosen_by IS NOT NULL AND saved_at > ? LIMIT 1"
        return bool(self._db.value(sql, self.last_change() - PAGE, moment))

    def newest(self, after: int = 0, until: int | None = None) -> Iterator[Revision]:
        """Each image's newest revision as of the mark `until` (default: now), if made after the mark `after`.

        It is read a page at a time: saves go on meanwhile, and do not change the result.
        """
        until = self.last_change() if until is None else until
        for rows in self._db.pages(
            f"""{SELECT} WHERE revisions.id > ?1 AND revisions.id <= ?2 AND NOT EXISTS (
                SELECT 1 FROM revisions AS later WHERE later.image_id = revisions.image_id
                AND later.number > revisions.number AND later.id <= ?2) ORDER BY revisions.id LIMIT {PAGE}""",
            after,
            until,
        ):
            yield from self._decode(rows)

    def imported_proposals(self, image_id: int, names: dict[int, str] | None = None) -> list[Proposal] | None:
        """What the latest stored output of a model, imported or the project's own, holds for the image.

        `names` is `present_names()`, from a caller who asks about many images.
        """
        text = self._db.value(
            """SELECT proposals FROM imported_proposals JOIN batches ON batches.id = batch
                WHERE image_id = ? AND NOT undone ORDER BY batch DESC""",
            image_id,
        )
        return None if text is None else decode_proposals(text, names or self.present_names())

    def present_names(self) -> dict[int, str]:
        """By class id. Stored proposals are never rewritten, so those of a merged class take its heir's name."""
        heirs = Batches(self._db).heirs()
        return {class_id: heirs.get(name, name) for class_id, name in self._classes.names().items()}

    def _each(self, image_ids: Sequence[int], number: str) -> list[Revision]:
        """`number` is the query for the revision of the image `value`."""
        rows = self._db.rows(
            f"""{SELECT} WHERE revisions.id IN (SELECT (
                SELECT id FROM revisions WHERE image_id = value AND number = ({number})) FROM json_each(?))""",
            json.dumps(image_ids),
        )
        found = {revision.image_id: revision for revision in self._decode(rows)}
        return [found.get(image_id) or Revision(image_id, 0, "unseen", []) for image_id in image_ids]

    def _class_set(self, covers: frozenset[int]) -> int:
        members = json.dumps(sorted(covers))
        self._db.rows("INSERT OR IGNORE INTO class_sets (members) VALUES (?)", members)
        return int(self._db.value("SELECT id FROM class_sets WHERE members = ?", members))

    def _decode(self, rows: list[Any]) -> list[Revision]:
        names = self._classes.names()
        sets = {members: frozenset(json.loads(members)) for members in {row[5] for row in rows}}
        return [
            Revision(
                image_id,
                number,
                state,
                decode_boxes(boxes, names),
                sets[members],
                decode_proposals(shown, names),
                decode_proposals(rejected, names),
                *rest,
            )
            for _, image_id, number, state, boxes, members, shown, rejected, *rest in rows
        ]
