"""What the trials say: how to weigh the evidence, and which COCO classes stand in for ours."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit

from iadet.boxes import Flags, Floats, Ints
from iadet.learners.fused.evidence import ALONE, DETECTED, GLANCED, OF_THE_HEAD, WEIGHTS
from iadet.learners.fused.fusion import BLENDS, FIRST_BLENDS, Policy
from iadet.learners.fused.habits import Habits
from iadet.learners.fused.trials import Verdict

PRIOR = np.array(list(WEIGHTS.values()), np.float32).T
PULL = np.array([1.0] * 8 + [4.0] * (len(WEIGHTS) - 8), np.float32)
"""How hard each weight is pulled to where it starts."""
MEMORY = 0.97
"""What a trial still counts after each later one, since the head improves."""
FULL_PRECISION = 0.45
"""A COCO class that is right this often counts in full: scaling its scores would blur 0.9 with 0.99."""
DOUBT_BESIDE_A_NAMESAKE = 3
"""Misses that each other COCO class starts with, so that one dog taken for a sheep does not make dogs sheep."""
LEAST_OBJECTS, LEAST_RECALL = 12, 0.15


@dataclass
class Stacker:
    """For one class."""

    weights: Floats
    """(sources, kinds of evidence)."""
    stand_ins: Floats
    """For each COCO class, how far its boxes count as ours, from 0 to 1."""
    leaders: Floats
    """And how many of ours it found, beside the one that found most."""
    recall: float
    """The share of the objects that the detector finds."""
    blends: tuple[int, int]
    needs_detector: bool


def fit(
    trials: Sequence[Mapping[int, Verdict]], namesakes: Mapping[int, int | None], coco_classes: int, enough: float
) -> dict[int, Stacker]:
    """`trials` are oldest first. `namesakes` gives each class's COCO class of the same name, if there is one.

    A box counts as right from an IoU of `enough`.
    """
    verdicts = {class_id: [trial[class_id] for trial in trials if class_id in trial] for class_id in namesakes}
    # A rare class leans on what holds for the others.
    common = _weights(list(verdicts.values()), enough, PRIOR)
    stackers = {}
    for class_id, own in verdicts.items():
        hits = sum((verdict.hits for verdict in own), np.zeros(coco_classes, np.float32))
        sure = sum((verdict.sure for verdict in own), np.full(coco_classes, 0.5, np.float32))
        objects, tried = sum(verdict.objects for verdict in own), sum(verdict.objects > 0 for verdict in own)
        if (namesake := namesakes[class_id]) is not None:
            sure += DOUBT_BESIDE_A_NAMESAKE
            hits[namesake] += DOUBT_BESIDE_A_NAMESAKE + 0.5
            objects += DOUBT_BESIDE_A_NAMESAKE
        precision = hits / sure
        recall = min(float(hits[precision > 0.2].sum()) / max(objects, 1), 1)
        tightness = sum(
            (verdict.tightness * MEMORY**age for age, verdict in enumerate(reversed(own))),
            0.1 * np.eye(len(BLENDS))[list(FIRST_BLENDS)],
        )
        stackers[class_id] = Stacker(
            _weights([own], enough, common) if len(namesakes) > 1 else common,
            (precision / FULL_PRECISION).clip(max=1),
            hits / max(hits.max(), 1e-6),
            recall,
            (int(tightness[ALONE].argmax()), int(tightness[DETECTED].argmax())),
            needs_detector=tried < 4 or objects < LEAST_OBJECTS or recall >= LEAST_RECALL,
        )
    return stackers


def policy(stackers: Mapping[int, Stacker], habits: Habits, device: torch.device) -> Policy:
    def column(values: Iterable[object]) -> torch.Tensor:
        return torch.tensor(np.array(list(values), np.float32), device=device)

    each = stackers.values()
    return Policy(
        column(stackers).long() - 1,
        column(class_id in habits.usual_sides for class_id in stackers),
        column((habits.usual_sides.get(c, 0), habits.presence.get(c, 1), own.recall) for c, own in stackers.items()),
        column(own.stand_ins for own in each).T,
        column(own.leaders for own in each).T,
        column(own.blends for own in each).long(),
        column(own.weights for own in each),
    )


def _weights(histories: Sequence[Sequence[Verdict]], enough: float, start: Floats) -> Floats:
    aged = [
        (verdict, MEMORY**age)
        for history in histories
        for age, verdict in enumerate(reversed([verdict for verdict in history if len(verdict.overlaps)]))
    ]
    if not aged:
        return start
    x, y = np.concatenate([v.evidence for v, _ in aged]), np.concatenate([v.overlaps >= enough for v, _ in aged])
    counts = np.concatenate([np.full(len(v.overlaps), weight, np.float32) for v, weight in aged])
    return regress_by_source(x, y, np.concatenate([v.sources for v, _ in aged]), counts, start, PULL)


def regress_by_source(x: Floats, y: Flags, sources: Ints, counts: Floats, start: Floats, pull: Floats) -> Floats:
    """The weights of each source. A glance learns from all the detector's boxes, blind to what the head said."""
    blind = x.copy()
    blind[:, OF_THE_HEAD] = 0
    cases = {ALONE: (x, sources == ALONE), DETECTED: (x, sources == DETECTED), GLANCED: (blind, sources != ALONE)}
    return np.stack(
        [_regress(facts[rows], y[rows], counts[rows], start[s], pull) for s, (facts, rows) in cases.items()]
    )


def _regress(x: Floats, y: Flags, counts: Floats, start: Floats, pull: Floats) -> Floats:
    """Logistic regression that is pulled toward `start`, by damped Newton steps."""
    weights = start.copy()
    for _ in range(25):
        chance = expit(x @ weights)
        curvature = x.T @ (x * (counts * (chance * (1 - chance) + 0.01))[:, None]) + np.diag(pull)
        weights -= (step := np.linalg.solve(curvature, x.T @ (counts * (chance - y)) + pull * (weights - start)))
        if np.abs(step).max() < 0.01:
            break
    return weights
