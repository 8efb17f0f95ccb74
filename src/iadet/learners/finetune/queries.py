"""A detector of `transformers`. Each of its queries gives one box, and is matched to at most one object.

The network stays whole, and new class columns read what its own class layer reads. One loss therefore serves every
architecture, and unlike their own losses it can leave the unknown untaught.
"""

from collections.abc import Sequence
from typing import Any

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torchvision.ops import box_convert, generalized_box_iou

from iadet.errors import ModelError
from iadet.learners.finetune import starts
from iadet.learners.finetune.columns import ClassColumns
from iadet.learners.finetune.detector import Detector, class_losses
from iadet.learners.finetune.options import Options
from iadet.learners.finetune.pretrained import read_input_format, read_network
from iadet.learners.finetune.samples import Target
from iadet.learners.hub import fetch
from iadet.learners.protocol import Workplace

L1_WEIGHT, GIOU_WEIGHT, BACKGROUND_WEIGHT = 5.0, 2.0, 0.1
"""As in DETR."""
RESNET_STEM = ("conv1", "layer1")


class QueryDetector(Detector):
    batch_size, max_gradient_norm, suppression_iou = 4, 0.1, None

    def __init__(self, name: str, options: Options, workplace: Workplace) -> None:
        folder = fetch(name, workplace)
        usual_side, mean, std = read_input_format(folder)
        super().__init__(options, options.size or usual_side, mean, std)
        self.network = read_network(name, folder, options).eval()
        backbone = self._backbone()
        resnet = next((part for part in backbone.modules() if all(hasattr(part, n) for n in RESNET_STEM)), None)
        if options.start == "imagenet":
            if resnet is None:
                raise ModelError(f"{name}: start=imagenet needs a detector whose backbone is timm's ResNet-50")
            starts.fill(resnet, starts.imagenet_tensors(starts.RESNET50, workplace), starts.RESNET50)
        self._class_layer = self._find_class_layer(name)
        layer, labels = self.network.get_submodule(self._class_layer), self.network.config.id2label
        self.learn_names(labels)
        has_background = layer.out_features == len(labels) + 1  # the others score each class with a sigmoid
        self.scorer = ClassColumns(layer, -1 if self.named and has_background else None)
        self.freeze(backbone, stem=[resnet.get_submodule(part) for part in RESNET_STEM] if resnet else [])

    def loss(self, images: Tensor, targets: Sequence[Target]) -> Tensor:
        classes, weights, boxes = [], [], []
        for logits, places, target in zip(*self._run(images), targets, strict=True):
            box_costs = self._box_costs(places, target.boxes)
            costs = (box_costs - logits.softmax(1)[:, target.columns]).detach().nan_to_num(0, 0, 0)
            queries, objects = (torch.tensor(index) for index in linear_sum_assignment(costs.cpu()))
            columns = target.columns.new_zeros(len(logits))
            columns[queries] = target.columns[objects]
            classes.append(class_losses(logits, columns, places.detach(), target))
            weights.append(torch.where(columns > 0, 1.0, BACKGROUND_WEIGHT))
            boxes.append(box_costs[queries, objects])
        weight, matched = torch.cat(weights), torch.cat(boxes)
        return (torch.cat(classes) * weight).sum() / weight.sum() + matched.sum() / max(len(matched), 1)

    def detect(self, image: Tensor) -> tuple[Tensor, Tensor]:
        (logits,), (boxes,) = self._run(image)
        return logits, boxes[:, None].expand(-1, logits.shape[1], -1)

    def optimiser(self) -> torch.optim.Optimizer:
        backbone = set(self._backbone().parameters())
        groups = [
            {"params": self._backbone().parameters(), "lr": 2.5e-6},
            {"params": [each for each in self.network.parameters() if each not in backbone], "lr": 2.5e-5},
            {"params": self.scorer.parameters(), "lr": 2.5e-3},
        ]
        return torch.optim.AdamW(groups, weight_decay=1e-4, fused=True)

    def _run(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """(B, queries, columns) logits and (B, queries, 4) boxes."""
        inputs: list[Tensor] = []
        layer = self.network.get_submodule(self._class_layer)
        with layer.register_forward_pre_hook(lambda _, given: inputs.extend(given)):
            boxes = self.network(pixel_values=images).pred_boxes
        return self.scorer(inputs[-1]), box_convert(boxes, "cxcywh", "xyxy") * self.size

    def _box_costs(self, places: Tensor, boxes: Tensor) -> Tensor:
        """(queries, objects)"""
        ours, theirs = (box_convert(each, "xyxy", "cxcywh") / self.size for each in (places, boxes))
        overlap: Tensor = generalized_box_iou(places, boxes)
        distance: Tensor = (ours[:, None] - theirs).abs().sum(2)
        return L1_WEIGHT * distance + GIOU_WEIGHT * (1 - overlap)

    def _backbone(self) -> Any:
        parts = (part for name, part in self.network.named_modules() if name.endswith("backbone"))
        return next(parts, self.network.base_model)

    def _find_class_layer(self, model: str) -> str:
        """The name of the decoder's class layer that runs last. Architectures differ in what they call it."""
        ran: list[str] = []
        hooks = [
            layer.register_forward_pre_hook(lambda *_, name=name: ran.append(name))
            for name, layer in self.network.named_modules()
            if isinstance(layer, nn.Linear) and "class" in name and "enc_" not in name
        ]
        try:
            with torch.no_grad():
                output = self.network(pixel_values=torch.zeros(1, 3, self.size, self.size))
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"{model}: does not run at size={self.size}: {error}") from error
        for hook in hooks:
            hook.remove()
        if not ran or "pred_boxes" not in output:
            raise ModelError(f"{model}: gives no box and class for each query, so it cannot be fine-tuned here")
        return ran[-1]
