"""A frozen detector of COCO's classes."""

import functools
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torchvision.ops import box_convert

from iadet.boxes import Floats
from iadet.images.decode import load
from iadet.learners.fused.frozen import Outputs, as_input, as_pixels, choose_precision, freeze, running
from iadet.learners.fused.options import Options
from iadet.learners.graph import resized, sides
from iadet.learners.hub import fetch
from iadet.learners.pretrained import loading
from iadet.learners.protocol import Picture, Workplace

INPUT_PIXELS = 600 * 800
LONGEST_SIDE = 2000
OTHER_NAMES = {
    "aeroplane": "airplane",
    "aircraft": "airplane",
    "bike": "bicycle",
    "cattle": "cow",
    "human": "person",
    "lorry": "truck",
    "motorbike": "motorcycle",
    "pedestrian": "person",
    "people": "person",
    "phone": "cellphone",
    "plane": "airplane",
    "sofa": "couch",
    "television": "tv",
    "tvmonitor": "tv",
}


@functools.cache
def _network(folder: Path, device: torch.device, precision: str) -> Any:
    from transformers import AutoModelForObjectDetection

    with loading(folder):
        network = freeze(AutoModelForObjectDetection.from_pretrained(folder), device, precision)
    if precision == "bfloat16" and (boxes := getattr(network, "bbox_predictor", None)):
        # bfloat16 would round a side to 1/256 of the picture.
        boxes.register_forward_pre_hook(lambda _, given: given[0].float())
        boxes.forward = torch.autocast(device.type, enabled=False)(boxes.forward)
    return network


class CocoDetector:
    def __init__(self, options: Options, workplace: Workplace, device: torch.device) -> None:
        # Integers move the detector's weak boxes, which the editor does not show but which count towards AP.
        self._device, self._precision = device, choose_precision(options.precision, device, exact=workplace.unhurried)
        if (options.precision, self._precision) == ("auto", "bfloat16") and options.detector != Options().detector:
            self._precision = "float32"  # DETR's successors would round their boxes in every layer
        self.network = _network(fetch(options.detector, workplace), device, self._precision)
        self._outputs = Outputs(workplace.cache, f"{options.detector} {self._precision}")
        self._indices = {_plain(name): int(index) for index, name in self.network.config.id2label.items()}
        self.class_count: int = self.network.config.num_labels

    def index_of(self, name: str) -> int | None:
        """The detector's class of this name, in the singular or the plural."""
        name = _plain(name)
        forms = (OTHER_NAMES.get(form, form) for form in (name, name.removesuffix("s"), name.removesuffix("es")))
        return next((self._indices[form] for form in forms if form in self._indices), None)

    def nothing(self) -> Floats:
        """What `rows` would be if the detector found nothing."""
        return np.zeros((1, 4 + self.class_count), np.float32)

    def rows(self, picture: Picture) -> Floats:
        """Each is a box, in shares of the picture's sides, then its chance of each class."""

        def compute() -> Floats:
            height, width = map(int, _input_shape(*torch.tensor([picture.height, picture.width]).float()))
            image = load(picture.path, (width, height)).resize((width, height), Image.Resampling.BICUBIC)
            return self._detect(as_pixels(image, self._device)).cpu().numpy()

        return np.array(self._outputs.get(picture.key, compute))

    def run(self, image: Tensor) -> Tensor:
        """`rows` for (height, width, 3) pixels, in a way that can be traced."""
        return self._detect(resized(image, *_input_shape(*sides(image))))

    def _detect(self, pixels: Tensor) -> Tensor:
        with running(self._device, self._precision):
            found = self.network(as_input(pixels))
        logits = found.logits[0].float()
        # DETR has a last class for "no object"; its successors score each class by itself.
        chances = logits.softmax(1)[:, :-1] if logits.shape[1] > self.class_count else logits.sigmoid()
        return torch.cat([box_convert(found.pred_boxes[0].float(), "cxcywh", "xyxy").clamp(0, 1), chances], 1)


def _input_shape(height: Tensor, width: Tensor) -> tuple[Tensor, Tensor]:
    scale = (INPUT_PIXELS / (height * width)).sqrt()
    return (height * scale).round().clamp(32, LONGEST_SIDE), (width * scale).round().clamp(32, LONGEST_SIDE)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())
