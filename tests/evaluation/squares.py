"""Datasets of coloured squares on black, and learners that find them with no network."""

import json
import random
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from iadet.errors import ModelError
from iadet.learners.protocol import Prediction

CHANNELS = {"red": 0, "blue": 2}
CELL = 10


def write_image(images, labels, stem, names, seed=0, cells=8):
    """One square for each of `names`; a name that ends in ? is a difficult one."""
    images.mkdir(parents=True, exist_ok=True)
    labels.mkdir(parents=True, exist_ok=True)
    picture, objects = Image.new("RGB", (cells * CELL, cells * CELL)), ""
    chance = random.Random(f"{seed}{stem}")
    for name, cell in zip(names, chance.sample(range(cells * cells), len(names)), strict=True):
        x, y = cell % cells * CELL + 1, cell // cells * CELL + 1
        ImageDraw.Draw(picture).rectangle((x, y, x + 7, y + 7), name.rstrip("?"))
        objects += (
            f"<object><name>{name.rstrip('?')}</name><difficult>{int('?' in name)}</difficult><bndbox>"
            f"<xmin>{x + 1}</xmin><ymin>{y + 1}</ymin><xmax>{x + 8}</xmax><ymax>{y + 8}</ymax></bndbox></object>"
        )
    picture.putpixel((0, 0), (chance.randrange(99), chance.randrange(99), chance.randrange(99)))  # no two are copies
    picture.save(images / f"{stem}.png")
    (labels / f"{stem}.xml").write_text(f"<annotation><filename>{stem}.png</filename>{objects}</annotation>")


def write_dataset(folder, contents, seed=0, cells=8):
    for number, names in enumerate(contents):
        write_image(folder / "images", folder / "labels", f"{number:03}", names, seed, cells)
    return folder


def install_plugins(folder, monkeypatch):
    """Make this module look like an installed package, to this process and to those it starts."""
    package = folder / "squares-1.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: squares\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(
        "[iadet.learners]\nperfect = squares:Perfect\nstudent = squares:Student\nabsent = squares:absent\n"
        "[iadet.orders]\nbackwards = squares:Backwards\n"
    )
    (folder / "squares.py").write_text(Path(__file__).read_text())
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))


class Silent:
    device, version = "cpu", 0

    def __init__(self, settings, workplace):
        self.settings, self.classes, self.examples, self.trained = settings, {}, {}, 0

    def set_classes(self, classes):
        self.classes = dict(classes)

    def teach(self, image_id, example):
        self.examples[image_id] = example

    def learn(self):
        return 0

    def predict(self, picture):
        return Prediction()

    def save(self, path):
        path.write_text(json.dumps(self.trained))

    def load(self, path):
        self.trained = json.loads(path.read_text())


class Perfect(Silent):
    shift = 0

    def predict(self, picture):
        with Image.open(picture.path) as image:
            pixels = np.asarray(image)
        found = [
            (class_id, (columns.start + self.shift, rows.start, columns.stop + self.shift, rows.stop))
            for class_id, name in self.classes.items()
            for rows, columns in ndimage.find_objects(ndimage.label(pixels[..., CHANNELS.get(name, 0)] > 128)[0])
        ]
        boxes = np.array([box for _, box in found], np.float32).reshape(-1, 4)
        class_ids = np.array([class_id for class_id, _ in found], np.int64)
        return Prediction(boxes, class_ids, np.ones(len(found), np.float32), np.ones(len(found), bool))


class Student(Perfect):
    """Trains on a batch of 10 four times for each example, and finds one more square an image for each 120 trained."""

    def __init__(self, settings, workplace):
        super().__init__(settings, workplace)
        self.steps = 0

    def learn(self):
        if self.steps >= 4 * len(self.examples):
            return 0
        batch = self.settings.batch_size or 10
        self.steps, self.version, self.trained = self.steps + 1, self.version + 1, self.trained + batch
        return batch

    def predict(self, picture):
        found, count = super().predict(picture), self.trained // 120
        return Prediction(found.boxes[:count], found.class_ids[:count], found.scores[:count], found.proposed[:count])


def absent(settings, workplace):
    raise ModelError("the weights could not be downloaded")


class Backwards:
    def __init__(self, store):
        self.store = store

    def choose(self, count, without):
        return self.store.images.first_open("sort_key", 1000, without)[::-1][:count]
