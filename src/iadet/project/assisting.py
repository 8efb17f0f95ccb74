"""Help inside one image. It is answered from what the worker has stored, so nobody waits for a model."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from iadet.boxes import Floats, best_overlap, clamp, stack, suppress
from iadet.errors import InputError
from iadet.project.annotating import Annotating
from iadet.project.checking import checked
from iadet.project.finding import find_rest
from iadet.records import Box, Corners, ImageRecord, Proposal
from iadet.store.classes import clean_name
from iadet.worker.examples import picture_of

if TYPE_CHECKING:
    from iadet.learners.likeness import Likeness

MOST_SUGGESTIONS = 5
REGION_SCORES = (0.004, 0.003, 0.002)
"""A region that looks like the point comes after any box that the model has some faith in."""
OTHER_CLASS_SHARE = 0.3


class Assisting(Annotating):
    def suggest(self, image: int | str, label: str, point: tuple[float, float]) -> list[Proposal]:
        """Boxes for the object at `point`, best first. Empty until the model has looked at the image."""
        record, label, (x, y) = self._record(image), clean_name(label), point
        if not (math.isfinite(x + y) and 0 <= x <= record.width and 0 <= y <= record.height):
            raise InputError(f"{record.path}: the point {[x, y]} is outside its {record.width} x {record.height}")
        boxes, scores, same_class, proposed = self._predicted(record, label)
        # A click says that something was missed, so a box that is on screen already is the last guess.
        cleared = self.store.revisions.get(record.id, record.revision).rejected
        proposed &= best_overlap(boxes, stack(proposal.box for proposal in cleared)) < 0.9
        scores = scores * np.where(same_class, 1, OTHER_CLASS_SHARE) * np.where(proposed, 0.002, 1)
        if likeness := self._likeness(record):
            boxes, scores = np.concatenate([boxes, likeness.regions(x, y)]), np.concatenate([scores, REGION_SCORES])
        # People click near the middle of what they mean.
        offset = (np.abs(boxes[:, :2] + boxes[:, 2:] - (2 * x, 2 * y)) / (boxes[:, 2:] - boxes[:, :2] + 1e-6)).max(1)
        scores = scores * np.exp(-10 * (offset - 0.5).clip(min=0))
        return _ranked(record, label, boxes[offset <= 1], scores[offset <= 1], 0.6)[:MOST_SUGGESTIONS]

    def similar(
        self, image: int | str, label: str, examples: Sequence[Corners], rejected: Sequence[Corners] = ()
    ) -> list[Proposal]:
        """The other objects that look like `examples` and unlike `rejected`, best first."""
        record, label = self._record(image), clean_name(label)
        if not examples:
            raise InputError("give at least one box as an example")
        wanted, unwanted = (
            stack(box.box for box in checked([Box(label, corners) for corners in given], record))
            for given in (examples, rejected)
        )
        boxes, scores, same_class, _ = self._predicted(record, label)
        rest = find_rest(self._likeness(record), boxes[same_class], scores[same_class], wanted, unwanted)
        return _ranked(record, label, *rest, 0.4)

    def _predicted(self, record: ImageRecord, label: str) -> tuple[Floats, Floats, np.ndarray, np.ndarray]:
        """The model's boxes, their scores, whether each is of the class `label`, and whether it is proposed."""
        found = self.mailbox.prediction(picture_of(record, self.layout.images)) or []
        class_id = self.store.classes.ids().get(label)
        return (
            stack(one.box for one in found),
            np.array([one.score for one in found], np.float32),
            np.array([one.class_id == class_id for one in found], bool),
            np.array([one.proposed for one in found], bool),
        )

    def _likeness(self, record: ImageRecord) -> "Likeness | None":
        from iadet.learners.likeness import Likeness  # SciPy would slow the server's start

        appearance = self.mailbox.appearance(picture_of(record, self.layout.images))
        if appearance is None:
            self.queue.note_browsed(record.id)
            return None
        return Likeness(appearance, record.width, record.height)


def _ranked(record: ImageRecord, label: str, boxes: Floats, scores: Floats, same_object: float) -> list[Proposal]:
    ranked = [
        (clamp(tuple(boxes[index].astype(float).round(2).tolist()), record.width, record.height), float(scores[index]))
        for index in suppress(boxes, scores, same_object)
    ]
    return [Proposal(label, box, round(score, 4)) for box, score in ranked if box]
