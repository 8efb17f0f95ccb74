"""The offline study of `benchmarks/orders.py rivals`: ways to choose, judged with a stand-in detector.

The stand-in is two ridge regressions on frozen DINOv2 patches, 144 an image: is this patch on an object, and where are
that object's sides. It trains in milliseconds, and is far weaker than the default learner.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from PIL import ImageEnhance

from iadet.boxes import area, iou, stack
from iadet.evaluation.records import Labelled
from iadet.evaluation.robot import judge
from iadet.evaluation.scoring import average_precision
from iadet.images.decode import load
from iadet.learners.protocol import Prediction
from iadet.learners.sketching import PATCHES
from iadet.project.queue import AHEAD, SAMPLE_EVERY
from iadet.records import Proposal
from iadet.selection import picking
from iadet.selection.probe import Probe

GRID_PATCHES, FEATURES = 144, 160
SCENES, VARIANTS, TEST_SHARE = 8, 6, 0.3
MOST_BOXES, PROPOSE_ABOVE, SHORTLIST = 12, 0.5, 40


@dataclass
class Item:
    """An image with its true boxes, in shares of its sides."""

    truth: Labelled
    sketch: np.ndarray
    patches: np.ndarray
    centres: np.ndarray


class Tokens:
    """The encoder's output for each image, kept in a folder. Variants above 0 are slightly moved and lit."""

    def __init__(self, sketcher, folder):
        self.sketcher, self.folder = sketcher, folder
        folder.mkdir(parents=True, exist_ok=True)

    def get(self, path, patches, variant=0):
        file = self.folder / f"{path.parents[1].name}-{path.stem}-{variant}-{patches}.npz"
        if not file.exists():
            side = round(14 * math.sqrt(patches))
            whole, grid = self.sketcher.tokens(varied(load(path, (side, side)), variant), patches)
            np.savez(file, whole=whole.astype(np.float16), grid=grid.astype(np.float16))
        return np.load(file)

    def sketch(self, path, variant=0):
        whole = self.get(path, PATCHES, variant)["whole"].astype(np.float32)
        return whole / np.linalg.norm(whole)

    @cache  # noqa: B019 - one of these lives as long as the script
    def grid(self, path, variant):
        return self.sketch(path, variant), self.get(path, GRID_PATCHES, variant)["grid"]

    def item(self, image, variant=0):
        sketch, grid = self.grid(image.picture.path, variant)
        y, x = np.indices(grid.shape[:2]).reshape(2, -1) + 0.5
        centres = np.stack([x / grid.shape[1], y / grid.shape[0]], 1)
        return Item(replace(image, boxes=moved(image, variant)), sketch, grid.reshape(len(centres), -1), centres)


def variation(variant):
    """The part of the image that a near copy shows, and its brightness."""
    chance = np.random.default_rng(variant)
    margins = chance.uniform(0, 0.04, 4) * bool(variant)
    return np.array([0, 0, 1, 1]) + margins * [1, 1, -1, -1], chance.uniform(0.9, 1.1) if variant else 1.0


def varied(pixels, variant):
    window, light = variation(variant)
    return ImageEnhance.Brightness(pixels.crop(tuple(window * (pixels.size * 2)))).enhance(light)


def moved(image, variant):
    """The image's boxes in a near copy, as shares of its sides."""
    start, end = np.tile(variation(variant)[0].reshape(2, 2), 2)
    size = np.array([image.picture.width, image.picture.height] * 2)
    return [replace(box, box=tuple(((box.box / size - start) / (end - start)).clip(0, 1))) for box in image.boxes]


class StandIn:
    def __init__(self):
        self.squares = np.stack([np.diag([ridge] * FEATURES + [1e-3]) for ridge in (100.0, 30.0)])
        self.products, self.weights = np.zeros((2, FEATURES + 1, 4)), None

    def teach(self, item):
        boxes, on_object, sides = stack(b.box for b in item.truth.objects), *np.zeros((2, len(item.centres), 4))
        for box in boxes[np.argsort(-area(boxes))]:  # a small object wins a patch from a large one
            reach = np.hstack([item.centres - box[:2], box[2:] - item.centres])
            inside = reach.min(1) > 0.1 * (box[2:] - box[:2]).min()
            inside[reach.min(1).argmax()] = True
            on_object[inside], sides[inside] = 1, np.log(reach[inside].clip(min=0) + 0.1)
        on = on_object[:, 0] > 0
        for head, (patches, targets) in enumerate([(item.patches, on_object), (item.patches[on], sides[on])]):
            self.squares[head] += patches.T @ patches
            self.products[head] += patches.T @ targets

    def train(self):
        self.weights = np.linalg.solve(self.squares, self.products).astype(np.float32)

    def scores(self, item):
        return item.patches @ self.weights[0, :, 0]

    def predict(self, item):
        """Each patch votes for a box, and a box is the mean of the votes that agree with it."""
        scores = self.scores(item)
        on = scores > 0.1
        reach = np.exp((item.patches[on] @ self.weights[1]).clip(max=1)) - 0.1
        votes = (np.tile(item.centres[on], 2) + reach.clip(min=0.005) * [-1, -1, 1, 1]).clip(0, 1)
        scores, agree, left, found = scores[on], iou(votes, votes), np.ones(on.sum(), bool), []
        while left.any() and len(found) < MOST_BOXES:
            best = np.argmax(scores * left)
            voters = left & (agree[best] > 0.3)
            box = np.average(votes[voters], 0, scores[voters] ** 2)
            found.append([*box, scores[best]])
            left &= ~voters & ~((item.centres[on] > box[:2]) & (item.centres[on] < box[2:])).all(1)
        rows = np.array(found, np.float32).reshape(-1, 5)
        return Prediction(rows[:, :4], np.ones(len(rows), np.int64), rows[:, 4], rows[:, 4] > PROPOSE_ABOVE)


def make_task(tokens, holding, empty, kind, seed):
    """A pool in a seeded order, and a test set. A `copies` pool repeats the first SCENES images."""
    chance = np.random.default_rng(seed)
    rest, empty = list(chance.permutation(holding[SCENES:])), list(chance.permutation(empty))
    held_out = round(TEST_SHARE * len(holding))
    test, pool = rest[:held_out], [(image, 0) for image in holding[:SCENES] + rest[held_out:]]
    if kind == "empty":
        test += empty[:held_out]
        pool += [(image, 0) for image in empty[held_out:][: 9 * len(pool)]]
    elif kind == "copies":
        pool += [(holding[index % SCENES], 1 + index // SCENES % VARIANTS) for index in range(9 * len(pool))]
    items = [tokens.item(*pool[index]) for index in chance.permutation(len(pool))]
    test = [tokens.item(image) for image in test]
    some = np.concatenate([item.patches for item in items[:: 1 + len(items) // 100]])
    some = some.astype(np.float32)
    directions = np.linalg.eigh(some.T @ some)[1][:, -FEATURES:]
    for item in items + test:
        item.patches = np.pad(item.patches.astype(np.float32) @ directions, ((0, 0), (0, 1)), constant_values=1)
    return items, test


def choose(way, pool, sketches, done, waiting, detector, chance):
    """The next images after those that are `done` or `waiting`. It reads the boxes of the `done` alone."""
    free = np.setdiff1d(np.arange(len(pool)), done + waiting)
    if way == "random":
        return free[:AHEAD]
    targets = np.array([bool(pool[row].truth.objects) for row in done], np.float32)
    scores, _ = Probe(sketches).fit(np.array(done, np.int64), targets, np.ones_like(targets))
    if way == "uncertainty":  # of the detector, which can afford to look at a shortlist only
        shortlist = chance.permutation(free)[:SHORTLIST]
        doubts = [(0.5 - np.abs(detector.scores(pool[row]) - 0.5)).clip(min=0.25).mean() for row in shortlist]
        return shortlist[np.argsort(doubts)[::-1][:AHEAD]]
    if way == "BADGE":  # k-means++ on the gradient that the probe's own guess would give it
        chances = scores[free].clip(0.02, 0.98)
        gradients, picked = (chances - chances.round())[:, None] * sketches[free], []
        distances = (gradients**2).sum(1)
        for _ in range(min(AHEAD, len(free))):
            odds = distances.astype(float) + 1e-12
            odds[picked] = 0
            picked.append(chance.choice(len(free), p=odds / odds.sum()))
            distances = np.minimum(distances, ((gradients - gradients[picked[-1]]) ** 2).sum(1))
        return free[picked]
    seen = sketches[done + waiting]
    if way == "k-centre":
        return free[picking.farthest(sketches[free], np.ones(len(free), np.float32), seen, AHEAD)]
    return free[picking.informative(sketches[free], scores[free], targets, seen, AHEAD)]


def ap50(detector, test, name):
    found = [detector.predict(item) for item in test]
    if not any(len(one.boxes) for one in found):
        return 0.0
    return average_precision([item.truth for item in test], found, {name: 1})[0]


def final_ap50(pool, test, name):
    detector = StandIn()
    for item in pool:
        detector.teach(item)
    detector.train()
    return ap50(detector, test, name)


def interactions_to(goal, way, pool, test, name, seed):
    """What the robot has spent when test AP50 first reaches `goal`. Choices lag the labels, as in the queue."""
    detector, sketches, chance = StandIn(), np.stack([item.sketch for item in pool]), np.random.default_rng(seed)
    done, waiting, spent, tested = [], list(range(AHEAD)), 0, 0
    detector.train()
    while waiting:
        following = choose(way, pool, sketches, done, waiting, detector, chance).tolist() if done else []
        taken = {*done, *waiting, *following}
        if following and len(done) % SAMPLE_EVERY < AHEAD and way != "random":
            following[-1:] = [row for row in range(len(pool)) if row not in taken][:1] or following[-1:]
        for row in waiting:
            found = detector.predict(pool[row])
            shown = [Proposal(name, tuple(box), 1.0) for box in found.boxes[found.proposed].tolist()]
            spent += judge(shown, pool[row].truth.objects, 0.5).interactions
            detector.teach(pool[row])
        detector.train()
        done, waiting = done + waiting, following if done else list(range(AHEAD, 2 * AHEAD))
        if spent > 1.12 * tested:
            tested = spent
            if ap50(detector, test, name) >= goal:
                break
    return spent
