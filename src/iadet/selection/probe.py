"""How likely each sketched image is to hold an object: ridge regression on the sketches."""

import numpy as np

from iadet.boxes import Floats, Ints

RIDGE = 0.3
MEAN_OF = 2000


class Probe:
    """Sketches are compared by how they differ from the pool's mean, so a score of 0 is that of an ordinary image."""

    def __init__(self, sketches: Floats) -> None:
        """`sketches` is (N, features), of unit length."""
        self._sketches = sketches
        self._mean: Floats = sketches[:: 1 + len(sketches) // MEAN_OF].mean(0)

    def fit(self, rows: Ints, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """(N,) scores that are near 1 for images with an object, and for `rows` the scores with each left out."""
        known = self.centred(self._sketches[rows])
        weighted = known * weights[:, None]
        solved = np.linalg.solve(weighted.T @ known + RIDGE * np.eye(known.shape[1], dtype=np.float32), weighted.T)
        scores, leverages = self._along(solved @ targets), np.einsum("ij,ji->i", known, solved)
        return scores, (scores[rows] - leverages * targets) / (1 - leverages)

    def likeness(self, sketch: Floats) -> Floats:
        """(N,) from -1 to 1."""
        return self._along(self.centred(sketch[None])[0])

    def centred(self, sketches: Floats) -> Floats:
        return np.asarray((sketches - self._mean) / self._lengths(sketches)[:, None], np.float32)

    def _along(self, direction: Floats) -> Floats:
        """`centred(every sketch) @ direction`, without a second copy of the pool."""
        along = self._sketches @ direction - self._mean @ direction
        return np.asarray(along / self._lengths(self._sketches), np.float32)

    def _lengths(self, sketches: Floats) -> Floats:
        squares = 1 - 2 * (sketches @ self._mean) + self._mean @ self._mean
        lengths: Floats = np.sqrt(squares.clip(min=1e-2))  # identical images differ by rounding alone
        return lengths
