"""Reading a grid of features between its cells. Positions are in cells, from the grid's corner."""

import numpy as np
from scipy import sparse

from iadet.boxes import Floats, Ints


def sample(grid: Floats, x: Floats, y: Floats) -> Floats:
    """(*shape of `x` and `y`, features), interpolated."""
    x, y = np.broadcast_arrays(x, y)
    (rows, down), (columns, across) = _between(y.ravel(), grid.shape[0]), _between(x.ravel(), grid.shape[1])
    cells, weights = rows[:, :, None] * grid.shape[1] + columns[:, None], down[:, :, None] * across[:, None]
    flat = grid.reshape(-1, grid.shape[2])
    found: Floats = _mixer(cells.reshape(-1, 4), weights.reshape(-1, 4), len(flat)) @ flat
    return found.reshape(*x.shape, grid.shape[2])


def sample_rows(plane: Floats, y: Floats) -> Floats:
    """(len(y), columns), interpolated."""
    rows: Floats = _mixer(*_between(y, len(plane)), len(plane)) @ plane
    return rows


def coarsened(grid: Floats, step: int) -> Floats:
    """The mean of each `step` x `step` cells. The last row and column may stand for fewer."""
    for axis in (0, 1) if step > 1 else ():
        starts = np.arange(0, grid.shape[axis], step)
        counts = np.diff(starts, append=grid.shape[axis]).astype(np.float32)
        grid = np.add.reduceat(grid, starts, axis)
        grid /= counts.reshape(-1, *[1] * (2 - axis))
    return grid


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)
    return scaled


def _between(positions: Floats, length: int) -> tuple[Ints, Floats]:
    """The two cells around each position, and the share of each."""
    at = (positions - 0.5).clip(0, length - 1)
    before = at.astype(np.int64)
    share = (at - before).astype(np.float32)
    return np.stack([before, np.minimum(before + 1, length - 1)], 1), np.stack([1 - share, share], 1)


def _mixer(cells: Ints, weights: Floats, length: int) -> sparse.csr_array:
    starts = np.arange(0, cells.size + 1, cells.shape[1])
    return sparse.csr_array((weights.ravel(), cells.ravel(), starts), (len(cells), length))
