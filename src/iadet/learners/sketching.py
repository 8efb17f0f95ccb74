"""What the ranked orders know of an image before a learner has looked at it."""

import math
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from iadet.boxes import Floats
from iadet.images.decode import load
from iadet.learners.device import choose_device
from iadet.learners.fused.coco import CocoDetector
from iadet.learners.fused.encoder import Encoder
from iadet.learners.fused.options import Options
from iadet.learners.options import parse_options
from iadet.learners.protocol import LearnerSettings, Picture, Workplace
from iadet.records import Corners

PATCHES, PATCH_PIXELS = 64, 14
BOX_MARGIN = 0.25
"""Of a box's side. An object with some of its surroundings is more like the whole images that it is compared with."""


class Sketcher:
    """Shares the default learner's networks. Beside another learner it loads them, each when first needed."""

    def __init__(self, settings: LearnerSettings, workplace: Workplace) -> None:
        self._options = parse_options(settings, Options) if settings.name in ("default", "fixed") else Options()
        self._workplace, self._device = workplace, choose_device(settings)
        self.name = f"{self._options.encoder} {PATCHES}"
        """Sketches can be compared only if they were made under one name."""

    def sketch(self, path: Path) -> Floats:
        """A unit vector for the whole image, seen at low resolution."""
        side = round(PATCH_PIXELS * math.sqrt(PATCHES))
        return self._vector(load(path, (side, side)))

    def sketch_box(self, picture: Picture, box: Corners) -> Floats:
        image, corners = load(picture.path), np.array(box, float).reshape(2, 2)
        corners += BOX_MARGIN * (corners - corners[::-1])
        corners = (corners / (picture.width, picture.height)).clip(0, 1) * image.size
        x1, y1, x2, y2 = np.hstack([np.floor(corners[0]), np.ceil(corners[1])]).tolist()
        return self._vector(image.crop((x1, y1, x2, y2)))

    def tokens(self, image: Image.Image, patches: int) -> tuple[Floats, Floats]:
        """The encoder's summary of `image` at about this many patches, and its (rows, columns, features)."""
        columns = min(max(round(math.sqrt(patches * image.width / image.height)), 1), patches)
        rows = max(round(patches / columns), 1)
        small = image.resize((columns * PATCH_PIXELS, rows * PATCH_PIXELS), Image.Resampling.BICUBIC)
        tokens = self._encoder.tokens(small).numpy()
        return tokens[0], tokens[-rows * columns :].reshape(rows, columns, -1)

    def namesakes(self, names: Iterable[str]) -> list[int]:
        """The COCO detector's classes that have one of these names."""
        return [index for index in map(self._detector.index_of, names) if index is not None]

    def chance_of(self, namesakes: list[int], picture: Picture) -> float:
        return float(self._detector.rows(picture)[:, 4:][:, namesakes].max(initial=0))

    def _vector(self, image: Image.Image) -> Floats:
        whole, _ = self.tokens(image, PATCHES)
        unit: Floats = whole / np.linalg.norm(whole)
        return unit

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._options, self._workplace, self._device)

    @cached_property
    def _detector(self) -> CocoDetector:
        return CocoDetector(self._options, self._workplace, self._device)
