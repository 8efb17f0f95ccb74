"""Where an image's labels and the prediction of a model that never saw them disagree most."""

from typing import Literal

import msgspec
import numpy as np

from iadet.boxes import area, intersection, iou
from iadet.learners.protocol import Example, Prediction
from iadet.records import Corners
from iadet.worker.mailbox import Predicted

Reason = Literal["missing", "stray", "loose", "wrong_class"]


class Suspect(msgspec.Struct, array_like=True):
    reason: Reason
    score: float
    class_id: int
    box: Corners
    better: Predicted | None = None


def worst_box(example: Example, found: Prediction) -> Suspect | None:
    overlap, suspects = iou(example.boxes, found.boxes), []
    ignored = intersection(found.boxes, example.ignored).max(1, initial=0) > 0.5 * area(found.boxes)
    free = (overlap.max(0, initial=0) < 0.3) & ~ignored & np.isin(found.class_ids, list(example.covers))
    for index in free.nonzero()[0][:1]:
        better = boxed(found, index)
        suspects.append(Suspect("missing", better.score, better.class_id, better.box, better))
    for row, (box, class_id) in enumerate(zip(example.boxes.tolist(), example.class_ids.tolist(), strict=True)):
        support = (found.scores * (overlap[row] >= 0.5) * (found.class_ids == class_id)).max(initial=0)
        suspects.append(Suspect("stray", float(1 - support), class_id, tuple(box)))
    return max(suspects, key=lambda suspect: suspect.score, default=None)


def boxed(found: Prediction, index: int) -> Predicted:
    x1, y1, x2, y2 = found.boxes[index].astype(float).round(2).tolist()
    score = round(float(found.scores[index]), 4)
    return Predicted(int(found.class_ids[index]), (x1, y1, x2, y2), score, bool(found.proposed[index]))
