"""From a network's scores to the boxes of one picture."""

from collections.abc import Mapping

import torch
from torchvision.ops import batched_nms

from iadet.learners.finetune.detector import Detector
from iadet.learners.finetune.samples import pixels_of
from iadet.learners.protocol import Picture, Prediction

THRESHOLD = 0.7
"""The paper's: a box is proposed from this score on, and the best box always."""
WEAKEST_SHARE = 0.02
"""Boxes are returned down to this share of the best score."""


@torch.no_grad()
def predict(detector: Detector, picture: Picture, columns: Mapping[int, int]) -> Prediction:
    """`columns` gives the column of each class id that is to be predicted."""
    logits, boxes = detector.detect(detector.normalise([pixels_of(picture, detector.size)]))
    chosen = list(columns.values())
    scores = logits[:, [0, *chosen]].softmax(1)[:, 1:].cpu()
    boxes = (boxes[:, chosen].cpu() / detector.size).clamp(0, 1) * torch.tensor([picture.width, picture.height] * 2)
    class_ids = torch.tensor(list(columns)).expand_as(scores)
    usable = scores.isfinite() & (boxes[..., 2:] - boxes[..., :2] >= 1).all(2)
    if not usable.any():
        return Prediction()
    usable &= scores >= WEAKEST_SHARE * scores[usable].max()
    boxes, scores, class_ids = boxes[usable], scores[usable], class_ids[usable]
    if detector.suppression_iou is None:
        order = scores.argsort(descending=True, stable=True)
    else:
        order = batched_nms(boxes, scores, class_ids, detector.suppression_iou)
    proposed = scores[order] >= THRESHOLD
    proposed[0] = True
    return Prediction(boxes[order].numpy(), class_ids[order].numpy(), scores[order].numpy(), proposed.numpy())
