"""The boxes of the head and of the COCO detector as one list. Lengths are in patches.

Everything here is traced into the exported model, so it is tensors throughout, and no list is ever empty.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torchvision.ops import nms

LEAST_HEAD_SCORE, LEAST_DETECTOR_SCORE = 0.08, 0.05
MOST_CELLS, MOST_BOXES = 40_000, 3000
POLL = torch.cartesian_prod(*[torch.linspace(-0.27, 0.27, 7)] * 2)
"""Where the cells of a box are asked, in sides from its centre."""


@dataclass
class Cells:
    """The head's answer."""

    boxes: Tensor
    """(cells, 4)."""
    scores: Tensor
    """(cells, classes)."""
    size: Tensor
    """The grid's columns and rows."""

    def inside(self, boxes: Tensor) -> Tensor:
        """(N, POLL): the cells in the middle of each box."""
        points = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2 + POLL.to(boxes) * (
            boxes[:, None, 2:] - boxes[:, None, :2]
        )
        x, y = (2 * points).minimum(2 * self.size - 1).clamp(min=0).long().unbind(2)
        return y * (2 * self.size[0]).long() + x

    def poll(self, boxes: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Of the cells in the middle of each box: their boxes, their scores for its class, and their IoU with it."""
        cells = self.inside(boxes)
        theirs, ours = self.boxes[cells], boxes[:, None]
        shared = _area(theirs[..., :2].maximum(ours[..., :2]), theirs[..., 2:].minimum(ours[..., 2:]))
        both = _area(theirs[..., :2], theirs[..., 2:]) + _area(ours[..., :2], ours[..., 2:])
        scores = self.scores.flatten()[cells * self.scores.shape[1] + labels[:, None]]
        return theirs, scores, shared / (both - shared + 1e-9)


@dataclass
class Found:
    """One source's boxes."""

    boxes: Tensor
    scores: Tensor
    labels: Tensor
    """Places in the list of classes."""


@dataclass
class Borrowed(Found):
    purity: Tensor
    """How much of a score comes from the COCO classes that are most often ours."""
    copies: Tensor
    """The summed scores of the detector's other boxes for the same object."""


def from_head(cells: Cells) -> Found:
    """One box for each object: the mean of the cells' boxes that agree with the best one."""
    scores, labels = cells.scores.max(1)
    best = _leading(scores, LEAST_HEAD_SCORE)[:MOST_CELLS]
    best = best[nms(cells.boxes[best], scores[best], 0.4)[:MOST_BOXES]]
    boxes, polled, overlaps = cells.poll(cells.boxes[best], labels[best])
    votes = ((overlaps > 0.55) * polled**2)[..., None]
    merged = ((votes * boxes).sum(1) + 1e-3 * cells.boxes[best]) / (votes.sum(1) + 1e-3)
    return Found(merged, scores[best], labels[best])


def from_detector(boxes: Tensor, chances: Tensor, stand_ins: Tensor, leaders: Tensor, cells: Cells | None) -> Borrowed:
    """The detector's boxes that may be ours. `stand_ins` and `leaders` are (COCO classes, classes)."""
    by_class = chances @ stand_ins
    scores, labels = by_class.max(1)
    led = (chances @ (stand_ins * leaders)).gather(1, labels[:, None])[:, 0]
    if cells is not None:  # the detector knows that it is an object; the head may know better of which class
        opinions = cells.scores[cells.inside(boxes)].mean(1) + 0.02
        labels = ((by_class + 0.2 * scores[:, None]) * opinions).argmax(1)
    best = _leading(scores, LEAST_DETECTOR_SCORE)
    best = best[nms(boxes[best], scores[best], 0.7)]
    overlaps = overlap(boxes[best], boxes)
    votes = (overlaps > 0.6) * scores**4
    merged = (votes @ boxes + 1e-9 * boxes[best]) / (votes.sum(1, keepdim=True) + 1e-9)
    copies = (((overlaps > 0.7) * scores).sum(1) - scores[best]).clamp(min=0)
    return Borrowed(merged, scores[best], labels[best], (led / (scores + 1e-9))[best], copies)


def shared_area(a: Tensor, b: Tensor) -> Tensor:
    """(A, B)."""
    width = a[:, None, 2].minimum(b[:, 2]) - a[:, None, 0].maximum(b[:, 0])
    height = a[:, None, 3].minimum(b[:, 3]) - a[:, None, 1].maximum(b[:, 1])
    return width.clamp(min=0) * height.clamp(min=0)


def areas(boxes: Tensor) -> Tensor:
    return _area(boxes[:, :2], boxes[:, 2:]) + 1e-6


def overlap(a: Tensor, b: Tensor) -> Tensor:
    """(A, B) IoU, which is 0 rather than NaN for boxes of no area."""
    shared = shared_area(a, b)
    return shared / (areas(a)[:, None] + areas(b) - shared)


def _area(first: Tensor, last: Tensor) -> Tensor:
    sides = (last - first).clamp(min=0)
    return sides[..., 0] * sides[..., 1]


def _leading(scores: Tensor, least: float) -> Tensor:
    """Indices of the scores over `least`, best first, and of the best in any case."""
    return scores.argsort(descending=True)[: (scores > least).sum().clamp(min=1)]
