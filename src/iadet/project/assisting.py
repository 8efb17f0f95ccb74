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
RECENT_SAVES, RECENT_BOXES = 20, 200
OTHER_CLASS_SHARE, PROPOSED_SHARE = 0.3, 0.001
"""What is left of a box's chance when it is of another class than the click's, and when it is on screen already."""


class Assisting(Annotating):
    def suggest(self, image: int | str, label: str, point: tuple[float, float]) -> list[Proposal]:
        """Boxes for the object at `point`, best first. Empty while there is nothing to go by."""
        from iadet.learners import clicking  # SciPy would slow the server's start

        record, label, (x, y) = self._record(image), clean_name(label), point
        if not (math.isfinite(x + y) and 0 <= x <= record.width and 0 <= y <= record.height):
            raise InputError(f"{record.path}: the point {[x, y]} is outside its {record.width} x {record.height}")
        boxes, scores, same_class, proposed = self._predicted(record, label)
        cleared = self.store.revisions.get(record.id, record.revision).rejected
        proposed &= best_overlap(boxes, stack(proposal.box for proposal in cleared)) < 0.9
        scores = scores * np.where(same_class, 1, OTHER_CLASS_SHARE) * np.where(proposed, PROPOSED_SHARE, 1)
        size = np.array([record.width, record.height] * 2, np.float32)
        place = np.array(point, np.float32) / size[:2]
        beliefs = [clicking.guessed(place, boxes / size, scores), clicking.usual(place, self._recent_sides(label))]
        if likeness := self._likeness(record):
            beliefs.append(clicking.alike(likeness.regions(x, y) / size))
        if (outlines := self.mailbox.outlines(picture_of(record, self.layout.images))) is not None:
            beliefs.append(clicking.outlined(place, outlines))
        found, gains = clicking.boxes_at(place, beliefs, boxes[proposed] / size, MOST_SUGGESTIONS)
        return _ranked(record, label, found * size, gains, 0.85)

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

    def _recent_sides(self, label: str) -> Floats:
        """(N, 2): the sides of the latest boxes of a class, as shares of their images'."""
        sides: list[tuple[float, float]] = []
        for revision in self.store.revisions.newest(self.store.revisions.last_change() - RECENT_SAVES):
            image = self.store.images.get(revision.image_id)
            corners = (box.box for box in revision.boxes if box.label == label and image.width)
            sides += [((x2 - x1) / image.width, (y2 - y1) / image.height) for x1, y1, x2, y2 in corners]
        return np.array(sides[-RECENT_BOXES:], np.float32).reshape(-1, 2)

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
