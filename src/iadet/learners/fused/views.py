"""How closely to look at a picture, which follows from the sizes of the user's boxes, and other ways to see it."""

import math
import random
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from iadet.boxes import Floats, area
from iadet.images.decode import load
from iadet.learners.protocol import Example, Picture

PIXELS_PER_PATCH = 16
"""For the ResNet, whose stride of 8 then gives 2 x 2 cells, and for the refiner."""
START_PATCHES = 768
FEWEST_PATCHES, USUAL_MOST_PATCHES, MOST_PATCHES = 384, 1536, 49152
SMALL_OBJECT_SIDE = 2.4
"""Patches that the side of a small object (the lower quartile) should span, if the usual budget allows."""
LEAST_OBJECT_SIDE = 1.0
"""Patches that the side of the median object must span, however many that takes."""
LARGE_OBJECT_SIDE = 8.0
"""Fewer patches than at the start are used only if small objects still span this many."""
FINEST_PATCH_PIXELS = 8
EXCERPT_SIDE, EXCERPT_ZOOM = 16, 0.3
LEAST_VISIBLE = 0.5
"""An object that an excerpt cuts by more than this is neither object nor background there."""


def grid_shape(height: Tensor, width: Tensor, patches: float) -> tuple[Tensor, Tensor]:
    """Rows and columns for a picture. In tensors, so that an exported model follows the same rule."""
    most = (height * width / FINEST_PATCH_PIXELS**2).clamp(min=FEWEST_PATCHES).clamp(max=patches)
    rows, columns = (
        (side * (most / (height * width)).sqrt()).round().minimum(most).clamp(min=1) for side in (height, width)
    )
    return rows.long(), columns.long()


@dataclass(frozen=True)
class View:
    """A picture, or an excerpt of it, cut into a grid of patches."""

    picture: Picture
    columns: int
    rows: int
    mirrored: bool = False
    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1
    """The excerpt, in shares of the picture's sides."""

    @classmethod
    def of(cls, picture: Picture, patches: float) -> "View":
        rows, columns = grid_shape(torch.tensor(float(picture.height)), torch.tensor(float(picture.width)), patches)
        return cls(picture, int(columns), int(rows))

    def excerpt(self, box: Floats, chance: random.Random) -> "View":
        """A new look for training at what lies around `box`: shifted, at another scale, and perhaps mirrored."""
        x1, y1, x2, y2 = (box / np.array([self.picture.width, self.picture.height] * 2)).tolist()
        zoom = chance.uniform(-EXCERPT_ZOOM, EXCERPT_ZOOM)

        def span(start: float, stop: float, patches: int) -> tuple[int, float, float]:
            count = min(EXCERPT_SIDE, patches)
            length = min(max(count / patches * math.exp(zoom + chance.uniform(-0.1, 0.1)), 1.1 * (stop - start)), 1)
            first = min(max(chance.uniform(stop - length, start), 0), 1 - length)
            return count, first, min(first + length, 1)

        (columns, left, right), (rows, top, bottom) = span(x1, x2, self.columns), span(y1, y2, self.rows)
        return View(self.picture, columns, rows, chance.random() < 0.5, left, top, right, bottom)

    @property
    def shape(self) -> tuple[Any, ...]:
        """All but the picture."""
        return self.columns, self.rows, self.mirrored, self.left, self.top, self.right, self.bottom

    @property
    def key(self) -> str:
        return f"{self.picture.key}-{'-'.join(f'{value:.5g}' for value in self.shape)}"

    @property
    def patches(self) -> int:
        return self.columns * self.rows

    def render(self) -> Image.Image:
        width, height = PIXELS_PER_PATCH * self.columns, PIXELS_PER_PATCH * self.rows
        needed = math.ceil(width / (self.right - self.left)), math.ceil(height / (self.bottom - self.top))
        image = load(self.picture.path, needed)
        part = self.left * image.width, self.top * image.height, self.right * image.width, self.bottom * image.height
        image = image.resize((width, height), Image.Resampling.BICUBIC, part)
        return image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if self.mirrored else image

    def to_grid(self, boxes: Floats) -> Floats:
        shares = boxes / np.array([self.picture.width, self.picture.height] * 2) - [self.left, self.top] * 2
        shares /= [self.right - self.left, self.bottom - self.top] * 2
        if self.mirrored:
            shares[:, [0, 2]] = 1 - shares[:, [2, 0]]
        in_patches: Floats = (shares * ([self.columns, self.rows] * 2)).astype(np.float32)
        return in_patches

    def showing(self, example: Example) -> Example:
        """`example` in patches, as far as this view holds it."""
        whole = self.to_grid(example.boxes)
        boxes = whole.clip(0, np.array([self.columns, self.rows] * 2, np.float32))
        seen = area(boxes) >= LEAST_VISIBLE * area(whole)
        ignored = np.concatenate([self.to_grid(example.ignored), boxes[~seen & (area(boxes) > 0)]])
        return replace(example, boxes=boxes[seen], class_ids=example.class_ids[seen], ignored=ignored)


def choose_patches(sides: Floats, now: int) -> int:
    """Patches per picture for objects of these `sides`, each a share of its picture's side.

    It moves in doublings and only when clearly wrong, since a change means encoding again.
    """
    small, median = np.percentile(sides, [25, 50]).clip(min=1e-4)
    wanted = max(min((SMALL_OBJECT_SIDE / small) ** 2, USUAL_MOST_PATCHES), (LEAST_OBJECT_SIDE / median) ** 2)
    wanted = max(wanted, min((LARGE_OBJECT_SIDE / small) ** 2, START_PATCHES))
    doublings = math.log2(np.clip(wanted, FEWEST_PATCHES, MOST_PATCHES) / now)
    return now if abs(doublings) < 0.7 else int(now * 2.0 ** round(doublings))
