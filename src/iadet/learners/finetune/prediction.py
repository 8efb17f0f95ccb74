"""From a network's scores to the boxes of one picture."""

import copy
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn
from torchvision.ops import batched_nms

from iadet.learners.finetune.detector import Detector
from iadet.learners.finetune.samples import pixels_of
from iadet.learners.graph import resized, sides, write_graph
from iadet.learners.protocol import Exported, Picture, Prediction

THRESHOLD = 0.7
"""The paper's: a box is proposed from this score on, and the best box always."""
WEAKEST_SHARE = 0.02
"""Boxes are returned down to this share of the best score."""
LONGEST_ASPECT = 4
"""Up to this shape, an image that is reduced to the exported input size still fills the network's square."""


@torch.no_grad()
def predict(detector: Detector, picture: Picture, columns: Mapping[int, int]) -> Prediction:
    """`columns` gives the column of each class id that is to be predicted."""
    extent = torch.tensor([picture.width, picture.height] * 2)
    boxes, scores, class_ids = _find(detector, pixels_of(picture, detector.size), extent, columns)
    proposed = scores >= THRESHOLD
    proposed[:1] = True
    return Prediction(boxes.numpy(), class_ids.numpy(), scores.numpy(), proposed.numpy())


def export(detector: Detector, columns: Mapping[int, int], class_ids: list[int], path: Path) -> Exported:
    labels = {class_ids.index(class_id): column for class_id, column in columns.items()}
    write_graph(_Whole(copy.deepcopy(detector).cpu(), labels), path)
    return Exported(class_ids, LONGEST_ASPECT * detector.size, THRESHOLD)


class _Whole(nn.Module):
    def __init__(self, detector: Detector, columns: Mapping[int, int]) -> None:
        super().__init__()
        self.detector, self._columns = detector, columns

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (height, width), side = sides(image), self.detector.size
        pixels = resized(image, side, side, "bilinear").permute(2, 0, 1)
        return _find(self.detector, pixels, torch.stack([width, height] * 2), self._columns)


def _find(
    detector: Detector, pixels: Tensor, extent: Tensor, columns: Mapping[int, int]
) -> tuple[Tensor, Tensor, Tensor]:
    """Boxes, scores and keys of `columns`, best first. It is traced for export, so it never branches on a value."""
    logits, boxes = detector.detect(detector.normalise([pixels]))
    chosen = list(columns.values())
    scores = logits[:, [0, *chosen]].softmax(1)[:, 1:].cpu()
    boxes = ((boxes[:, chosen].cpu() / detector.size).clamp(0, 1) * extent).flatten(0, 1)
    keys, scores = torch.tensor(list(columns)).expand_as(scores).flatten(), scores.flatten()
    scores = torch.where(scores.isfinite() & (boxes[:, 2:] - boxes[:, :2] >= 1).all(1), scores, -1.0)
    scores = torch.cat([scores, torch.zeros(1)])  # so that there is a best one
    usable = (scores >= WEAKEST_SHARE * scores.max())[:-1].nonzero()[:, 0]
    boxes, scores, keys = boxes[usable], scores[usable], keys[usable]
    if detector.suppression_iou is None:
        order = scores.sort(dim=0, descending=True).indices
    else:
        order = batched_nms(boxes, scores, keys, detector.suppression_iou)
    return boxes[order], scores[order], keys[order]
