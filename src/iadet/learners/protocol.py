"""What a learner is given and what it must do. This file imports no torch."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from iadet.boxes import Flags, Floats, Ints


@dataclass(frozen=True)
class Picture:
    """An image file and its displayed size. `stamp` changes when the file does."""

    path: Path
    width: int
    height: int
    stamp: str = ""

    @property
    def key(self) -> str:
        """A file name for what is computed from these pixels."""
        return hashlib.sha256(repr((str(self.path), self.stamp)).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Example:
    """What a person said of one picture."""

    picture: Picture
    boxes: Floats
    """(N, 4) objects, in pixels."""
    class_ids: Ints
    ignored: Floats
    """(M, 4) difficult boxes and crowds, which are neither objects nor background."""
    covers: frozenset[int]
    """Classes of which the picture holds no other object. Empty for an unfinished image."""
    accepted: int = 0
    """How many of the boxes were proposals, taken as they were."""
    redrawn: tuple[float, ...] = ()
    """For each box drawn by hand, its IoU with the nearest proposal that was shown."""


@dataclass(frozen=True)
class Aids:
    """What lets the editor answer a click, or find look-alikes, without a network."""

    outlines: Floats
    """(rows, columns, 5): the box of what lies at each place, in shares of the picture's sides, and its score."""
    appearance: Callable[[], Floats]
    """Makes a map of what each part of the picture looks like. It changes only when the shape of `outlines` does."""


@dataclass(frozen=True)
class Prediction:
    """Boxes in pixels, best first. The annotator is shown those marked `proposed`."""

    boxes: Floats = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    class_ids: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    scores: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    proposed: Flags = field(default_factory=lambda: np.zeros(0, np.bool_))
    aids: Aids | None = None


@dataclass(frozen=True)
class LearnerSettings:
    """How to build a learner. `options` are its own, as typed after `--set`."""

    name: str = "default"
    options: Mapping[str, str] = field(default_factory=dict)
    device: str = "auto"
    threads: int | None = None
    seed: int = 0
    batch_size: int | None = None


@dataclass(frozen=True)
class Workplace:
    """What a learner may use besides its settings."""

    cache: Path
    """A folder for derived files. They may be deleted at any time."""
    on_download: Callable[[str, float], None] = lambda name, share: None
    unhurried: bool = False
    """No annotator is waiting, so an exact answer is worth more than a quick one."""


class Learner(Protocol):
    """Given the same seed and the same calls, a learner gives the same results: it never reads a clock."""

    device: str
    version: int
    """Rises whenever `predict` may give another answer, and the weights are worth publishing."""

    def set_classes(self, classes: Mapping[int, str]) -> None:
        """The classes by id. What is known of an id survives a rename."""

    def teach(self, image_id: int, example: Example | None) -> None:
        """Note, replace or (with None) withdraw an image's example. Quick: the work is done in `learn`."""

    def learn(self) -> int:
        """Train for a moment. Returns how many images were trained on: 0 when there is nothing to learn."""

    def predict(self, picture: Picture) -> Prediction:
        """Raises UnreadableImageError if the picture cannot be decoded."""

    def save(self, path: Path) -> None:
        """Write one file that holds no pickle."""

    def load(self, path: Path) -> None:
        """Go on from a file of `save`, before any `teach`. Raises ModelError if it does not fit."""


@runtime_checkable
class Glancing(Protocol):
    """A learner that can give a rougher answer in a fraction of the time."""

    def glance(self, picture: Picture) -> Prediction | None:
        """None if it has no quicker way than `predict` to find the present classes."""


@runtime_checkable
class Studious(Protocol):
    """A learner that goes idle early to spare the annotator's machine, and remembers single images."""

    def backlog(self) -> int:
        """How many of the examples that it has been taught it has not begun to train on."""

    def rehearse(self) -> None:
        """Nobody is waiting: let `learn` go on for as long as the examples that it has been taught still help."""

    def leave_project(self) -> None:
        """Keep what was learned, for a project in which the present image ids name other images."""


@runtime_checkable
class Adaptive(Protocol):
    """A learner with a use for time that nothing else wants."""

    def adapt(self) -> int:
        """Work for a moment. Returns the work as `learn` does: 0 when there is none."""


@dataclass(frozen=True)
class Exported:
    """What a program must know of a learner's ONNX graph."""

    class_ids: list[int]
    """The class of each value of the graph's `labels`."""
    input_size: int
    """An image whose longer side is over this many pixels can be reduced to it first, at no loss."""
    threshold: float
    """Boxes that score over this are the ones that the editor would propose."""


@runtime_checkable
class Exportable(Protocol):
    def export_onnx(self, path: Path) -> Exported:
        """Write `predict` as one graph, with its weights.

        It takes `image`, (height, width, 3) uint8 of any size, and gives `boxes` (N, 4) in that image's pixels,
        `scores` (N,) and `labels` (N,), best first.
        """


def sure_of(learner: object, found: Prediction) -> Flags:
    """The boxes to keep where nobody looks. A learner with a `threshold` proposes its best box even below that."""
    least: float | None = getattr(learner, "threshold", None)
    return found.proposed if least is None else found.scores >= least
