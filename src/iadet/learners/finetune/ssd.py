"""SSD300 on VGG16, the paper's detector."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import smooth_l1_loss
from torchvision.models.detection import SSD300_VGG16_Weights, ssd300_vgg16
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import box_iou

from iadet.learners.finetune import starts
from iadet.learners.finetune.columns import ClassColumns
from iadet.learners.finetune.detector import Detector, class_losses
from iadet.learners.finetune.options import SSD_SIDE, Options
from iadet.learners.finetune.samples import Target
from iadet.learners.protocol import Workplace

NEGATIVES_PER_POSITIVE = 3


class Ssd300(Detector):
    batch_size, max_gradient_norm, suppression_iou = 8, 35.0, 0.45

    def __init__(self, options: Options, workplace: Workplace) -> None:
        super().__init__(options, SSD_SIDE)
        coco = SSD300_VGG16_Weights.COCO_V1
        tensors = starts.detector_tensors(options, coco, workplace)
        columns = starts.column_count(tensors, "head.classification_head.module_list.0.bias", anchors=4)
        self.network = ssd300_vgg16(weights=None, weights_backbone=None, num_classes=columns)
        body = self.network.backbone
        vgg = nn.Sequential(*body.features, *body.extra[0][:-1])
        if tensors is not None:
            starts.fill(self.network, tensors, options.start)
            self.learn_names(starts.coco_names(options, coco, columns))
            # torchvision's detectors of this kind were trained on another scale of pixels than its ImageNet VGG.
            self.mean[:, 0, 0] = 255 * torch.tensor(self.network.transform.image_mean)
            self.std[:, 0, 0] = 255 * torch.tensor(self.network.transform.image_std)
        elif options.start == "imagenet":
            starts.fill(
                nn.ModuleDict({"features": vgg}), starts.imagenet_tensors(starts.VGG16, workplace), starts.VGG16
            )
        layers = self.network.head.classification_head.module_list
        for level, anchors in enumerate(self.network.anchor_generator.num_anchors_per_location()):
            layers[level] = ClassColumns(layers[level], 0 if self.named else None, anchors=anchors)
        self.freeze(vgg, stem=[vgg[:4]])

    def loss(self, images: Tensor, targets: Sequence[Target]) -> Tensor:
        batch_logits, batch_offsets, anchors = self._run(images)
        total, positives = images.new_zeros(()), 0
        for logits, offsets, target in zip(batch_logits, batch_offsets, targets, strict=True):
            columns = torch.zeros_like(anchors[:, 0], dtype=torch.int64)
            if len(target.boxes):
                matches = self.network.proposal_matcher(box_iou(target.boxes, anchors))
                found = matches >= 0
                columns[found] = target.columns[matches[found]]
                wanted = self.network.box_coder.encode_single(target.boxes[matches[found]], anchors[found])
                total = total + smooth_l1_loss(offsets[found], wanted, reduction="sum")
            losses, count = class_losses(logits, columns, anchors, target), int(columns.count_nonzero())
            negatives = losses[columns == 0]
            # An empty image gives its hardest negatives too.
            hardest = negatives.topk(min(NEGATIVES_PER_POSITIVE * max(count, 1), len(negatives))).values
            total, positives = total + losses[columns > 0].sum() + hardest.sum(), positives + count
        return total / max(positives, 1)

    def detect(self, image: Tensor) -> tuple[Tensor, Tensor]:
        (logits,), (offsets,), anchors = self._run(image)
        return logits, self.network.box_coder.decode_single(offsets, anchors)[:, None].expand(-1, logits.shape[1], -1)

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=1e-3, momentum=0.9, weight_decay=5e-4)

    def _run(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(B, anchors, columns) logits, (B, anchors, 4) offsets and the (anchors, 4) anchors."""
        features = list(self.network.backbone(images).values())
        scorer = self.network.head.classification_head
        scorer.num_columns = len(scorer.module_list[0].biases)
        anchors = self.network.anchor_generator(ImageList(images, [(SSD_SIDE, SSD_SIDE)]), features)[0]
        return scorer(features), self.network.head.regression_head(features), anchors
