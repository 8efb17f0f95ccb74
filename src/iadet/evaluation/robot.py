"""The paper's robot annotator: what it makes of one image's proposals, and what that costs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from iadet.boxes import Floats, iou, stack
from iadet.records import Box, Proposal

CAUSES = {
    "no_model": "no model yet",
    "missed": "missed",
    "loose": "loose box",
    "wrong": "wrong box",
    "duplicate": "duplicate",
    "waiting": "waiting",
}
NEAR_IOU = 0.1
"""A proposal that overlaps an object this much was aimed at it."""


@dataclass(frozen=True)
class Verdict:
    interactions: int
    matched: int
    accepted: dict[int, tuple[Proposal, float]]
    """By the index of the true box: the proposal that the robot keeps for it, and their IoU."""
    lost: dict[str, float]


def judge(shown: Sequence[Proposal], truth: Sequence[Box], threshold: float, *, has_model: bool = True) -> Verdict:
    """I = 1 + min(1 + 2 (TP + FN), FP + 2 FN): confirm, after clearing all proposals or correcting them."""
    same_class = np.array([box.label for box in truth], str)[:, None] == np.array([p.label for p in shown], str)
    overlap = iou(stack(box.box for box in truth), stack(p.box for p in shown)) * same_class
    hits = match(overlap, threshold)
    clearing, correcting = 1 + 2 * len(truth), len(shown) - len(hits) + 2 * (len(truth) - len(hits))
    spent = min(clearing, correcting)
    kept = hits if correcting < clearing else {}
    clicks = _corrections(overlap, hits) if has_model else {"no_model": correcting}
    return Verdict(
        interactions=1 + spent,
        matched=len(hits),
        accepted={i: (shown[j], float(overlap[i, j])) for i, j in kept.items()},
        # Where clearing is cheaper, the causes share its cost as they would have shared the corrections.
        lost={cause: count * spent / correcting for cause, count in clicks.items() if count},
    )


def match(overlap: Floats, threshold: float) -> dict[int, int]:
    """{row: column} of the most one-to-one pairs that reach `threshold`; of those, the tightest."""
    good = overlap >= threshold
    rows, columns = linear_sum_assignment(good * (overlap.astype(float) + len(overlap)), maximize=True)
    return {int(i): int(j) for i, j in zip(rows, columns, strict=True) if good[i, j]}


def _corrections(overlap: Floats, hits: dict[int, int]) -> dict[str, int]:
    """FP + 2 FN by cause. A loose box is both: one click to remove it and two to draw it again."""
    unfound = np.setdiff1d(np.arange(overlap.shape[0]), list(hits))
    unused = np.setdiff1d(np.arange(overlap.shape[1]), list(hits.values()))
    loose = match(overlap[np.ix_(unfound, unused)], NEAR_IOU)
    strays = np.delete(unused, list(loose.values()))
    duplicates = int((overlap[:, strays] >= NEAR_IOU).any(0).sum())
    return {
        "missed": 2 * (len(unfound) - len(loose)),
        "loose": 3 * len(loose),
        "wrong": len(strays) - duplicates,
        "duplicate": duplicates,
    }
