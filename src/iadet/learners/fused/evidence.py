"""What speaks for and against each candidate, and what that is worth before the user's labels say otherwise."""

from dataclasses import dataclass

import torch
from torch import Tensor

from iadet.learners.fused.candidates import Cells, areas, shared_area

ALONE, DETECTED, GLANCED = range(3)
"""A box of the head alone, one of the detector, and one of the detector when the head has had no say."""
WEIGHTS: dict[str, tuple[float, float, float]] = {
    "constant": (-2.4, -4.5, -3.6),
    "head's score": (2.5, 0.0, 0.0),
    "head's score across the box": (2.9, 3.0, 0.0),
    "agreement of the head's cells": (0.9, 0.8, 0.0),
    "head's doubt between classes": (-2.0, -2.0, 0.0),
    "refiner's fit": (4.8, 1.3, 0.0),
    "agreement of head and detector": (0.0, 1.1, 0.0),
    "share of objects that the detector finds": (-1.9, 0.0, 0.0),
    "detector's score": (0.0, 1.2, 1.2),
    "detector's sureness": (0.0, 1.3, 1.8),
    "detector's purity": (0.0, 2.4, 2.3),
    "detector's copies": (0.0, 0.6, 0.7),
    "strongest of its class": (0.5, 0.8, 1.0),
    "stronger boxes": (-0.2, -0.6, -0.7),
    "overlap with a stronger box": (-2.3, -1.8, -1.6),
    "share inside a stronger box": (-0.6, -1.0, -0.8),
    "holds a stronger box": (-1.0, 1.2, 1.2),
    "boxes that it holds": (-1.2, -1.7, -1.7),
    "crowding": (0.1, -0.4, -0.2),
    "smaller than the largest sure box": (0.0, -0.9, -1.2),
    "smaller than usual": (-0.2, -1.0, -1.1),
    "larger than usual": (0.3, 0.3, 0.4),
    "touches the border": (-0.9, -0.2, -0.5),
}
"""By source. benchmarks/priors.py fits them; the doubt between classes is set by hand."""
OF_THE_HEAD = slice(1, 7)


@dataclass
class Claims:
    """What the sources say of each of N boxes."""

    boxes: Tensor
    labels: Tensor
    detected: Tensor
    head_scores: Tensor
    fits: Tensor
    agreement: Tensor
    detector_scores: Tensor
    purity: Tensor
    copies: Tensor


def evidence(claims: Claims, cells: Cells | None, size: Tensor, habits: Tensor) -> Tensor:
    """(N, WEIGHTS). `habits` is (N, 3), of each box's class: its usual side as a share of the picture's (or 0), the
    share of pictures that hold it, and the share of its objects that the detector finds.
    """
    boxes, detected, (usual_side, presence, recall) = claims.boxes, claims.detected, habits.unbind(1)
    strength, area, shared = (
        torch.where(detected, claims.detector_scores, claims.head_scores),
        areas(boxes),
        shared_area(boxes, boxes),
    )
    # The detector's boxes are weighed among themselves, so that a glance sees what a full look would.
    places = torch.ones_like(claims.labels).cumsum(0)
    rivals = ((detected | ~detected[:, None]) & (places != places[:, None])).float()
    stronger, kin = rivals * (strength > strength[:, None]), (claims.labels == claims.labels[:, None]).float()
    overlaps, held, ahead = shared / (area[:, None] + area - shared), shared / area, (stronger * kin).sum(1)
    sure = rivals * kin * (strength >= 0.8 * (rivals * kin * strength).amax(1).maximum(strength)[:, None])
    unusual = torch.where(usual_side > 0, ((area / size.prod()).sqrt() / (usual_side + 1e-9)).log(), 0)
    columns = [
        torch.ones_like(area),
        claims.head_scores,
        *_polled(claims, cells),
        claims.fits,
        claims.agreement,
        recall * ~detected,
        claims.detector_scores,
        -(1.001 - claims.detector_scores).log() / 3,
        claims.purity,
        claims.copies.log1p(),
        presence * (ahead == 0),
        ahead.log1p() / 3,
        (overlaps * stronger).amax(1),
        (shared * stronger).amax(1) / area,
        (held * stronger * strength).amax(1),
        ((held > 0.8) * rivals * strength**4).sum(1).log1p(),
        (overlaps * rivals * strength).sum(1).log1p(),
        ((sure * area).amax(1) / area).clamp(1, 400).log() / 2,
        (-unusual).clamp(0, 3),
        unusual.clamp(0, 3),
        (torch.cat([boxes[:, :2], size - boxes[:, 2:]], 1) / size.repeat(2)).amin(1).lt(0.007).float(),
    ]
    return torch.stack(columns, 1)


def _polled(claims: Claims, cells: Cells | None) -> list[Tensor]:
    if cells is None:
        return [torch.zeros_like(claims.fits)] * 3
    _, scores, overlaps = cells.poll(claims.boxes, claims.labels)
    any_class = cells.scores.sum(1)[cells.inside(claims.boxes)].mean(1)
    return [scores.mean(1), overlaps.mean(1) - 0.6, 1 - (scores.mean(1) + 0.01) / (any_class + 0.01)]
