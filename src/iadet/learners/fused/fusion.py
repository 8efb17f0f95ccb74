"""From the frozen networks' output to boxes with their chances. The worker and the exported model both run this."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torchvision.ops import nms

from iadet.learners.fused.candidates import Borrowed, Cells, from_detector, from_head, overlap
from iadet.learners.fused.evidence import ALONE, DETECTED, GLANCED, Claims, evidence
from iadet.learners.fused.head import Head
from iadet.learners.fused.refiner import Refiner

PROPOSE_ABOVE = 1 / 3
"""A wrong box costs one click and a missing one two."""
KEEP_ABOVE = 0.002
SAME_OBJECT_IOU = 0.5
DETECTOR_PASSES, HEAD_PASSES = 1, 3
BLENDS = (
    torch.tensor(
        [
            # The detector's box and its refinement, then the head's and its three.
            [4, 0, 0, 0, 0, 0],
            [3, 1, 0, 0, 0, 0],
            [2, 1, 0, 1, 0, 0],
            [1, 1, 0, 1, 1, 0],
            [0, 0, 4, 0, 0, 0],
            [0, 0, 2, 2, 0, 0],
            [0, 0, 1, 2, 1, 0],
            [0, 0, 0, 2, 2, 0],
            [0, 0, 0, 0, 2, 2],
        ]
    )
    / 4
)
FIRST_BLENDS = (6, 0)
"""For a box of the head alone, and for one that the detector found."""


@dataclass
class Policy:
    """What has been learned of each class, outside the networks."""

    columns: Tensor
    """The head's output for it."""
    known: Tensor
    """Whether the head can tell it from background."""
    habits: Tensor
    """(classes, 3), as `evidence` takes them."""
    stand_ins: Tensor
    leaders: Tensor
    blends: Tensor
    """(classes, 2): rows of BLENDS."""
    weights: Tensor
    """(classes, 3, kinds of evidence)."""

    @property
    def recalls(self) -> Tensor:
        """The share of its objects that the detector finds."""
        return self.habits[:, 2]


@dataclass
class Candidates:
    """Lengths are shares of the picture's sides."""

    boxes: Tensor
    labels: Tensor
    sources: Tensor
    """ALONE, DETECTED or GLANCED."""
    evidence: Tensor
    versions: Tensor
    """(N, 6, 4): what BLENDS mix. A source that missed the object borrows the other's."""
    chances: Tensor

    def best(self) -> tuple[Tensor, Tensor, Tensor]:
        """One box for each object, with its chance and its class, best first."""
        kept = nms(self.boxes, self.chances, SAME_OBJECT_IOU)
        kept = kept[self.chances[kept] > KEEP_ABOVE]
        return self.boxes[kept], self.chances[kept], self.labels[kept]


def read_cells(policy: Policy, head: Head, grid: Tensor) -> Cells:
    logits, boxes = head(grid[None])
    size = torch._shape_as_tensor(grid)[:2].flip(0).to(boxes)
    return Cells(boxes[0].clamp(min=0).minimum(size.repeat(2)), logits[0][:, policy.columns].sigmoid(), size)


def glance(policy: Policy, detections: Tensor, size: Tensor) -> Candidates:
    """The detector's boxes alone. `detections` are rows of a box, in shares, and its chance of each COCO class."""
    found = _borrow(policy, detections, size, None)
    nothing, versions = torch.zeros_like(found.scores), found.boxes[:, None].expand(-1, 6, -1)
    claims = Claims(
        found.boxes, found.labels, nothing == 0, nothing, nothing, nothing, found.scores, found.purity, found.copies
    )
    return _weighed(policy, claims, versions, None, size)


def look(
    policy: Policy, cells: Cells, refiner: Refiner, planes: tuple[Tensor, Tensor], detections: Tensor
) -> Candidates:
    """The boxes of both sources, refined on `planes`."""
    cells = Cells(cells.boxes, cells.scores * policy.known, cells.size)
    ours, theirs = from_head(cells), _borrow(policy, detections, cells.size, cells)
    our_versions, our_fits = refiner.refine(planes, ours.boxes, cells.size, HEAD_PASSES)
    their_versions, their_fits = refiner.refine(planes, theirs.boxes, cells.size, DETECTOR_PASSES)
    overlaps = overlap(theirs.boxes, our_versions[:, 1]) * (theirs.labels[:, None] == ours.labels)
    agreement, twins = overlaps.max(1)
    paired = agreement > 0.5
    twin_versions = torch.where(paired[:, None, None], our_versions[twins], their_versions[:, [0, 1, 1, 1]])
    alone = (overlaps * (theirs.scores[:, None] > 0.3)).amax(0) <= 0.5
    nothing = torch.zeros_like(ours.scores)

    def both(of_detector: Tensor, of_head: Tensor) -> Tensor:
        return torch.cat([of_detector, of_head[alone]])

    versions = both(torch.cat([their_versions, twin_versions], 1), our_versions[:, [0, 1, 0, 1, 2, 3]])
    labels, detected = both(theirs.labels, ours.labels), both(torch.ones_like(agreement), nothing) > 0
    blends = torch.where(detected, policy.blends[labels, 1], policy.blends[labels, 0])
    claims = Claims(
        (BLENDS.to(versions)[blends][..., None] * versions).sum(1),
        labels,
        detected,
        both(ours.scores[twins] * paired, ours.scores),
        both(their_fits, our_fits) - 0.6,
        *(both(column, nothing) for column in (agreement, theirs.scores, theirs.purity, theirs.copies)),
    )
    return _weighed(policy, claims, versions, cells, cells.size)


def _borrow(policy: Policy, detections: Tensor, size: Tensor, cells: Cells | None) -> Borrowed:
    return from_detector(detections[:, :4] * size.repeat(2), detections[:, 4:], policy.stand_ins, policy.leaders, cells)


def _weighed(policy: Policy, claims: Claims, versions: Tensor, cells: Cells | None, size: Tensor) -> Candidates:
    facts = evidence(claims, cells, size, policy.habits[claims.labels])
    with_head = policy.known[claims.labels] * float(cells is not None) > 0
    sources = torch.where(claims.detected, torch.where(with_head, DETECTED, GLANCED), ALONE)
    chances = (facts * policy.weights.flatten(0, 1)[claims.labels * 3 + sources]).sum(1).sigmoid()
    # Each source gives its best box even when it has none.
    real = torch.where(claims.detected, claims.detector_scores, claims.head_scores) > 0.01
    return Candidates(
        claims.boxes / size.repeat(2), claims.labels, sources, facts, versions / size.repeat(2), chances * real
    )
