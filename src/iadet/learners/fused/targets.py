"""What the head should answer in a window of a grid, and its loss. Lengths are in patches."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.ops import generalized_box_iou_loss

from iadet.boxes import Flags, Floats, Ints, area, paired_iou

MIDDLE = 0.6
"""Cells this near an object's centre, as a share of its half side, answer for it."""
LEAST_QUALITY = 0.3
CELLS_PER_OBJECT = 8


@dataclass
class Targets:
    """Cells are counted through the whole batch."""

    cells: Ints
    """(P,) the cells that answer for an object."""
    boxes: Floats
    classes: Ints
    shares: Floats
    """(P,) each cell's share of its object."""
    known: Flags
    """(cells, classes) where the answer is known."""

    @classmethod
    def of(cls, centres: Floats, boxes: Floats, classes: Ints, ignored: Floats, covered: Flags) -> "Targets":
        near = ((boxes[:, 2:] > 0) & (boxes[:, :2] < centres[-1] + 0.25)).all(1)
        boxes, classes = boxes[near], classes[near]
        offsets = _offsets(centres, boxes)
        answers = offsets < MIDDLE
        # However small an object, the cell that holds its centre answers for it.
        holder = np.floor(boxes[:, :2] + boxes[:, 2:]) / 2 + 0.25
        answers |= (centres[:, None, 0] == holder[:, 0]) & (centres[:, None, 1] == holder[:, 1])
        cells = np.flatnonzero(answers.any(1))
        owners = np.where(answers[cells], area(boxes), np.inf).argmin(1) if len(cells) else cells
        known = covered & ~(_offsets(centres, ignored) < 1).any(1, keepdims=True)
        known[cells, classes[owners]] = True
        shares = (1 / np.bincount(owners)[owners]).astype(np.float32)
        return cls(cells, boxes[owners], classes[owners], shares, known)

    @classmethod
    def joined(cls, windows: list["Targets"]) -> "Targets":
        return cls(
            np.concatenate([w.cells + index * len(w.known) for index, w in enumerate(windows)]),
            np.concatenate([w.boxes for w in windows]),
            np.concatenate([w.classes for w in windows]),
            np.concatenate([w.shares for w in windows]),
            np.concatenate([w.known for w in windows]),
        )

    def loss(self, logits: Tensor, boxes: Tensor) -> Tensor:
        """Quality focal loss, so that a score predicts its box's IoU, and GIoU loss on the boxes."""
        cells, wanted, classes, shares, known = (
            torch.from_numpy(array).to(logits.device)
            for array in (self.cells, self.boxes, self.classes, self.shares, self.known)
        )
        logits, boxes = logits.flatten(0, 1), boxes.flatten(0, 1)[cells]
        quality = torch.zeros_like(logits)
        reached = paired_iou(boxes.detach().cpu().numpy(), self.boxes).clip(min=LEAST_QUALITY)
        quality[cells, classes] = torch.from_numpy(reached).to(logits.device)
        focal = (
            F.binary_cross_entropy_with_logits(logits, quality, reduction="none") * (logits.sigmoid() - quality) ** 2
        )
        looseness: Tensor = generalized_box_iou_loss(boxes, wanted)
        # Each object counts about the same, or large ones would drown out the small.
        weights, emphasis = known.float(), (CELLS_PER_OBJECT * shares).clamp(max=CELLS_PER_OBJECT / 2)
        weights[cells, classes] = emphasis
        scoring = (focal * weights).sum() / emphasis.sum().clamp(min=CELLS_PER_OBJECT)
        return scoring + 2 * (looseness * shares).sum() / shares.sum().clamp(min=1)


def _offsets(centres: Floats, boxes: Floats) -> Floats:
    """(cells, boxes): 0 at a box's centre and 1 on its border."""
    middle, half = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2 + 1e-6
    x, y = (np.abs(centres[:, None, axis] - middle[:, axis]) / half[:, axis] for axis in (0, 1))
    offsets: Floats = np.maximum(x, y)
    return offsets
