"""The baseline that other tools offer as auto-annotation: the COCO detector, which learns nothing."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from iadet.learners.device import choose_device
from iadet.learners.fused.coco import CocoDetector
from iadet.learners.fused.options import Options
from iadet.learners.options import parse_options
from iadet.learners.protocol import Example, LearnerSettings, Picture, Prediction, Workplace
from iadet.learners.weights import reading_weights, write_weights

PROPOSE_ABOVE = 0.9
KEEP_ABOVE = 0.01


class FixedDetector:
    """Proposes the detector's boxes for classes that have the name of one of its own."""

    def __init__(self, settings: LearnerSettings, workplace: Workplace) -> None:
        device = choose_device(settings)
        self.device, self.version = str(device), 0
        self._detector = CocoDetector(parse_options(settings, Options), workplace, device)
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
        found = self._detector.detect(picture)
        chances = found.chances[:, list(self._indices.values())]
        scores, class_ids = chances.max(1), np.array(list(self._indices))[chances.argmax(1)]
        best = np.argsort(-scores)[: np.count_nonzero(scores > KEEP_ABOVE)]
        return Prediction(found.boxes[best], class_ids[best], scores[best], scores[best] > PROPOSE_ABOVE)

    def save(self, path: Path) -> None:
        write_weights(path, "fixed", {}, {})

    def load(self, path: Path) -> None:
        with reading_weights(path, "fixed"):
            pass
