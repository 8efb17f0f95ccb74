"""Generated images, labels and projects."""

import io
import shutil

import numpy as np
from PIL import Image

from iadet import Project
from iadet.formats import coco, output
from iadet.formats.labels import Dataset, LabelledImage, Shape
from iadet.records import LabelClass

SMALL, BOXES_AN_IMAGE = (320, 240), 10
CLASSES = [f"class {number}" for number in range(200)]
COMMON, RARE = CLASSES[0], CLASSES[-1]
"""The first is in half of the images, and the last in one of twenty."""


def photo(width, height, seed=0):
    """Smooth shapes under grain, which compresses about as a photograph does."""
    dice = np.random.default_rng(seed)
    shapes = Image.fromarray(dice.integers(0, 240, (6, 8, 3), np.uint8)).resize((width, height))
    grain = dice.integers(0, 12, (256, width, 1), np.uint8)
    return Image.fromarray(np.asarray(shapes) + np.resize(grain, (height, width, 1)))


def write_photos(folder, count, size=SMALL, different=300, quality=40):
    """Returns their names. The pictures repeat, but no two files have the same bytes."""
    folder.mkdir(parents=True)
    pictures = [io.BytesIO() for _ in range(min(count, different))]
    for seed, encoded in enumerate(pictures):
        photo(*size, seed).save(encoded, "JPEG", quality=quality)
    names = [f"{folder.name}{number:07}.jpg" for number in range(count)]
    for number, name in enumerate(names):
        (folder / name).write_bytes(pictures[number % different].getvalue() + name.encode())
    return names


def random_boxes(count, size=SMALL, seed=0):
    """Each is a class name and corners."""
    dice = np.random.default_rng(seed)
    corners = dice.uniform(0, 0.9, (count, 2))
    boxes = (np.hstack([corners, corners + dice.uniform(0.01, 0.1, (count, 2))]) * (size * 2)).round(2).tolist()
    places = dice.integers(1, len(CLASSES), count) * (dice.random(count) > 0.067)
    return [(CLASSES[place], tuple(box)) for place, box in zip(places, boxes, strict=True)]


def write_labels(file, names, size=SMALL, split="train"):
    shapes = (Shape(*box) for box in random_boxes(BOXES_AN_IMAGE * len(names), size))
    images = [
        LabelledImage(number, name, *size, [next(shapes) for _ in range(BOXES_AN_IMAGE)], split)
        for number, name in enumerate(names, 1)
    ]
    classes = [LabelClass(place + 1, name, place + 1, place) for place, name in enumerate(CLASSES)]
    output.write_file(file, coco.write(Dataset(file.parent, classes, images)))


def labelled(count, kept, scratch):
    """The images and a fresh copy of their project: `count` are done, and a tenth as many, in `new`, are not.

    Their labels are also in `labels.json`, beside the folder.
    """
    home = kept / str(count)
    if not (home / "project").exists():
        shutil.rmtree(home, ignore_errors=True)
        write_labels(home / "labels.json", write_photos(home / "images", count))
        write_photos(home / "images/new", max(count // 10, 500))
        with Project(home / "images", home / "making") as project:
            project.import_labels(home / "labels.json")
            project.folder.measure_all(record.id for record in project.store.images.all())
            project.folder.hash_labelled()
        (home / "making").rename(home / "project")
    return home / "images", shutil.copytree(home / "project", scratch / "project")
