"""What a run is given and what it leaves: plain data that can be pickled, or stored as JSON."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from iadet.evaluation.settings import Settings
from iadet.learners.protocol import Learner, LearnerSettings, Picture, Workplace
from iadet.records import Box, Split

LearnerFactory = Callable[[LearnerSettings, Workplace], Learner]

Mode = Literal["A", "N", "M", "B"]
"""A model trained during annotation, after unassisted annotation, after assisted annotation, or after it from A."""


@dataclass(frozen=True)
class Labelled:
    """An image of a dataset with its true boxes."""

    path: str
    picture: Picture
    boxes: list[Box]
    split: Split | None = None

    @property
    def objects(self) -> list[Box]:
        """The boxes that the robot draws."""
        return [box for box in self.boxes if not (box.difficult or box.iscrowd)]


@dataclass(frozen=True)
class Run:
    """One annotation of one pool. `pool` is in its seeded order, with paths relative to `folder`."""

    folder: Path
    classes: list[str]
    pool: list[Labelled]
    test: list[Labelled]
    settings: Settings
    learner: LearnerSettings
    cache: Path
    factory: LearnerFactory | None = None
    """Builds the learner, in place of the one that `learner` names."""


@dataclass(frozen=True)
class Step:
    """The robot's work on one image."""

    path: str
    objects: int
    predicted: bool
    shown: int
    matched: int
    interactions: int
    wait: float
    accepted_ious: list[float]
    lost: dict[str, float]
    """The interactions beyond the one that confirms the image, by cause."""

    @property
    def unassisted(self) -> int:
        return 1 + 2 * self.objects


@dataclass(frozen=True)
class Score:
    """The test AP of a model that had `labelled` images, `t` seconds after annotation began."""

    t: float
    labelled: int
    ap50: float
    ap50_voc07: float


@dataclass(frozen=True)
class Result:
    steps: list[Step]
    scores: dict[Mode, list[Score]]
    timing: dict[str, float]
    """This machine's seconds: all that differs between two runs on the virtual clock."""


@dataclass
class Row:
    """A line of a table: one run for each seed."""

    name: str
    runs: list[Run]
    results: list[Result] = field(default_factory=list)
    problem: str | None = None
    """Why it could not be measured."""
