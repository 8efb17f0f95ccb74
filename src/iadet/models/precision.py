"""How well predictions match what people said."""

from collections.abc import Sequence

import numpy as np

from iadet.boxes import Flags, Floats, claim, iou, mostly_inside
from iadet.learners.protocol import Example, Prediction

RECALLS = np.linspace(0, 1, 101)


def ap50_by_class(truth: Sequence[Example], found: Sequence[Prediction]) -> dict[int, float]:
    """COCO's AP at IoU 0.5. Unlike in pycocotools, an image counts only for the classes that it was confirmed for."""
    precisions = {}
    for class_id in sorted({c for example in truth for c in example.covers & set(example.class_ids.tolist())}):
        pairs = [(example, one) for example, one in zip(truth, found, strict=True) if class_id in example.covers]
        scores, right = map(np.concatenate, zip(*(_judged(*pair, class_id) for pair in pairs), strict=True))
        hits = right[np.argsort(-scores, kind="stable")].cumsum()
        objects = sum(np.count_nonzero(example.class_ids == class_id) for example, _ in pairs)
        best_from_here = np.maximum.accumulate((hits / np.arange(1, len(hits) + 1))[::-1])[::-1]
        precisions[class_id] = float(np.append(best_from_here, 0)[np.searchsorted(hits / objects, RECALLS)].mean())
    return precisions


def _judged(example: Example, found: Prediction, class_id: int) -> tuple[Floats, Flags]:
    """The score of each box that counts, and whether it is right."""
    boxes, scores = found.boxes[found.class_ids == class_id], found.scores[found.class_ids == class_id]
    right = claim(iou(boxes, example.boxes[example.class_ids == class_id])) >= 0
    counts = right | ~mostly_inside(boxes, example.ignored)
    return scores[counts], right[counts]
