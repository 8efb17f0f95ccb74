"""Plain data that every layer shares."""

from dataclasses import dataclass, field
from typing import Literal

Corners = tuple[float, float, float, float]
"""x1, y1, x2, y2: continuous pixels from 0, in the image as displayed."""

State = Literal["unseen", "in_progress", "skipped", "done"]
Origin = Literal["drawn", "accepted", "edited", "imported", "model"]
Split = Literal["train", "val", "test"]


@dataclass(slots=True)
class Box:
    """An annotation. `id` belongs to the caller and comes back as it was saved."""

    label: str
    box: Corners
    origin: Origin | None = None
    id: int | str | None = None
    difficult: bool = False
    iscrowd: bool = False


@dataclass(slots=True)
class Proposal:
    """A model's box. It becomes an annotation only when a person accepts it."""

    label: str
    box: Corners
    score: float


@dataclass(slots=True)
class LabelClass:
    """A class. No id of it ever changes because of another class."""

    id: int
    name: str
    coco_id: int
    yolo_id: int
    colour: str | None = None


@dataclass(slots=True)
class ImageRecord:
    """What the project knows of one image file. The size is 0 until its header has been read."""

    id: int
    path: str
    state: State
    revision: int
    width: int
    height: int
    bytes: int
    modified_ns: int
    digest: str | None
    captured_at: str | None
    problem: str | None
    """Why the file cannot be used."""
    note: str | None
    """What the picture leaves out of the file, such as further pages."""
    missing: bool
    changed: bool
    """The pixels changed after it was labelled."""
    flagged: bool
    """A person marked it as unsure."""
    split: Split | None


@dataclass(slots=True)
class Revision:
    """One saved version of an image's boxes."""

    image_id: int
    number: int
    state: State
    boxes: list[Box]
    covers: frozenset[int] = frozenset()
    """Ids of the classes for which `boxes` is known to be complete."""
    shown: list[Proposal] = field(default_factory=list)
    rejected: list[Proposal] = field(default_factory=list)
    author: str | None = None
    saved_at: float = 0.0
    batch: int | None = None
    """The import or bulk edit that wrote it."""
    chosen_by: str | None = None
    """The order that served the image, if one did. "random" and "sample" are uniform draws from the open images."""


@dataclass(slots=True)
class ImageView:
    """An image as an annotator sees it. One key accepts `proposals`; `candidates` are weaker."""

    id: int
    path: str
    width: int
    height: int
    revision: int
    state: State
    boxes: list[Box]
    proposals: list[Proposal]
    candidates: list[Proposal]
    rejected: list[Proposal]
    predicted: bool
    """False while the model has not looked at the image, or has only glanced at it."""
    problem: str | None
    note: str | None
    missing: bool
    changed: bool
    flagged: bool
    upcoming: list[int] = field(default_factory=list)
    reason: str | None = None
    """Why the order chose it, while it is in someone's queue."""


@dataclass(slots=True)
class ModelStatus:
    """What the worker is doing, for the status line."""

    phase: Literal["off", "starting", "downloading", "learning", "idle", "failed"]
    message: str = ""
    progress: float | None = None
    """The share of a download that has arrived."""
    examples: int = 0
    device: str | None = None
