"""What the trials say: how to weigh the evidence, and which COCO classes stand in for ours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from iadet.boxes import Floats
from iadet.learners.fused.candidates import EVIDENCE, Candidates
from iadet.learners.fused.trials import HEAD_SHARES, Verdict

PRIOR = np.array(list(EVIDENCE.values()), np.float32)
PULL = 0.3
"""How hard the weights are pulled to where they start."""
MEMORY = 0.96
"""What a trial still counts after each later one, since the head improves."""
LEAST_OBJECTS, LEAST_RECALL = 12, 0.15


@dataclass
class Stacker:
    """For one class."""

    weights: Floats
    stand_ins: Floats
    """For each COCO class, how far its boxes count as ours, from 0 to 1."""
    head_share: float
    needs_detector: bool

    def chances(self, found: Candidates) -> Floats:
        chances: Floats = expit(found.evidence @ self.weights)
        return chances


def fit(
    trials: Sequence[Mapping[int, Verdict]], namesakes: Mapping[int, int | None], coco_classes: int
) -> dict[int, Stacker]:
    """`trials` are oldest first. `namesakes` gives each class's COCO class of the same name, if there is one."""
    verdicts = {class_id: [trial[class_id] for trial in trials if class_id in trial] for class_id in namesakes}
    # A rare class leans on what holds for the others.
    common = _regress(list(verdicts.values()), PRIOR, PULL)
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
            -np.array(HEAD_SHARES, np.float32) / 10,
        )
        stackers[class_id] = Stacker(
            _regress([own], common, 1.0) if len(namesakes) > 1 else common,
            precision / max(precision.max(), 0.5),
            HEAD_SHARES[tightness.argmax()],
            needs_detector=not useless,
        )
    return stackers


def _regress(histories: Sequence[Sequence[Verdict]], start: Floats, pull: float) -> Floats:
    """Logistic regression that is pulled toward `start`, by damped Newton steps."""
    aged = [
        (verdict, MEMORY**age)
        for history in histories
        for age, verdict in enumerate(reversed([verdict for verdict in history if len(verdict.right)]))
    ]
    if not aged:
        return start
    x, y = np.concatenate([v.evidence for v, _ in aged]), np.concatenate([v.right for v, _ in aged])
    counts = np.concatenate([np.full(len(v.right), weight, np.float32) for v, weight in aged])
    weights = start.astype(float)
    for _ in range(25):
        chance = expit(x @ weights)
        curvature = x.T @ (x * (counts * (chance * (1 - chance) + 0.02))[:, None]) + pull * np.eye(len(start))
        weights -= np.linalg.solve(curvature, x.T @ (counts * (chance - y)) + pull * (weights - start))
    return weights.astype(np.float32)
