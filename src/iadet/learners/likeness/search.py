"""Find the rest: match the examples, let the surest matches join them, and match again."""

import math

import numpy as np
from scipy import ndimage
from scipy.special import expit

from iadet.boxes import Floats, best_overlap, paired_iou
from iadet.learners.likeness.sampling import coarsened, unit
from iadet.learners.likeness.template import CORE, RIM, centred, describe, matches

MOST_EXAMPLES, MOST_FOUND = 50, 3000
ROUNDS, MOST_JOINING = 2, 40
LARGEST_SIDE = 9
"""In cells. Larger examples are looked for on a coarser grid."""
BLUR = 0.06
"""In sides of the examples."""
SAME_OBJECT_IOU = 0.3
CUT_SIDE_WEIGHT = 0.3
OUTWARD = np.array([(-1, 0), (0, -1), (1, 0), (0, 1)], np.float32)
"""For each edge of a box, in the order of its corners."""
INSIDE_EDGE, OUTSIDE_EDGE, EDGE_PULL = 0.4, 0.58, 0.2
"""In sides: where each edge is probed, from the centre, and how far it moves if the object fills that place."""
BIAS = -3.0
WEIGHTS = np.array([6.3, 2.4, -3.1, -2.1], np.float32)
"""Log odds of a right box, by logistic regression, for: the examples' stuff, their layout, going on past the edges,
and having had to be reshaped."""
REJECTION_WEIGHT, REJECTION_MARGIN = 30.0, 0.07
"""A box loses odds once it is clearly more like a rejected one than like any example."""


class Search:
    def __init__(self, grid: Floats, examples: Floats, rejected: Floats) -> None:
        """Boxes are in cells. The second half of the grid's features is texture."""
        limits = np.array(grid.shape[1::-1] * 2, np.float32)
        size = _usual_size(examples[-MOST_EXAMPLES:], limits)
        self._step = np.float32(max(math.ceil(math.sqrt(size.prod()) / LARGEST_SIDE), 1))
        self._size, self._limits = size / self._step, limits / self._step
        self._decided = np.concatenate([examples, rejected]) / self._step
        self._examples = examples[-MOST_EXAMPLES:] / self._step
        self._grid, blur = coarsened(grid, int(self._step)), BLUR * math.sqrt(self._size.prod())
        if blur > 0.3:  # less changes nothing
            self._grid = ndimage.gaussian_filter(self._grid, blur, mode="nearest", radius=1, axes=(0, 1))
        self._wanted = describe(self._grid, self._examples)
        self._unwanted = describe(self._grid, rejected[-MOST_EXAMPLES:] / self._step)

    def run(self) -> tuple[Floats, Floats]:
        """Boxes apart from the examples and the rejected, and the chance that each is right."""
        template = self._wanted.mean(0)
        for _ in range(ROUNDS):
            _, chances, looks = self._round(template, MOST_JOINING)
            template = (self._wanted.sum(0) + np.tensordot(chances, looks, 1)) / (len(self._wanted) + chances.sum())
        boxes, chances, _ = self._round(template, MOST_FOUND)
        return boxes * self._step, chances

    def _round(self, template: Floats, most: int) -> tuple[Floats, Floats, Floats]:
        found = matches(self._grid, template, self._size, most + len(self._decided))
        found = found[best_overlap(found, self._decided) < SAME_OBJECT_IOU][:most]
        looks, boxes = describe(self._grid, found), self._reshaped(found, template)
        odds = BIAS + self._evidence(found, boxes, looks, template) @ WEIGHTS
        if len(self._unwanted):
            stuff = unit(CORE @ looks)
            unwanted, wanted = ((stuff @ unit(CORE @ given).T).max(1) for given in (self._unwanted, self._wanted))
            odds -= REJECTION_WEIGHT * (unwanted - wanted - REJECTION_MARGIN).clip(min=0)
        return boxes, expit(odds), looks

    def _evidence(self, found: Floats, boxes: Floats, looks: Floats, template: Floats) -> Floats:
        """(boxes, len(WEIGHTS))."""
        stuff = unit(CORE @ looks)
        goes_on = np.einsum("bef,bf->b", unit(self._edges(found, OUTSIDE_EDGE)), stuff) / len(OUTWARD)
        alike = stuff @ unit(CORE @ template), _layout(looks) @ _layout(template[None])[0]
        return np.stack([*alike, goes_on, 1 - paired_iou(boxes, found)], 1)

    def _reshaped(self, boxes: Floats, template: Floats) -> Floats:
        """Each edge moves out if more of the object lies at it than at the examples' edges, and in if less."""
        around, contrast = RIM @ template, (CORE - RIM) @ template
        usual = centred(self._examples.reshape(-1, 2, 2).mean(1), self._size)
        filled, usually = (
            ((self._edges(some, INSIDE_EDGE) - around) @ contrast / (contrast @ contrast + 1e-6)).clip(-0.7, 1.5)
            for some in (boxes, usual)
        )
        moved: Floats = boxes + EDGE_PULL * (filled - usually.mean()) * (OUTWARD @ self._size)
        return moved.clip(0, self._limits)

    def _edges(self, boxes: Floats, distance: float) -> Floats:
        """(boxes, 4, features), along the middle of each edge."""
        points = np.concatenate([OUTWARD * distance + OUTWARD[:, ::-1] * along for along in (-0.18, 0, 0.18)])
        along: Floats = np.mean(np.split(describe(self._grid, boxes, points), 3, 1), 0)
        return along


def _usual_size(boxes: Floats, limits: Floats) -> Floats:
    """A side that the picture's border cuts counts for less, and as no shorter than the box's other side."""
    sizes = (boxes[:, 2:] - boxes[:, :2]).clip(min=1e-3)
    cut = (boxes[:, :2] < 0.3) | (boxes[:, 2:] > limits[2:] - 0.3)
    sizes = np.where(cut, sizes.max(1, keepdims=True), sizes)
    usual: Floats = np.exp(np.average(np.log(sizes), 0, np.where(cut, CUT_SIDE_WEIGHT, 1))).astype(np.float32)
    return usual


def _layout(looks: Floats) -> Floats:
    """How the texture varies over each box, as a unit vector."""
    texture = looks[..., looks.shape[2] // 2 :]
    return unit((texture - texture.mean(1, keepdims=True)).reshape(len(looks), math.prod(texture.shape[1:])))
