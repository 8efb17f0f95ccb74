"""Parts of a picture: tiles for zooming into large images, and crops for thumbnails and the gallery."""

import math
import threading
from collections import OrderedDict
from functools import lru_cache
from pathlib import Path

from PIL import Image

from iadet.boxes import clamp
from iadet.errors import InputError, NotFoundError
from iadet.images.decode import load, opened
from iadet.images.preview import LONGEST_SIDE, encode
from iadet.records import Corners

TILE_SIZE = 512
MOST_CACHED_PIXELS = 150_000_000
"""At about 5 bytes each. The image in use is kept even if it alone has more."""
MOST_CACHED_IMAGES = 8

Version = tuple[Path, int, int]
"""A file with its bytes and the time of its last change."""


def tile(path: Path, level: int, column: int, row: int) -> tuple[bytes, str]:
    """One tile and its media type.

    Level 0 is the full resolution; level n has sides of ceil(side / 2**n), down to one pixel.
    The tiles of the last column and row are smaller.
    """
    width, height, _ = _outline(version := _version(path))
    span = TILE_SIZE << level if 0 <= level <= (max(width, height) - 1).bit_length() else 0
    if not (span and 0 <= column * span < width and 0 <= row * span < height):
        raise NotFoundError(f"{path.name} has no tile at level {level}, column {column}, row {row}")
    image = _pyramids.get(version, width * height).level(level)
    left, top = column * TILE_SIZE, row * TILE_SIZE
    return encode(image.crop((left, top, min(left + TILE_SIZE, image.width), min(top + TILE_SIZE, image.height))))


def crop(path: Path, corners: Corners | None, longest_side: int) -> tuple[bytes, str]:
    """The part within `corners` (None: all), reduced to fit `longest_side` but never enlarged, and its media type."""
    if not 1 <= longest_side <= LONGEST_SIDE:
        raise InputError(f"a crop's longest side must be from 1 to {LONGEST_SIDE} pixels")
    width, height, drafts = _outline(version := _version(path))
    if not (inside := clamp(corners or (0, 0, width, height), width, height)):
        raise InputError(f"{path.name}: the crop lies outside the image")
    x1, y1, x2, y2 = inside
    shrink = max(1, max(x2 - x1, y2 - y1) / longest_side)
    if corners is None or (drafts and shrink >= 4):
        image = load(path, (math.ceil(width / shrink), math.ceil(height / shrink)))
    else:
        # A gallery asks for many crops of one image.
        image = _pyramids.get(version, width * height).level(int(math.log2(shrink)))
    across, down = image.width / width, image.height / height
    box = (x1 * across, y1 * down, min(x2 * across, image.width), min(y2 * down, image.height))
    size = (max(1, round((x2 - x1) / shrink)), max(1, round((y2 - y1) / shrink)))
    return encode(image.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=2))


def _version(path: Path) -> Version:
    stat = path.stat()
    return path, stat.st_size, stat.st_mtime_ns


@lru_cache(MOST_CACHED_IMAGES)
def _outline(version: Version) -> tuple[int, int, bool]:
    """Its size, and whether it decodes quicker at a reduced one. Each tile would else read the header again."""
    with opened(version[0]) as source:
        return *source.size, source.stored.format == "JPEG"


class _Pyramid:
    """An image and its halvings, each made by the first thread that needs it."""

    def __init__(self, path: Path, pixels: int) -> None:
        self.pixels, self._path = pixels, path
        self._levels: list[Image.Image] = []
        self._lock = threading.Lock()

    def level(self, number: int) -> Image.Image:
        with self._lock:
            if not self._levels:
                self._levels.append(load(self._path))
            while len(self._levels) <= number:
                self._levels.append(self._levels[-1].reduce(2))
            return self._levels[number]


class _Pyramids:
    """The pyramids used last. Room is made before a new one is decoded."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Version, _Pyramid] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, version: Version, pixels: int) -> _Pyramid:
        with self._lock:
            pyramid = self._kept.setdefault(version, _Pyramid(version[0], pixels))
            self._kept.move_to_end(version)
            while len(self._kept) > 1 and (
                len(self._kept) > MOST_CACHED_IMAGES
                or sum(kept.pixels for kept in self._kept.values()) > MOST_CACHED_PIXELS
            ):
                self._kept.popitem(last=False)
            return pyramid


_pyramids = _Pyramids()
