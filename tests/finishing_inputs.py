"""Pictures of red and blue squares, and a learner that finds them and knows which it was taught."""

import json
import random
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from iadet import Box, LearnerSettings
from iadet.errors import ModelError
from iadet.images.decode import read_header
from iadet.learners.protocol import Prediction

SPOTTER = LearnerSettings("spotter")
CHANNELS = {"red": 0, "blue": 2}


def write_pictures(folder, count):
    """The boxes of each, by name. One in four is empty, and each square is brighter than the last picture's."""
    folder.mkdir()
    truth, chance = {}, random.Random(0)
    for index in range(count):
        picture, boxes = Image.new("RGB", (120, 80)), []
        for cell in chance.sample(range(6), index % 4):
            x, y, name = cell % 3 * 40 + 4, cell // 3 * 40 + 4, chance.choice(list(CHANNELS))
            colour = tuple((170 + index) * (channel == CHANNELS[name]) for channel in range(3))
            ImageDraw.Draw(picture).rectangle((x, y, x + 19, y + 19), colour)
            boxes.append(Box(name, (x, y, x + 20, y + 20)))
        picture.putpixel((0, 0), (0, index, 0))
        picture.save(folder / f"{index:02}.png")
        truth[f"{index:02}.png"] = boxes
    return truth


def install(folder, monkeypatch):
    """Make this module look like an installed package, to this process and to those it starts."""
    (package := folder / "finishing_inputs-1.0.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: finishing_inputs\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[iadet.learners]\nspotter = finishing_inputs:Spotter\n")
    (folder / "finishing_inputs.py").write_text(Path(__file__).read_text())
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))


class Spotter:
    """Like a network, it repeats the labels of a picture that it trained on, right or wrong."""

    device = "cpu"

    def __init__(self, settings, workplace):
        self.options, self.version, self.examples, self.owed, self.trained = settings.options, 0, {}, 0, False

    def set_classes(self, classes):
        self.classes = dict(classes)

    def teach(self, image_id, example):
        self.examples[image_id], self.owed = example, 1

    def learn(self):
        owed, self.owed = self.owed, 0
        self.version, self.trained = self.version + owed, self.trained or bool(owed)
        return owed

    def predict(self, picture):
        if "broken" in self.options:
            raise ModelError("the device is out of memory")
        time.sleep(float(self.options.get("seconds", 0)))
        while (gate := self.options.get("gate")) and picture.path.name >= Path(gate).read_text():
            time.sleep(0.01)
        read_header(picture.path)
        for example in self.examples.values():
            if example and example.covers and example.picture == picture:
                sure = np.ones(len(example.boxes), np.float32)
                return Prediction(example.boxes, example.class_ids, sure, sure > 0)
        with Image.open(picture.path) as image:
            pixels = np.asarray(image) * self.trained
        found = [
            (class_id, (columns.start, rows.start, columns.stop, rows.stop), pixels[rows, columns].max() / 255)
            for class_id, name in self.classes.items()
            for rows, columns in ndimage.find_objects(ndimage.label(pixels[..., CHANNELS.get(name, 1)] > 128)[0])
        ]
        return Prediction(
            np.array([box for _, box, _ in found], np.float32).reshape(-1, 4),
            np.array([class_id for class_id, _, _ in found], np.int64),
            np.array([score for _, _, score in found], np.float32),
            np.ones(len(found), bool),
        )

    def save(self, path):
        path.write_text(json.dumps(self.trained))

    def load(self, path):
        self.trained = json.loads(path.read_text())
