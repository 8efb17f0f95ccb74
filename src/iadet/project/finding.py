"""Find the rest: what the model predicted for an image, joined with what looks like the user's boxes in it."""

from typing import TYPE_CHECKING

import numpy as np

from iadet.boxes import Floats, best_overlap, iou

if TYPE_CHECKING:
    from iadet.learners.likeness import Likeness

SAME_OBJECT_IOU = 0.3
TRUSTED_OUTLINE = 0.1
"""From this score on, the model's box is the better outline of an object that both find."""


def find_rest(
    likeness: "Likeness | None", boxes: Floats, scores: Floats, wanted: Floats, unwanted: Floats
) -> tuple[Floats, Floats]:
    """Boxes apart from `wanted` and `unwanted`, and their scores. `boxes` and `scores` are the model's."""
    if likeness:
        alike, chances = likeness.look_alikes(wanted, unwanted)
        trusted = np.flatnonzero(scores > TRUSTED_OUTLINE)
        if len(trusted):
            overlap = iou(alike, boxes[trusted])
            same = overlap.max(1) >= SAME_OBJECT_IOU
            # A model in doubt must not hide what plainly looks like the examples.
            scores = scores.copy()
            np.maximum.at(scores, trusted[overlap.argmax(1)[same]], chances[same])
            alike, chances = alike[~same], chances[~same]
        boxes, scores = np.concatenate([boxes, alike]), np.concatenate([scores, chances])
    undecided = best_overlap(boxes, np.concatenate([wanted, unwanted])) < SAME_OBJECT_IOU
    return boxes[undecided], scores[undecided]
