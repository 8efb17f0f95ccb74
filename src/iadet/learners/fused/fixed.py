"""The baseline that other tools offer as auto-annotation: the COCO detector, which learns nothing."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from iadet.errors import ModelError
from iadet.learners.device import choose_device
from iadet.learners.fused.coco import LONGEST_SIDE, CocoDetector
from iadet.learners.fused.options import Options
from iadet.learners.graph import sides, write_graph
from iadet.learners.options import parse_options
from iadet.learners.protocol import Example, Exported, LearnerSettings, Picture, Prediction, Workplace
from iadet.learners.weights import reading_weights, write_weights

PROPOSE_ABOVE = 0.9
KEEP_ABOVE = 0.01


class _Chosen(nn.Module):
    """The detector's boxes of some of its classes, best first."""

    def __init__(self, detector: CocoDetector, indices: list[int]) -> None:
        super().__init__()
        self._detector, self._indices, self.network = detector, indices, detector.network

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        height, width = sides(image)
        return _choose(self._detector.run(image), self._indices, torch.stack([width, height] * 2))


def _choose(rows: Tensor, indices: list[int], size: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    scores, labels = rows[:, 4:][:, indices].max(1)
    best = scores.argsort(descending=True)[: (scores > KEEP_ABOVE).sum()]
    return rows[best][:, :4] * size, scores[best], labels[best]


class FixedDetector:
    """Proposes the detector's boxes for classes that have the name of one of its own."""

    def __init__(self, settings: LearnerSettings, workplace: Workplace) -> None:
        device = choose_device(settings)
        self.device, self.version = str(device), 0
        self._options, self._workplace = parse_options(settings, Options), workplace
        self._detector = CocoDetector(self._options, workplace, device)
        self._indices: dict[int, int] = {}

    def set_classes(self, classes: Mapping[int, str]) -> None:
        found = {class_id: self._detector.index_of(name) for class_id, name in classes.items()}
        self._indices = {class_id: index for class_id, index in found.items() if index is not None}
        self.version += 1

    def teach(self, image_id: int, example: Example | None) -> None:
        pass

    def learn(self) -> int:
        return 0

    def predict(self, picture: Picture) -> Prediction:
        if not self._indices:
            return Prediction()
        rows, size = torch.from_numpy(self._detector.rows(picture)), torch.tensor([picture.width, picture.height] * 2)
        boxes, scores, labels = (values.numpy() for values in _choose(rows, list(self._indices.values()), size))
        return Prediction(boxes, np.array(list(self._indices))[labels], scores, scores > PROPOSE_ABOVE)

    def export_onnx(self, path: Path) -> Exported:
        if not self._indices:
            raise ModelError("the fixed detector knows none of the project's classes, so there is no model to export")
        exact = msgspec.structs.replace(self._options, precision="float32")
        write_graph(
            _Chosen(CocoDetector(exact, self._workplace, torch.device("cpu")), list(self._indices.values())), path
        )
        return Exported(list(self._indices), LONGEST_SIDE, PROPOSE_ABOVE)

    def save(self, path: Path) -> None:
        write_weights(path, "fixed", {}, {})

    def load(self, path: Path) -> None:
        with reading_weights(path, "fixed"):
            pass
