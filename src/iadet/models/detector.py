"""A model as plain data that can go to any process, and what runs it there."""

import hashlib
import shutil
import tempfile
import threading
import weakref
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from iadet import cache
from iadet.boxes import Floats, Ints
from iadet.learners.protocol import Learner, LearnerSettings, Picture, sure_of
from iadet.models.onnx_file import Metadata, OnnxDetector
from iadet.models.stored import build
from iadet.records import LabelClass

_building = threading.Lock()
"""`transformers` changes global state while it loads a network."""


@dataclass(frozen=True)
class Recipe:
    origin: Path
    content: NDArray[np.uint8]
    """The weights or the ONNX file. A copy, since a worker may publish newer weights at any moment."""
    classes: list[LabelClass]
    settings: LearnerSettings
    metadata: Metadata | None = None
    """Of an ONNX file."""

    @cached_property
    def digest(self) -> str:
        """Changes with whatever changes the boxes."""
        digest = hashlib.sha256(self.content.data)
        digest.update(repr((self.classes, self.settings.name, sorted(self.settings.options.items()))).encode())
        return digest.hexdigest()


@dataclass(frozen=True)
class Boxes:
    """Best first, inside the image."""

    corners: Floats
    scores: Floats
    class_ids: Ints


class Detector:
    """For one thread at a time. It keeps nothing of the images that it has seen."""

    def __init__(self, recipe: Recipe, settings: LearnerSettings) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="iadet-predict-"))
        weakref.finalize(self, shutil.rmtree, self.scratch, ignore_errors=True)
        self.learner: Learner | OnnxDetector
        if recipe.metadata:
            content = recipe.content.tobytes()
            self.learner = OnnxDetector(recipe.origin, content, recipe.metadata, settings.device, settings.threads)
            return
        recipe.content.tofile(weights := self.scratch / "weights.safetensors")
        classes = {item.id: item.name for item in recipe.classes}
        with _building:
            self.learner = build(settings, weights, classes, self.scratch, recipe.origin, unhurried=True)
        weights.unlink()  # a worker that is killed cleans nothing up

    def detect(self, picture: Picture, min_score: float | None) -> Boxes:
        """Without `min_score`, the boxes that are good enough to propose."""
        try:
            found = self.learner.predict(picture)
        finally:
            cache.trim(self.scratch, 0)
        corners = found.boxes.clip(0, np.array([picture.width, picture.height] * 2, np.float32))
        has_area = (corners[:, 2:] - corners[:, :2] > 0.01).all(1)
        kept = has_area & (sure_of(self.learner, found) if min_score is None else found.scores >= min_score)
        return Boxes(corners[kept], found.scores[kept], found.class_ids[kept])
