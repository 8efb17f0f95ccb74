"""How closely to look at a picture. It follows from the sizes of the user's boxes."""

import math
import random
from dataclasses import dataclass

import numpy as np

from iadet.boxes import Floats
from iadet.learners.protocol import Picture

START_PATCHES = 768
FEWEST_PATCHES, USUAL_MOST_PATCHES, MOST_PATCHES = 384, 1536, 49152
SMALL_OBJECT_SIDE = 2.4
"""Patches that the side of a small object (the lower quartile) should span, if the usual budget allows."""
LEAST_OBJECT_SIDE = 1.0
"""Patches that the side of the median object must span, however many that takes."""
LARGE_OBJECT_SIDE = 8.0
"""Fewer patches than at the start are used only if small objects still span this many."""
FINEST_PATCH_PIXELS = 8


@dataclass(frozen=True)
class View:
    """A picture cut into a grid of patches, perhaps mirrored."""

    picture: Picture
    columns: int
    rows: int
    mirrored: bool = False

    @classmethod
    def of(cls, picture: Picture, patches: float, mirrored: bool = False) -> "View":
        pixels = picture.width * picture.height
        patches = min(patches, max(pixels / FINEST_PATCH_PIXELS**2, FEWEST_PATCHES))
        scale = math.sqrt(patches / pixels)
        columns, rows = (min(max(round(side * scale), 1), int(patches)) for side in (picture.width, picture.height))
        return cls(picture, columns, rows, mirrored)

    @classmethod
    def varied(cls, picture: Picture, patches: float) -> "View":
        """A second look for training: mirrored, and at another scale. The same for the same picture's name."""
        return cls.of(picture, patches * random.Random(picture.path.name).uniform(0.55, 0.9), mirrored=True)

    @property
    def key(self) -> str:
        return f"{self.picture.key}-{self.columns}x{self.rows}{'m' if self.mirrored else ''}"

    @property
    def shape(self) -> tuple[int, int, bool]:
        return self.columns, self.rows, self.mirrored

    @property
    def patches(self) -> int:
        return self.columns * self.rows

    @property
    def scale(self) -> Floats:
        """Patches per pixel, for each corner of a box."""
        return np.array([self.columns / self.picture.width, self.rows / self.picture.height] * 2, np.float32)

    def to_grid(self, boxes: Floats) -> Floats:
        boxes = boxes * self.scale
        if self.mirrored:
            boxes[:, [0, 2]] = self.columns - boxes[:, [2, 0]]
        return boxes


def choose_patches(sides: Floats, now: int) -> int:
    """Patches per picture for objects of these `sides`, each a share of its picture's side.

    It moves in doublings and only when clearly wrong, since a change means encoding again.
    """
    small, median = np.percentile(sides, [25, 50]).clip(min=1e-4)
    wanted = max(min((SMALL_OBJECT_SIDE / small) ** 2, USUAL_MOST_PATCHES), (LEAST_OBJECT_SIDE / median) ** 2)
    wanted = max(wanted, min((LARGE_OBJECT_SIDE / small) ** 2, START_PATCHES))
    doublings = math.log2(np.clip(wanted, FEWEST_PATCHES, MOST_PATCHES) / now)
    return now if abs(doublings) < 0.7 else int(now * 2.0 ** round(doublings))
