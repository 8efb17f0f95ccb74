"""What an object looks like, as features at 5 x 5 points in and around its box, and where a grid matches that."""

import numpy as np
from scipy import ndimage

from iadet.boxes import Floats
from iadet.learners.likeness.sampling import sample, sample_rows

STEPS = np.linspace(-0.55, 0.55, 5, dtype=np.float32)
POINTS = np.array([(x, y) for y in STEPS for x in STEPS], np.float32)
"""In sides of the box, from its centre."""


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(), np.float32)


_RADII = np.linalg.norm(POINTS, axis=1)
CORE, RIM, WHOLE = map(_shares, (np.exp(-20 * _RADII**2), _RADII > 0.5, np.exp(-2 * _RADII**2)))
"""Weights of the points: for the object itself, for what lies around it, and for both."""
RIM_PENALTY, BACKGROUND_SHARE = 0.8, 0.6
LEAST_MATCH = 0.15
"""As a share of how well the template matches itself."""


def describe(grid: Floats, boxes: Floats, points: Floats = POINTS) -> Floats:
    """(boxes, points, features)."""
    where = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2 + points * (boxes[:, None, 2:] - boxes[:, None, :2])
    return sample(grid, where[..., 0], where[..., 1])


def matches(grid: Floats, template: Floats, size: Floats, most: int) -> Floats:
    """Boxes of `size` that match better than their neighbours, best first."""
    # The object's stuff must be in the middle and not at the rim, which parts neighbours; its layout counts too.
    stuff = (CORE - BACKGROUND_SHARE * RIM) @ template
    weights = np.outer(CORE - RIM_PENALTY * RIM, stuff) + WHOLE[:, None] * (template - WHOLE @ template)
    height, width = grid.shape[:2]
    responses = (weights @ grid.reshape(height * width, -1).T).reshape(len(STEPS), len(STEPS), height, width)
    x, y = (np.arange(0.25, length, 0.5, dtype=np.float32) for length in (width, height))
    by_row = sum(sample_rows(responses[:, i].reshape(-1, width).T, x + step * size[0]) for i, step in enumerate(STEPS))
    planes = np.transpose(by_row).reshape(len(STEPS), height, len(x))
    match = np.sum([sample_rows(plane, y + step * size[1]) for plane, step in zip(planes, STEPS, strict=True)], 0)

    window = 2 * np.maximum(np.round(size[::-1] / 2), 1).astype(int) + 1
    least = LEAST_MATCH * abs((weights * template).sum())
    rows, columns = np.nonzero((match == ndimage.maximum_filter(match, window)) & (match > least))
    best = np.argsort(-match[rows, columns])[:most]
    return centred(np.stack([x[columns[best]], y[rows[best]]], 1), size)


def centred(centres: Floats, size: Floats) -> Floats:
    return np.hstack([centres - size / 2, centres + size / 2])
