"""What the project's own model made of the open images. Each run is a batch of proposals; an image is in one run."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from iadet.records import Proposal
from iadet.store.batches import Batches
from iadet.store.database import Database
from iadet.store.encoding import decode_proposals
from iadet.store.exchange import Exchange
from iadet.store.images import OPEN, PAGE

KIND = "model"
OURS = f"batch IN (SELECT id FROM batches WHERE kind = '{KIND}')"


class ModelBoxes:
    def __init__(self, db: Database) -> None:
        self._db, self._batches = db, Batches(db)

    def follow_files(self) -> None:
        """From now on, drop an image's boxes when this connection finds that its file holds another picture."""
        self._db.on_each_connection(
            f"""CREATE TEMP TRIGGER drop_model_boxes AFTER UPDATE OF bytes, width, height ON images
                WHEN new.bytes != old.bytes
                    OR (old.width AND new.width AND (new.width, new.height) != (old.width, old.height))
                BEGIN DELETE FROM imported_proposals WHERE image_id = new.id AND {OURS}; END"""
        )

    def runs(self) -> list[int]:
        """The batches that stand, newest first."""
        return [batch.id for batch in self._batches.all(KIND) if not batch.undone]

    def begin_run(self, state: str) -> int:
        """The batch for a model and labels in this `state`: the last one, if nothing has happened since."""
        with self._db.transaction():
            standing = [batch for batch in self._batches.all() if not batch.undone]
            if standing and standing[0].kind == KIND and self._batches.details(standing[0].id) == state:
                return standing[0].id
            return self._batches.add(KIND, "", state)

    def owed(self, batch: int) -> list[int]:
        """Open images that the run has not labelled: those of no run first, then those of the oldest."""
        rows = self._db.rows(
            f"""SELECT id, (SELECT coalesce(max(batch), 0) FROM imported_proposals WHERE image_id = images.id
                AND {OURS}) FROM images WHERE {OPEN}"""
        )
        return [image_id for run, image_id in sorted((run, image_id) for image_id, run in rows if run != batch)]

    def put(self, batch: int, found: Mapping[int, Sequence[Proposal]], ids: Mapping[str, int]) -> None:
        with self._db.transaction():
            self._db.many(f"DELETE FROM imported_proposals WHERE image_id = ? AND {OURS}", ((key,) for key in found))
            ranked = {key: sorted(boxes, key=lambda box: -box.score) for key, boxes in found.items()}
            Exchange(self._db).add_proposals(batch, ranked, ids)

    def remove(self) -> int:
        """Undo every run. Returns how many open images had been labelled."""
        with self._db.transaction():
            images = sum(1 for _ in self._shown("NULL"))
            self._db.rows(f"DELETE FROM imported_proposals WHERE {OURS}")
            self._db.rows("UPDATE batches SET undone = 1 WHERE kind = ?", KIND)
        return images

    def lowest_scores(self) -> Iterator[tuple[int, float | None]]:
        """By image id; None where the model found nothing."""
        return self._shown("json_extract(proposals, '$[#-1][2]')")

    def all(self, names: Mapping[int, str]) -> Iterator[tuple[int, list[Proposal]]]:
        return ((image_id, decode_proposals(text, names)) for image_id, text in self._shown("proposals"))

    def _shown(self, column: str) -> Iterator[tuple[int, Any]]:
        """Of the open images on which the editor shows them: a later import's proposals hide them."""
        for rows in self._db.pages(
            f"""SELECT image_id, {column} FROM imported_proposals AS ours CROSS JOIN images ON images.id = image_id
                WHERE image_id > ? AND +{OURS} AND {OPEN} AND NOT EXISTS (
                    SELECT 1 FROM imported_proposals AS later JOIN batches ON batches.id = later.batch
                    WHERE later.image_id = ours.image_id AND later.batch > ours.batch AND NOT undone)
                ORDER BY image_id LIMIT {PAGE}""",
            0,
        ):
            yield from rows
