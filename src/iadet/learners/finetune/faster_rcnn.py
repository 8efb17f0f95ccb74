"""Faster R-CNN on a ResNet-50 with a feature pyramid."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss
from torchvision.models.detection import FasterRCNN, FasterRCNN_ResNet50_FPN_Weights
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.rpn import concat_box_prediction_layers
from torchvision.ops import FrozenBatchNorm2d

from iadet.learners.finetune import starts
from iadet.learners.finetune.columns import ClassColumns
from iadet.learners.finetune.detector import Detector, class_losses
from iadet.learners.finetune.options import Options
from iadet.learners.finetune.samples import Target
from iadet.learners.protocol import Workplace

USUAL_SIDE = 800
SMOOTHING = 1 / 9


class FasterRcnn(Detector):
    batch_size, max_gradient_norm, suppression_iou = 4, 10.0, 0.5

    def __init__(self, options: Options, workplace: Workplace) -> None:
        super().__init__(options, options.size or USUAL_SIDE)
        coco = FasterRCNN_ResNet50_FPN_Weights.COCO_V1
        tensors = starts.detector_tensors(options, coco, workplace)
        columns = starts.column_count(tensors, "roi_heads.box_predictor.cls_score.bias")
        norm = nn.BatchNorm2d if options.start == "random" else FrozenBatchNorm2d
        # Regions cost the same at any size, so their usual numbers follow the input's area.
        share = max((self.size / USUAL_SIDE) ** 2, 1 / 8)
        self.network = FasterRCNN(
            resnet_fpn_backbone(backbone_name="resnet50", weights=None, norm_layer=norm),
            columns,
            rpn_pre_nms_top_n_train=round(2000 * max(share, 1)),
            rpn_pre_nms_top_n_test=round(1000 * max(share, 1)),
            rpn_post_nms_top_n_train=round(2000 * share),
            rpn_post_nms_top_n_test=round(1000 * share),
            box_batch_size_per_image=round(512 * share),
        )
        resnet = self.network.backbone.body
        if tensors is not None:
            starts.fill(self.network, tensors, options.start)
            self.learn_names(starts.coco_names(options, coco, columns))
        elif options.start == "imagenet":
            starts.fill(resnet, starts.imagenet_tensors(starts.RESNET50, workplace), starts.RESNET50)
        head, background = self.network.roi_heads.box_predictor, 0 if self.named else None
        head.cls_score = ClassColumns(head.cls_score, background)
        head.bbox_pred = ClassColumns(head.bbox_pred, background, values=4)
        self.freeze(resnet, stem=[resnet.conv1, resnet.layer1])

    def loss(self, images: Tensor, targets: Sequence[Target]) -> Tensor:
        features = self.network.backbone(images)
        proposals, anchors, objectness, offsets = self._propose(images, features)
        first_stage = sum(map(self._proposal_loss, anchors, objectness, offsets, targets))
        truth = [{"boxes": target.boxes, "labels": target.columns} for target in targets]
        regions, _, columns, wanted = self.network.roi_heads.select_training_samples(proposals, truth)
        logits, corrections = self._judge(features, regions)
        classes = torch.cat(list(map(class_losses, logits.split(list(map(len, regions))), columns, regions, targets)))
        columns = torch.cat(columns)
        found = columns > 0
        corrections = corrections.unflatten(1, (-1, 4))[found, columns[found]]
        boxes = smooth_l1_loss(corrections, torch.cat(wanted)[found], beta=SMOOTHING, reduction="sum")
        return first_stage / len(images) + (classes.sum() + boxes) / max(len(columns), 1)

    def detect(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = self.network.backbone(image)
        regions = self._propose(image, features)[0]
        logits, corrections = self._judge(features, regions)
        return logits, self.network.roi_heads.box_coder.decode_single(corrections, regions[0]).unflatten(1, (-1, 4))

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=5e-3, momentum=0.9, weight_decay=1e-4)

    def _propose(
        self, images: Tensor, features: dict[str, Tensor]
    ) -> tuple[list[Tensor], list[Tensor], Tensor, Tensor]:
        """For each image: its regions, its anchors, and their logits and offsets."""
        rpn, levels, count = self.network.rpn, list(features.values()), len(images)
        sizes = [(self.size, self.size)] * count
        by_level, offsets = rpn.head(levels)
        anchors = rpn.anchor_generator(ImageList(images, sizes), levels)
        objectness, offsets = concat_box_prediction_layers(by_level, offsets)
        boxes = rpn.box_coder.decode(offsets.detach(), anchors).view(count, -1, 4)
        regions, _ = rpn.filter_proposals(boxes, objectness, sizes, [level[0].numel() for level in by_level])
        return regions, anchors, objectness.view(count, -1), offsets.view(count, -1, 4)

    def _proposal_loss(self, anchors: Tensor, objectness: Tensor, offsets: Tensor, target: Target) -> Tensor:
        rpn = self.network.rpn
        (labels,), (boxes,) = rpn.assign_targets_to_anchors([anchors], [{"boxes": target.boxes}])
        # This stage knows no classes: an anchor is background only where every class was looked for.
        labels[(labels == 0) & (target.unknown(anchors) | target.possible[1:].any())] = -1
        (found,), (empty,) = rpn.fg_bg_sampler([labels])
        found, chosen = found.bool(), (found | empty).bool()
        wanted = rpn.box_coder.encode_single(boxes[found], anchors[found])
        total = smooth_l1_loss(offsets[found], wanted, beta=SMOOTHING, reduction="sum")
        total = total + binary_cross_entropy_with_logits(objectness[chosen], labels[chosen], reduction="sum")
        samples: int = rpn.fg_bg_sampler.batch_size_per_image
        return total / samples

    def _judge(self, features: dict[str, Tensor], regions: list[Tensor]) -> tuple[Tensor, Tensor]:
        """(regions, columns) logits and (regions, 4 x columns) corrections."""
        heads = self.network.roi_heads
        pooled = heads.box_roi_pool(features, regions, [(self.size, self.size)] * len(regions))
        logits, corrections = heads.box_predictor(heads.box_head(pooled))
        return logits, corrections
