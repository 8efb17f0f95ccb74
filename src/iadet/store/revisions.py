"""What people said of each image, with its history."""

import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from iadet.records import Proposal, Revision
from iadet.store.batches import Batches
from iadet.store.classes import Classes
from iadet.store.database import Database
from iadet.store.encoding import decode_boxes, decode_proposals, encode_boxes, encode_proposals
from iadet.store.model_boxes import ModelBoxes

SELECT = """SELECT revisions.id, image_id, number, revisions.state, boxes, members, shown, rejected,
    author, saved_at, batch, chosen_by FROM revisions JOIN class_sets ON class_sets.id = covers"""
PAGE = 500


class Revisions:
    def __init__(self, db: Database, classes: Classes) -> None:
        self._db, self._classes = db, classes
        if not db.value("PRAGMA query_only"):
            ModelBoxes(db).follow_files()

    def append(self, revisions: Sequence[Revision]) -> None:
        """Make each of `revisions` its image's newest. Their classes must exist."""
        now = time.time()
        with self._db.transaction():
            ids = self._classes.ids()
            sets = {covers: self._class_set(covers) for covers in {r.covers for r in revisions}}
            self._db.many(
                """INSERT INTO revisions (image_id, number, state, covers, author, saved_at, batch, chosen_by,
                    boxes, shown, rejected) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                (
                    (
                        *(r.image_id, r.number, r.state, sets[r.covers], r.author, now, r.batch, r.chosen_by),
                        encode_boxes(r.boxes, ids),
                        encode_proposals(r.shown, ids),
                        encode_proposals(r.rejected, ids),
                    )
                    for r in revisions
                ),
            )
            self._db.many(
                "UPDATE images SET revision = ?, state = ? WHERE id = ?",
                ((r.number, r.state, r.image_id) for r in revisions),
            )
            self._db.many("DELETE FROM box_counts WHERE image_id = ?", ((r.image_id,) for r in revisions))
            self._db.many(
                "INSERT INTO box_counts VALUES (?, ?, ?)",
                (
                    (r.image_id, ids[label], count)
                    for r in revisions
                    for label, count in Counter([box.label for box in r.boxes]).items()
                ),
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

    def newest(self, after: int = 0, until: int | None = None) -> Iterator[Revision]:
        """Each image's newest revision as of the mark `until` (default: now), if made after the mark `after`.

        It is read a page at a time: saves go on meanwhile, and do not change the result.
        """
        until = self.last_change() if until is None else until
        while rows := self._db.rows(
            f"""{SELECT} WHERE revisions.id > ?1 AND revisions.id <= ?2 AND NOT EXISTS (
                SELECT 1 FROM revisions AS later WHERE later.image_id = revisions.image_id
                AND later.number > revisions.number AND later.id <= ?2) ORDER BY revisions.id LIMIT {PAGE}""",
            after,
            until,
        ):
            yield from self._decode(rows)
            after = rows[-1][0]

    def imported_proposals(self, image_id: int) -> list[Proposal] | None:
        """What the latest stored output of a model, imported or the project's own, holds for the image."""
        text = self._db.value(
            """SELECT proposals FROM imported_proposals JOIN batches ON batches.id = batch
                WHERE image_id = ? AND NOT undone ORDER BY batch DESC""",
            image_id,
        )
        return None if text is None else decode_proposals(text, self.present_names())

    def present_names(self) -> dict[int, str]:
        """By class id. Stored proposals are never rewritten, so those of a merged class take its heir's name."""
        heirs = Batches(self._db).heirs()
        return {class_id: heirs.get(name, name) for class_id, name in self._classes.names().items()}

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
