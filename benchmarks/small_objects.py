"""How late proposals come for 20-pixel objects in 12-megapixel pictures, and how many of them are right.

    python benchmarks/small_objects.py

The pictures are generated: pale ovals on a mottled ground. Two are labelled, and the third is predicted.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from iadet.boxes import best_overlap, stack
from iadet.learners import make_learner
from iadet.learners.protocol import Example, LearnerSettings, Picture, Workplace

SIZE, SIDE, OBJECTS, TRAINING_SECONDS = (4000, 3000), 20, 60, 15


def drawn(path, chance):
    ground = Image.fromarray(chance.integers(40, 150, (150, 200, 3), np.uint8)).resize(SIZE, Image.Resampling.BICUBIC)
    corners = chance.uniform(0, np.array(SIZE) - 2 * SIDE, (OBJECTS, 2)).round()
    boxes = np.hstack([corners, corners + (SIDE * chance.uniform(0.8, 1.2, (OBJECTS, 2))).round()])
    for x1, y1, x2, y2 in boxes:
        ImageDraw.Draw(ground).ellipse((x1, y1, x2 - 1, y2 - 1), tuple(chance.integers(170, 230, 3)))
    ground.save(path, quality=90)
    return Example(Picture(path, *SIZE), stack(boxes), np.ones(OBJECTS, np.int64), stack([]), frozenset({1}))


with tempfile.TemporaryDirectory() as folder:
    chance = np.random.default_rng(0)
    *taught, unseen = (drawn(Path(folder, f"{number}.jpg"), chance) for number in range(3))
    learner = make_learner(LearnerSettings(), Workplace(Path(folder, "cache")))
    learner.set_classes({1: "oval"})
    started = time.perf_counter()
    for number, example in enumerate(taught):
        learner.teach(number, example)
        learner.learn()
        learner.learn()
    print(f"taking up two labelled pictures: {time.perf_counter() - started:.0f} s")
    started = time.perf_counter()
    while time.perf_counter() - started < TRAINING_SECONDS and learner.learn():
        pass
    print(f"training: {time.perf_counter() - started:.0f} s")
    started = time.perf_counter()
    found = learner.predict(unseen.picture)
    seconds = time.perf_counter() - started
    right = (best_overlap(unseen.boxes, found.boxes[found.proposed]) >= 0.5).sum()
    print(f"a new picture: {seconds:.0f} s; {found.proposed.sum()} proposed, {right} of {OBJECTS} found")
