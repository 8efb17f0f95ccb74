"""One click to a box, from what the worker stored. It needs no torch. Lengths are shares of the picture's sides.

Many boxes are drawn from what the model believes of the place, and weighed by how well they explain the click.
The first answer is the box that would be right for most of them, and the next is right for most of the rest.
"""

from collections.abc import Iterable

import numpy as np
from scipy.special import expit

from iadet.boxes import RIGHT_IOU, Floats, Ints, best_overlap, iou

DRAWS, KEPT = 4000, 300
AIM = 0.3
"""People click within about this share of a box's side from its centre."""
SPREADS = np.array([0.1, 0.3], np.float32)
"""How far off a belief may be, in sides of its box: half are near, and half rough."""
CELLS_WEIGHT, GUESSES_WEIGHT, USUAL_WEIGHT = 2.2, 8.0, 0.5
REGION_WEIGHTS = np.array([0.5, 0.3, 0.2], np.float32)
ALREADY_SHOWN = 0.1
"""A click says that something was missed, so a box that is on screen is seldom what it means."""


Belief = tuple[Floats, Floats]
"""Boxes, each with its weight."""


def guessed(point: Floats, boxes: Floats, chances: Floats) -> Belief:
    """From the model's boxes, however weak."""
    near = _aim(boxes, point) > 0.01
    return boxes[near], np.sqrt(chances[near]) * np.float32(GUESSES_WEIGHT)


def alike(regions: Floats) -> Belief:
    """From what looks like the point, likeliest first."""
    return regions, REGION_WEIGHTS[: len(regions)]


def usual(point: Floats, sides: Floats) -> Belief:
    """From the (N, 2) widths and heights of the user's boxes."""
    return np.hstack([point - sides / 2, point + sides / 2]), np.full(
        len(sides), USUAL_WEIGHT / max(len(sides), 1), np.float32
    )


def outlined(point: Floats, outlines: Floats) -> Belief:
    """From the model's boxes for the cells near the click, which count for more where it suspects an object."""
    size = np.array(outlines.shape[1::-1])
    column, row = (point * size).astype(int).clip(0, size - 1)
    reach = np.maximum(0.25 * (outlines[row, column, 2:4] - outlines[row, column, :2]), 0.7 / size)
    across, down = (
        np.exp(-0.5 * (((np.arange(n) + 0.5) / n - at) / by) ** 2) for n, at, by in zip(size, point, reach, strict=True)
    )
    nearness = np.outer(down, across)
    cells, nearness = outlines[nearness > 0.02], nearness[nearness > 0.02]
    weights = nearness * np.sqrt(cells[:, 4] + 0.01)
    return cells[:, :4], CELLS_WEIGHT * weights / nearness.sum() * outlines.any()


def boxes_at(point: Floats, beliefs: Iterable[Belief], shown: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` boxes, each with the share of the belief that it adds."""
    believed, weights = map(np.concatenate, zip(*beliefs, strict=True))
    if not weights.any():
        return believed[:0], weights[:0]
    drawn = _shaken(believed[_spread_over(weights, DRAWS)])
    on_screen = best_overlap(drawn, shown[_aim(shown, point) > 1e-4]) >= RIGHT_IOU
    drawn = drawn[_spread_over(_aim(drawn, point) * np.where(on_screen, ALREADY_SHOWN, 1) + 1e-12, KEPT)]
    right, left = expit(20 * (iou(drawn, drawn) - RIGHT_IOU)), np.full(KEPT, 1 / KEPT, np.float32)
    boxes, gains = np.zeros((count, 4), np.float32), np.zeros(count, np.float32)
    for place in range(count):
        served = right[(right @ left).argmax()] * left
        boxes[place], gains[place] = served @ drawn / served.sum(), served.sum()
        left = left - served
    return boxes, gains


def _shaken(boxes: Floats) -> Floats:
    chance = np.random.default_rng(0)  # one click, one answer
    noise = chance.standard_normal((len(boxes), 5), np.float32) * chance.choice(SPREADS, (len(boxes), 1))
    sides = (boxes[:, 2:] - boxes[:, :2]) * np.exp(0.7 * noise[:, :2] + noise[:, 2:3])
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 + 0.5 * sides * noise[:, 3:]
    return np.hstack([centres - sides / 2, centres + sides / 2]).clip(0, 1).astype(np.float32)


def _spread_over(weights: Floats, count: int) -> Ints:
    """`count` indices, each as often as its weight says."""
    totals = np.cumsum(weights)
    indices: Ints = np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])
    return indices


def _aim(boxes: Floats, point: Floats) -> Floats:
    """How likely someone who means each box is to click at `point`."""
    offsets = np.abs((boxes[:, :2] + boxes[:, 2:]) / 2 - point) / (boxes[:, 2:] - boxes[:, :2] + 1e-9)
    likelihood: Floats = (1 / (1 + (offsets / AIM).clip(max=50) ** 8)).prod(1)
    return likelihood
