"""One click with no training: cut out what looks like the point in many ways, and choose among the cuts."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.special import expit, softmax

from iadet.boxes import Floats, Ints, iou
from iadet.learners.likeness.sampling import sample, unit

REGIONS = 3
REACH = 56
"""Cells from the point. Only a picture of small objects has a grid that is much larger."""
LEVELS = (0.85, 0.7, 0.55, 0.4, 0.25, 0.1, -0.05)
SURROUNDINGS = (5, 12)
MARGIN = np.array([-0.25, -0.25, 0.25, 0.25], np.float32)
WEIGHTS = np.array([3.4, 2.1, 2.9, -0.6, -1.2, -4.8, -1.0, -0.7], np.float32)
"""Of the columns of `_evidence`, by conditional logistic regression."""


def regions_at(grid: Floats, point: Floats) -> Floats:
    """(REGIONS, 4), in cells. Each is the box likeliest to be right if those before it are wrong."""
    corner = (point.astype(int) - REACH).clip(min=0)
    grid = grid[corner[1] : int(point[1]) + REACH, corner[0] : int(point[0]) + REACH]
    point = (point - corner).astype(np.float32)
    row, column = np.minimum(point[::-1].astype(int), np.array(grid.shape[:2]) - 1)
    planes = _likenesses(grid, sample(grid, point[:1], point[1:])[0], row, column)
    cuts = np.array([_bounds(_part(plane, row, column, level)) for plane in planes for level in LEVELS])
    boxes = (cuts + MARGIN).astype(np.float32)
    chances, agree, chosen = softmax(_evidence(grid, cuts, point) @ WEIGHTS), expit(15 * (iou(boxes, boxes) - 0.55)), []
    for _ in range(REGIONS):
        chosen.append(np.argmax(agree @ chances))
        chances = chances * (1 - agree[chosen[-1]])
    return np.asarray(boxes[chosen] + np.tile(corner, 2), np.float32)


def _likenesses(grid: Floats, clicked: Floats, row: int, column: int) -> Iterator[Floats]:
    """Maps that are about 1 on what was clicked, and 0 on what it stands out from."""
    half = len(clicked) // 2
    meaning = grid[..., :half]
    yield _cosines(grid, clicked)
    yield (alike := _cosines(meaning, clicked[:half]))

    # A large object's parts differ from each other, but less than from the picture's border.
    part = meaning[_part(alike, row, column, 0.3)].mean(0)
    contrast = part - np.concatenate([meaning[0], meaning[-1], meaning[:, 0], meaning[:, -1]]).mean(0)
    yield meaning @ contrast / max(part @ contrast, 1e-6)

    for radius in SURROUNDINGS:
        near = grid[max(row - radius, 0) : row + radius + 1, max(column - radius, 0) : column + radius + 1].mean((0, 1))
        contrast = clicked - near
        yield (grid @ contrast - near @ contrast) / (contrast @ contrast + 1e-6)


def _cosines(grid: Floats, vector: Floats) -> Floats:
    cosines: Floats = grid @ unit(vector) / (np.sqrt(np.vecdot(grid, grid)) + 1e-6)
    return cosines


def _part(plane: Floats, row: int, column: int, level: float) -> np.ndarray:
    parts, _ = ndimage.label(plane >= min(level, plane[row, column]))
    return np.asarray(parts == parts[row, column])


def _bounds(part: np.ndarray) -> tuple[int, int, int, int]:
    rows, columns = np.flatnonzero(part.any(1)), np.flatnonzero(part.any(0))
    return columns[0], rows[0], columns[-1] + 1, rows[-1] + 1


def _evidence(grid: Floats, cuts: Ints, point: Floats) -> Floats:
    """(cuts, len(WEIGHTS)). An object stands out from its rim, and the rim does not from what lies beyond."""
    meaning, texture = slice(grid.shape[2] // 2), slice(grid.shape[2] // 2, None)
    energies = np.stack([np.vecdot(grid[..., kind], grid[..., kind]) for kind in (meaning, texture)], 2)
    inside, rim, beyond = _nested_means(grid, cuts)
    energy, rim_energy, _ = _nested_means(energies, cuts)
    off_centre = np.abs(2 * point - cuts[:, :2] - cuts[:, 2:]) / (cuts[:, 2:] - cuts[:, :2])
    columns = [
        np.linalg.norm((inside - rim)[:, texture], axis=1),
        np.log((energy[:, 1] - np.vecdot(inside[:, texture], inside[:, texture])).clip(min=0) + 0.05),
        np.log((energy[:, 0].clip(min=0) + 0.01) / (rim_energy[:, 0].clip(min=0) + 0.3)),
        np.vecdot(unit(inside[:, meaning]), unit(rim[:, meaning])),
        np.vecdot(unit(inside - rim), unit(rim - beyond)),
        (off_centre.max(1) - 0.4).clip(min=0),
        # Many cuts that agree are one guess, not many.
        np.log(np.square(iou(cuts.astype(np.float32), cuts.astype(np.float32))).sum(1)),
        (cuts == (0, 0, *grid.shape[1::-1])).sum(1),
    ]
    return np.stack(columns, 1, dtype=np.float32)


def _nested_means(grid: Floats, cuts: Ints) -> Floats:
    """(3, cuts, features): in each cut, in a rim of a quarter of its sides, and in three such rims beyond that."""
    rim = -(-(cuts[:, 2:] - cuts[:, :2]) // 4)
    x1, y1, x2, y2 = np.concatenate([cuts + np.hstack([-rim, rim]) * rims for rims in (0, 1, 4)]).T[..., None]
    y, x = np.arange(grid.shape[0]), np.arange(grid.shape[1])
    rows, columns = ((y1 <= y) & (y < y2)).astype(np.float32), ((x1 <= x) & (x < x2)).astype(np.float32)
    sums = columns[:, None] @ (rows @ grid.reshape(len(y), -1)).reshape(len(rows), len(x), -1)
    counts = rows.sum(1) * columns.sum(1)
    sums, counts = (np.diff(nested.reshape(3, len(cuts), -1), axis=0, prepend=0) for nested in (sums, counts))
    means: Floats = (sums / counts.clip(min=1)).astype(np.float32)
    return means
