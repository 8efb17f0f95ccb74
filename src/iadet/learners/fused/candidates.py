"""The boxes of the head and of the COCO detector as one list, each with the evidence for it."""

from dataclasses import dataclass

import numpy as np

from iadet.boxes import Floats, area, intersection, iou, suppress

EVIDENCE = {
    # Each kind of evidence, with its weight before anything is known.
    "constant": -3.0,
    "head's score": 6.0,
    "detector's score": 1.0,
    "detector's sureness": 2.5,
    "their agreement": 0.5,
    "the head alone": 0.0,
    "overlap with a stronger box": -2.0,
    "share inside a stronger box": 0.0,
    "stronger boxes": -0.5,
    "smaller than usual": 0.0,
    "larger than usual": 0.0,
}
NO_BOXES = np.zeros((0, 4), np.float32), np.zeros(0, np.float32)
MOST_CANDIDATES = 3000


@dataclass
class Candidates:
    """Of one class. Where only one of the two found an object, both boxes are that one's."""

    detector_boxes: Floats
    head_boxes: Floats
    evidence: Floats
    """(N, kinds of EVIDENCE)."""

    def boxes(self, head_share: float) -> Floats:
        return self.detector_boxes + np.float32(head_share) * (self.head_boxes - self.detector_boxes)


def gather(head: tuple[Floats, Floats], detector: tuple[Floats, Floats], usual_side: float | None) -> Candidates:
    """`head` and `detector` are boxes and scores; `usual_side` is that of the user's boxes, in pixels."""
    ours, our_scores = (array[:MOST_CANDIDATES] for array in head)
    theirs, their_scores = (array[detector[1] > 0.05] for array in detector)
    kept = suppress(theirs, their_scores, 0.7)
    theirs, their_scores = theirs[kept], their_scores[kept]

    overlap = iou(theirs, ours)
    agreement = overlap.max(1, initial=0)
    paired = agreement > 0.5
    twins = overlap[paired].argmax(1) if paired.any() else np.zeros(0, np.int64)
    twin_boxes, support = theirs.copy(), np.zeros_like(their_scores)
    twin_boxes[paired], support[paired] = ours[twins], our_scores[twins]
    alone = ~(overlap[their_scores > 0.3] > 0.5).any(0)
    zeros = np.zeros(alone.sum(), np.float32)

    boxes = np.concatenate([theirs, ours[alone]])
    dense, coco = np.concatenate([support, our_scores[alone]]), np.concatenate([their_scores, zeros])
    stronger = (dense + coco) > (dense + coco)[:, None]
    size = np.log(np.sqrt(area(boxes).clip(min=1e-6)) / usual_side) if usual_side else np.zeros_like(dense)
    columns = [
        np.ones_like(dense),
        dense,
        coco,
        -np.log(1.001 - coco) / 3,
        np.concatenate([agreement, zeros]),
        coco == 0,
        (iou(boxes, boxes) * stronger).max(1, initial=0),
        (intersection(boxes, boxes) * stronger).max(1, initial=0) / area(boxes).clip(min=1e-6),
        np.log1p(stronger.sum(1)) / 3,
        (-size).clip(0, 3),
        size.clip(0, 3),
    ]
    return Candidates(boxes, np.concatenate([twin_boxes, ours[alone]]), np.stack(columns, 1).astype(np.float32))
