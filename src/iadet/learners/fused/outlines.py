"""For each cell, the box of what lies there and its score, from which a click is answered: (cells, 5), in shares."""

import torch
from torch import Tensor

from iadet.learners.fused.candidates import Cells
from iadet.learners.fused.head import cell_centres
from iadet.learners.fused.views import View


def of_head(cells: Cells) -> Tensor:
    return torch.cat([cells.boxes / cells.size.repeat(2), cells.scores.amax(1, keepdim=True)], 1)


def of_detector(detections: Tensor, view: View) -> Tensor:
    """Before the head has seen a box, any object that the detector knows will do, whatever its class."""
    boxes, chances = detections[:, :4], detections[:, 4:].sum(1).clamp(max=1)
    centres = cell_centres(view.rows, view.columns, boxes.device) / torch.tensor([view.columns, view.rows])
    offsets = (2 * centres[:, None] - boxes[:, :2] - boxes[:, 2:]).abs() / (boxes[:, 2:] - boxes[:, :2] + 1e-6)
    scores, best = (chances * (1 - offsets.amax(2)).clamp(min=0)).max(1)
    return torch.cat([boxes[best], scores[:, None]], 1) * (scores[:, None] > 0)
