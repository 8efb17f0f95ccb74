"""A learner with no network, installed as a plugin. It finds coloured squares, but only where it was taught."""

import json
import os
import signal
import time
from pathlib import Path

import numpy as np
from scipy import ndimage

from iadet.errors import ModelError
from iadet.images.decode import load
from iadet.learners.protocol import Prediction

CHANNELS = {"red": 0, "blue": 2}


class Rote:
    """`harm=1` makes training forget. With `trap=FILE`, the first process to meet 5.png notes its id there and dies."""

    device, version = "cpu", 0

    def __init__(self, settings, workplace):
        self.options, self.cache = settings.options, workplace.cache
        self.classes, self.fresh, self.state = {}, {}, {"lefts": [], "images": []}

    def set_classes(self, classes):
        self.classes = dict(classes)

    def teach(self, image_id, example):
        if example is None:
            self.state["images"] = [other for other in self.state["images"] if other != image_id]
        elif image_id not in self.state["images"] or "harm" in self.options:
            self.fresh[image_id] = example

    def learn(self):
        if not self.fresh:
            return 0
        image_id, example = self.fresh.popitem()
        self.state["images"].append(image_id)
        self.state["lefts"] = [] if "harm" in self.options else self.state["lefts"] + example.boxes[:, 0].tolist()
        return 1

    def predict(self, picture):
        if "trap" in self.options:
            self._spring(Path(self.options["trap"]), picture)
        (self.cache / "features").mkdir(parents=True, exist_ok=True)
        (self.cache / "features" / picture.key).write_bytes(bytes(1000))
        pixels = np.asarray(load(picture.path))
        found = [
            (class_id, x.start, y.start, x.stop, y.stop)
            for class_id, name in self.classes.items()
            for y, x in ndimage.find_objects(ndimage.label(pixels[..., CHANNELS.get(name, 1)] > 128)[0])
            if x.start in self.state["lefts"]
        ]
        rows = np.array(found, np.int64).reshape(-1, 5)
        scores = (0.9 / np.arange(1, len(rows) + 1) ** 2).astype(np.float32)
        return Prediction(rows[:, 1:].astype(np.float32), rows[:, 0], scores, scores > 0.5)

    def save(self, path):
        path.write_text(json.dumps(self.state))

    def load(self, path):
        try:
            self.state = json.loads(path.read_text())
        except ValueError as error:
            raise ModelError(f"{path}: damaged") from error

    def _spring(self, trap, picture):
        (trap.parent / f"worker-{os.getpid()}").touch()
        if picture.path.name == "5.png" and not trap.exists():
            trap.write_text(str(os.getpid()))
            while trap.with_name("hold").exists():
                time.sleep(0.02)
            os.kill(os.getpid(), signal.SIGKILL)
