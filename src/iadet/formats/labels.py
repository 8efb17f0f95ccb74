"""What readers return and what writers take."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from iadet.records import Corners, LabelClass, Split, State

Item = TypeVar("Item")
Progress = Callable[[str, int, int], None]
"""Told the stage, how much of it is done, and its total."""

DECIMALS = 4
"""Pixels are kept to this many places, which hides the noise of converting them."""
LOWEST_SHARE, HIGHEST_SHARE = -0.5, 1.5
"""A box may overhang its image, but a value past these is no share of it."""


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` that nobody watches."""


def tracked(items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Item]:
    for start in range(0, len(items), 100):
        yield from items[start : start + 100]
        progress(stage, min(start + 100, len(items)), len(items))


class Shape(msgspec.Struct, gc=False):
    """A box in a label file. One with a score is a model's."""

    label: str
    box: Corners
    difficult: bool = False
    iscrowd: bool = False
    score: float | None = None


def corners_of(groups: Iterable[list[Shape]]) -> NDArray[np.float64]:
    """(N, 4) corners of all the shapes, in order."""
    values = chain.from_iterable([shape.box for shapes in groups for shape in shapes])
    return np.fromiter(values, np.float64).reshape(-1, 4)


@dataclass(slots=True)
class Entry:
    """What a label file says of one image."""

    file: str
    names: tuple[str, ...]
    """Paths that the image may have, most trusted first. Later ones also choose among images of one name."""
    shapes: list[Shape]
    size: tuple[float, float] | None = None
    """The width and height that the file declares."""
    split: Split | None = None
    unfinished: bool = False
    fault: str | None = None
    """Why the file cannot be read. It matters only if the image exists: if not, it may be no label file at all."""


@dataclass
class Numbering:
    """The ids that a COCO file gives to image paths and class names."""

    origin: str
    images: dict[str, str]
    classes: dict[str, str]


@dataclass
class Labels:
    """All that a source says."""

    entries: list[Entry] = field(default_factory=list)
    yolo_ids: dict[str, int] = field(default_factory=dict)
    """The classes that the source lists, with their places in its list."""
    coco_ids: dict[str, int] = field(default_factory=dict)
    fractions: bool = False
    """Corners are shares of the image's width and height."""
    sizes_bind: bool = False
    """A declared size is the one that the boxes were drawn at, and never a stale copy."""
    numberings: list[Numbering] = field(default_factory=list)
    converted: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def list_classes(self, names: Iterable[str]) -> None:
        for name in names:
            self.yolo_ids.setdefault(name, len(self.yolo_ids))


@dataclass(slots=True)
class LabelledImage:
    id: int
    path: str
    width: int
    height: int
    shapes: list[Shape]
    split: Split | None = None
    state: State = "done"
    captured_at: str | None = None


@dataclass
class Dataset:
    """What a writer writes. The images' paths start at `folder`."""

    folder: Path
    classes: list[LabelClass]
    images: Sequence[LabelledImage]
    copies: bool = False
    """Whether copies of the images go with the labels."""
    way_to_folder: str = ""
    """The path to `folder` from where the labels will be."""
    progress: Progress = silent
    all_paths: Sequence[str] = ()
    """Every image of the folder, so that a label file's name fits none of the others."""
    project_id: str = ""
    description: str = "Labelled with IAdet"

    def names(self) -> list[str]:
        """The users' own text: class names and image paths."""
        return [item.name for item in self.classes] + [image.path for image in self.images]

    def each(self) -> Iterator[LabelledImage]:
        return tracked(self.images, "Writing labels", self.progress)


Files = Iterator[tuple[str, bytes | LabelledImage]]
"""The files of a folder format, by relative path: their content, or the image to copy there."""
