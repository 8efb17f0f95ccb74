"""The boxes of the head and of the COCO detector as one list, each with the evidence for it."""

from dataclasses import dataclass

import numpy as np

from iadet.boxes import Flags, Floats, area, intersection, iou

EVIDENCE = {
    # Each kind of evidence, with its weight before anything is known.
    "constant": -3.0,
    "head's score": 6.0,
    "detector's score": 1.0,
    "detector's sureness": 2.5,
    "their agreement": 0.5,
    "the head alone": 0.0,
    "fit of the head's box": 4.0,
    "fit of the detector's box": 1.0,
    "overlap with a stronger box": -3.0,
    "share inside a stronger box": 0.0,
    "stronger boxes": -0.5,
    "smaller than usual": -0.5,
    "larger than usual": 0.0,
}
DETECTOR_PASSES, HEAD_PASSES = 1, 3
BLENDS = np.array(
    [
        # The detector's box and its refinement, then the head's and its three.
        [4, 0, 0, 0, 0, 0],
        [3, 1, 0, 0, 0, 0],
        [2, 1, 0, 1, 0, 0],
        [1, 1, 0, 1, 1, 0],
        [0, 0, 4, 0, 0, 0],
        [0, 0, 2, 2, 0, 0],
        [0, 0, 1, 2, 1, 0],
        [0, 0, 0, 2, 2, 0],
        [0, 0, 0, 0, 2, 2],
    ],
    np.float32,
) / np.float32(4)
FIRST_BLENDS = (6, 0)
"""For a box of the head alone, and for one that the detector found."""


@dataclass
class Found:
    """One source's boxes of one class."""

    versions: Floats
    """(N, 1 + passes, 4): each box, then its refinements."""
    scores: Floats
    fits: Floats


@dataclass
class Candidates:
    """Of one class."""

    boxes: Floats
    evidence: Floats
    """(N, kinds of EVIDENCE)."""
    versions: Floats
    """(N, 6, 4): what BLENDS mix. A source that missed the object borrows the other's."""
    detected: Flags


def gather(head: Found, detector: Found, blends: tuple[int, int], usual_side: float) -> Candidates:
    """`usual_side` is that of the user's boxes in pixels, or 0 if there are none yet."""
    overlap = iou(detector.versions[:, 0], head.versions[:, 1])
    agreement = overlap.max(1, initial=0)
    paired = agreement > 0.5
    twins = overlap[paired].argmax(1) if paired.any() else np.zeros(0, np.int64)
    twin_versions, support = detector.versions[:, [0, 1, 1, 1]], np.zeros_like(detector.scores)
    twin_versions[paired], support[paired] = head.versions[twins], head.scores[twins]
    alone = ~(overlap[detector.scores > 0.3] > 0.5).any(0)
    zeros = np.zeros(alone.sum(), np.float32)

    versions = np.concatenate(
        [np.hstack([detector.versions, twin_versions]), head.versions[alone][:, [0, 1, 0, 1, 2, 3]]]
    )
    detected = np.arange(len(versions)) < len(support)
    boxes = np.einsum("nv,nvc->nc", BLENDS[np.array(blends)[detected.astype(int)]], versions)
    dense, coco = np.concatenate([support, head.scores[alone]]), np.concatenate([detector.scores, zeros])
    fit = np.concatenate([detector.fits, head.fits[alone]]) - 0.6
    stronger, areas = (dense + coco) > (dense + coco)[:, None], area(boxes).clip(min=1e-6)
    size = np.log(np.sqrt(areas) / usual_side) if usual_side else np.zeros_like(dense)
    columns = [
        np.ones_like(dense),
        dense,
        coco,
        -np.log(1.001 - coco) / 3,
        np.concatenate([agreement, zeros]),
        ~detected,
        fit * ~detected,
        fit * detected,
        (iou(boxes, boxes) * stronger).max(1, initial=0),
        (intersection(boxes, boxes) * stronger).max(1, initial=0) / areas,
        np.log1p(stronger.sum(1)) / 3,
        (-size).clip(0, 3),
        size.clip(0, 3),
    ]
    return Candidates(boxes, np.stack(columns, 1).astype(np.float32), versions, detected)
