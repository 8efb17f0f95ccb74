"""What the trials say: how to weigh the evidence, and which COCO classes stand in for ours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from iadet.boxes import Floats, suppress
from iadet.learners.fused.candidates import BLENDS, EVIDENCE, FIRST_BLENDS, Candidates
from iadet.learners.fused.coco import Detections
from iadet.learners.fused.trials import RIGHT_IOU, Verdict
from iadet.learners.protocol import Example

PRIOR = np.array(list(EVIDENCE.values()), np.float32)
PULL = 1.0
"""How hard the weights are pulled to where they start."""
MEMORY = 0.96
"""What a trial still counts after each later one, since the head improves."""
FULL_PRECISION = 0.45
"""A COCO class that is right this often counts in full: scaling its scores would blur 0.9 with 0.99."""
LEAST_OBJECTS, LEAST_RECALL = 12, 0.15


@dataclass
class Stacker:
    """For one class."""

    weights: Floats
    stand_ins: Floats
    """For each COCO class, how far its boxes count as ours, from 0 to 1."""
    blends: tuple[int, int]
    needs_detector: bool

    def borrow(self, found: Detections) -> tuple[Floats, Floats]:
        """The detector's boxes that may be ours, with their scores."""
        scores = found.chances @ self.stand_ins
        boxes, scores = found.boxes[scores > 0.05], scores[scores > 0.05]
        kept = suppress(boxes, scores, 0.7)
        return boxes[kept], scores[kept]

    def chances(self, found: Candidates) -> Floats:
        chances: Floats = expit(found.evidence @ self.weights)
        return chances


def fit(
    trials: Sequence[Mapping[int, Verdict]], namesakes: Mapping[int, int | None], coco_classes: int, enough: float
) -> dict[int, Stacker]:
    """`trials` are oldest first. `namesakes` gives each class's COCO class of the same name, if there is one.

    A box counts as right from an IoU of `enough`.
    """
    verdicts = {class_id: [trial[class_id] for trial in trials if class_id in trial] for class_id in namesakes}
    # A rare class leans on what holds for the others.
    common = _regress(list(verdicts.values()), enough, PRIOR, PULL)
    stackers = {}
    for class_id, own in verdicts.items():
        hits = sum((verdict.hits for verdict in own), np.zeros(coco_classes, np.float32))
        sure = sum((verdict.sure for verdict in own), np.full(coco_classes, 0.5, np.float32))
        if (namesake := namesakes[class_id]) is not None:
            hits[namesake] += 2
            sure[namesake] += 1.5
        precision = hits / sure
        objects, tried = sum(verdict.objects for verdict in own), sum(verdict.objects > 0 for verdict in own)
        useless = tried >= 4 and objects >= LEAST_OBJECTS and hits[precision > 0.2].sum() < LEAST_RECALL * objects
        tightness = sum(
            (verdict.tightness * MEMORY**age for age, verdict in enumerate(reversed(own))),
            0.1 * np.eye(len(BLENDS))[list(FIRST_BLENDS)],
        )
        stackers[class_id] = Stacker(
            _regress([own], enough, common, 1.0) if len(namesakes) > 1 else common,
            (precision / FULL_PRECISION).clip(max=1),
            (int(tightness[0].argmax()), int(tightness[1].argmax())),
            needs_detector=not useless,
        )
    return stackers


def tight_enough(examples: Sequence[Example]) -> float:
    """The IoU from which this user accepts a box, seen in the proposals that they drew again instead."""
    accepted, redrawn = sum(e.accepted for e in examples), [o for e in examples for o in e.redrawn if o >= RIGHT_IOU]
    # Someone who accepts nothing, or nearly everything, shows no limit.
    if accepted < 3 or len(redrawn) < max(3, 0.1 * accepted):
        return RIGHT_IOU
    return min(float(np.percentile(redrawn, 80)), 0.8)


def _regress(histories: Sequence[Sequence[Verdict]], enough: float, start: Floats, pull: float) -> Floats:
    """Logistic regression that is pulled toward `start`, by damped Newton steps."""
    aged = [
        (verdict, MEMORY**age)
        for history in histories
        for age, verdict in enumerate(reversed([verdict for verdict in history if len(verdict.overlaps)]))
    ]
    if not aged:
        return start
    x, y = np.concatenate([v.evidence for v, _ in aged]), np.concatenate([v.overlaps >= enough for v, _ in aged])
    counts = np.concatenate([np.full(len(v.overlaps), weight, np.float32) for v, weight in aged])
    weights = start.astype(float)
    for _ in range(25):
        chance = expit(x @ weights)
        curvature = x.T @ (x * (counts * (chance * (1 - chance) + 0.02))[:, None]) + pull * np.eye(len(start))
        weights -= np.linalg.solve(curvature, x.T @ (counts * (chance - y)) + pull * (weights - start))
    return weights.astype(np.float32)
