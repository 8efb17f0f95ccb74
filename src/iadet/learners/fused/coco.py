"""A frozen detector of COCO's classes."""

import functools
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torchvision.ops import box_convert

from iadet.boxes import Floats
from iadet.images.decode import load
from iadet.learners.fused.frozen import Outputs, as_input, choose_precision, freeze, running
from iadet.learners.fused.options import Options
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


@dataclass(frozen=True)
class Detections:
    boxes: Floats
    """(N, 4) in pixels."""
    chances: Floats
    """(N, the detector's classes)."""


@functools.cache
def _network(folder: Path, device: torch.device) -> Any:
    from transformers import AutoModelForObjectDetection

    with loading(folder):
        return freeze(AutoModelForObjectDetection.from_pretrained(folder), device)


class CocoDetector:
    def __init__(self, options: Options, workplace: Workplace, device: torch.device) -> None:
        self._network = _network(fetch(options.detector, workplace), device)
        self._device, self._precision = device, choose_precision(options.precision, device)
        self._outputs = Outputs(workplace.cache, options.detector)
        self._indices = {_plain(name): int(index) for index, name in self._network.config.id2label.items()}
        self.class_count: int = self._network.config.num_labels

    def index_of(self, name: str) -> int | None:
        """The detector's class of this name, in the singular or the plural."""
        name = _plain(name)
        forms = (OTHER_NAMES.get(form, form) for form in (name, name.removesuffix("s"), name.removesuffix("es")))
        return next((self._indices[form] for form in forms if form in self._indices), None)

    def nothing(self) -> Detections:
        return Detections(np.zeros((0, 4), np.float32), np.zeros((0, self.class_count), np.float32))

    def detect(self, picture: Picture) -> Detections:
        rows = np.array(self._outputs.get(picture.key, lambda: self._run(picture)))
        return Detections(rows[:, :4] * np.array([picture.width, picture.height] * 2, np.float32), rows[:, 4:])

    def _run(self, picture: Picture) -> Floats:
        scale = math.sqrt(INPUT_PIXELS / (picture.width * picture.height))
        width, height = (min(max(round(side * scale), 32), LONGEST_SIDE) for side in (picture.width, picture.height))
        image = load(picture.path, (width, height)).resize((width, height), Image.Resampling.BICUBIC)
        with running(self._device, self._precision):
            found = self._network(as_input(image, self._device))
        logits = found.logits[0].float()
        # DETR has a last class for "no object"; its successors score each class by itself.
        chances = logits.softmax(1)[:, :-1] if logits.shape[1] > self.class_count else logits.sigmoid()
        boxes = box_convert(found.pred_boxes[0].float(), "cxcywh", "xyxy").clamp(0, 1)
        return torch.cat([boxes, chances], 1).cpu().numpy()


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())
