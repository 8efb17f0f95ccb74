"""Where an image's labels and the prediction of a model that never saw them disagree most."""

from typing import Literal

import msgspec
import numpy as np

from iadet.boxes import area, intersection, iou
from iadet.learners.protocol import Example, Prediction
from iadet.records import Corners
from iadet.worker.mailbox import Predicted

Reason = Literal["missing", "stray", "loose", "wrong_class"]

NEAR_IOU, SAME_IOU = 0.15, 0.5
FITTING = (0.45, 0.8)
"""From the first IoU to the second, two boxes go from a bad fit to a good one."""
UNSEEN = 0.02
"""A box to which the model gives this chance is half as suspect as one where it sees nothing at all."""
MISSING_WEIGHT = 0.9
"""A model is sure of look-alikes too, while a loose box has both its own and the model's against it."""
SMALL, CROWD = 0.03, 10
"""A model often overlooks an object whose side is this share of the picture's, or one among so many others."""
LEAST_SCORE = 0.05
MOST_PAIRS = 10_000_000


class Suspect(msgspec.Struct, array_like=True):
    reason: Reason
    score: float
    class_id: int
    box: Corners
    better: Predicted | None = None


def worst_box(example: Example, found: Prediction) -> Suspect | None:
    """None if they agree."""
    best = slice(MOST_PAIRS // max(len(example.boxes), 1))
    boxes, chances, classes = found.boxes[best], found.scores[best], found.class_ids[best]
    overlap, same = iou(example.boxes, boxes), example.class_ids[:, None] == classes
    ignored = intersection(boxes, example.ignored).max(1, initial=0) > 0.5 * area(boxes)
    # How far each predicted box is an object that no label accounts for.
    fit = np.interp(overlap, FITTING, (0, 1)) * same
    unclaimed = chances * ~ignored * (1 - fit.max(0, initial=0))
    support = (chances * fit).max(1, initial=0)
    suspects = []

    def suspect(reason: Reason, score: float, row: int, column: int | None = None) -> None:
        x1, y1, x2, y2 = example.boxes[row].astype(float).round(2).tolist()
        better = None if column is None else boxed(found, column)
        suspects.append(Suspect(reason, round(float(score), 4), int(example.class_ids[row]), (x1, y1, x2, y2), better))

    if len(support):
        sides = np.sqrt(area(example.boxes) / (example.picture.width * example.picture.height))
        plain = sides / (sides + SMALL) * CROWD / (CROWD + len(sides) - 1)
        strays = plain * UNSEEN / (UNSEEN + support)
        suspect("stray", strays.max(), int(strays.argmax()))
    if overlap.size:
        instead = unclaimed * (1 - support[:, None])
        pairs: dict[Reason, np.ndarray] = {
            "loose": instead * same * (overlap >= NEAR_IOU),
            "wrong_class": instead * ~same * (overlap >= SAME_IOU),
        }
        for reason, scores in pairs.items():
            suspect(reason, scores.max(), *divmod(int(scores.argmax()), len(boxes)))
        unclaimed = unclaimed * (1 - ((1 - support[:, None]) * (sum(pairs.values()) > 0)).max(0))
    if len(missing := MISSING_WEIGHT * unclaimed * np.isin(classes, list(example.covers))):
        better = boxed(found, int(missing.argmax()))
        suspects.append(Suspect("missing", round(float(missing.max()), 4), better.class_id, better.box, better))
    return max((one for one in suspects if one.score >= LEAST_SCORE), key=lambda one: one.score, default=None)


def boxed(found: Prediction, index: int) -> Predicted:
    x1, y1, x2, y2 = found.boxes[index].astype(float).round(2).tolist()
    score = round(float(found.scores[index]), 4)
    return Predicted(int(found.class_ids[index]), (x1, y1, x2, y2), score, bool(found.proposed[index]))
