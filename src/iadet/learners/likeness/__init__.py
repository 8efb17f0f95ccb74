"""Help inside one image, from a stored map of what each part of it looks like. It needs no torch and no training."""

import numpy as np

from iadet.boxes import Floats
from iadet.learners.likeness.regions import regions_at
from iadet.learners.likeness.search import Search


class Likeness:
    def __init__(self, appearance: Floats, width: int, height: int) -> None:
        """`appearance` is a `Prediction`'s. Boxes are in pixels."""
        self._grid = appearance.reshape(*appearance.shape[:2], -1)
        self._scale = np.array([appearance.shape[1] / width, appearance.shape[0] / height] * 2, np.float32)

    def regions(self, x: float, y: float) -> Floats:
        """Three boxes around what looks like the point and touches it, the likeliest first."""
        return regions_at(self._grid, np.array([x, y], np.float32) * self._scale[:2]) / self._scale

    def look_alikes(self, examples: Floats, rejected: Floats) -> tuple[Floats, Floats]:
        """Other boxes that look like `examples` and unlike `rejected`, with the chance that each is right."""
        boxes, chances = Search(self._grid, examples * self._scale, rejected * self._scale).run()
        return boxes / self._scale, chances
