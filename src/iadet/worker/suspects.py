"""Where an image's labels and the prediction of a model that never saw them disagree most."""

from typing import Literal

import msgspec
import numpy as np

from iadet.boxes import area, iou, mostly_inside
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


class Suspect(msgspec.Struct, array_like=True, gc=False):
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
    ignored = mostly_inside(boxes, example.ignored)
    # How far each predicted box is an object that no label accounts for.
    fit = np.interp(overlap, FITTING, (0, 1)) * same
    unclaimed = chances * ~ignored * (1 - fit.max(0, initial=0))
    support = (chances * fit).max(1, initial=0)
    # How far a label and a predicted box are one object, badly boxed or wrongly named.
    instead = unclaimed * (1 - support[:, None]) * (overlap >= np.where(same, NEAR_IOU, SAME_IOU))
    suspects = []
    if len(support):
        sides = np.sqrt(area(example.boxes) / (example.picture.width * example.picture.height))
        plain = sides / (sides + SMALL) * CROWD / (CROWD + len(sides) - 1)
        scores = np.maximum(plain * UNSEEN / (UNSEEN + support), instead.max(1, initial=0))
        row = int(scores.argmax())
        x1, y1, x2, y2 = example.boxes[row].astype(float).round(2).tolist()
        worst = Suspect("stray", round(float(scores[row]), 4), int(example.class_ids[row]), (x1, y1, x2, y2))
        if instead[row].max(initial=0) > worst.score / 2:
            worst.better = boxed(found, int(instead[row].argmax()))
            worst.reason = "loose" if worst.better.class_id == worst.class_id else "wrong_class"
        suspects.append(worst)
        unclaimed = unclaimed * (1 - ((1 - support[:, None]) * (instead > 0)).max(0))
    unboxed = np.isin(classes, list(example.covers)) & ((overlap * same).max(0, initial=0) < SAME_IOU)
    if len(missing := MISSING_WEIGHT * unclaimed * unboxed):
        better = boxed(found, int(missing.argmax()))
        suspects.append(Suspect("missing", round(float(missing.max()), 4), better.class_id, better.box, better))
    return max((one for one in suspects if one.score >= LEAST_SCORE), key=lambda one: one.score, default=None)


def boxed(found: Prediction, index: int) -> Predicted:
    x1, y1, x2, y2 = found.boxes[index].astype(float).round(2).tolist()
    score = round(float(found.scores[index]), 4)
    return Predicted(int(found.class_ids[index]), (x1, y1, x2, y2), score, bool(found.proposed[index]))
