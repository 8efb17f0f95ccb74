"""A learner that counts its examples, and fails as a real one can, when told to."""

import os
import signal
from pathlib import Path

import numpy as np

from iadet.errors import ModelError
from iadet.learners.protocol import Prediction

OUT_OF_MEMORY = "CUDA out of memory. Tried to allocate 2.00 GiB."


class Frail:
    def __init__(self, settings, workplace):
        self.device = "cuda" if settings.device == "auto" else settings.device
        self.version = self.seen = 0
        self._options, self._batch_size, self._examples = settings.options, settings.batch_size or 4, set()

    def set_classes(self, classes):
        pass

    def teach(self, image_id, example):
        (self._examples.add if example else self._examples.discard)(image_id)

    def learn(self):
        if self.seen >= len(self._examples):
            return 0
        if self.device == "cuda" and self._batch_size > int(self._options.get("room", 99)):
            raise RuntimeError(OUT_OF_MEMORY)
        self.seen, self.version = len(self._examples), self.version + 1
        return 1

    def predict(self, picture):
        box = np.array([[50, 50, 60 + self.seen, 70]], np.float32)
        return Prediction(box, np.array([1]), np.array([0.9], np.float32), np.array([True]))

    def save(self, path):
        path.write_text("half")
        if (order := Path(self._options.get("kill", path / "never"))).exists():
            order.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        path.write_text(str(self.seen).ljust(int(self._options.get("bytes", 0))))

    def load(self, path):
        if self.device == "cuda" and self._options.get("room") == "0":
            raise ModelError(f"{path}: damaged or unfit weights: {OUT_OF_MEMORY}")
        self.seen = int(path.read_text())
