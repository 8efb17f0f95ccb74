"""Work beside proposing and training: what it is given, and what it reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from iadet.layout import Layout
from iadet.learners.protocol import Example, Learner, LearnerSettings
from iadet.store import Store
from iadet.worker.mailbox import Mailbox


@dataclass(frozen=True)
class Work:
    """One step: a first look at an image, or a glance and then the rest of a look, a refresh, or training.

    A sketch is the cheap summary of an image in the pool.
    """

    kind: Literal["look", "glance", "second look", "refresh", "learn", "sketch"]
    images: int = 1


@dataclass(frozen=True)
class Bench:
    layout: Layout
    store: Store
    """Read-only."""
    mailbox: Mailbox
    learner: Learner
    settings: LearnerSettings
    examples: Mapping[int, Example]
    """What the learner has been taught, by image id. The worker keeps it up to date."""


class Chore(Protocol):
    def step(self, idle: bool) -> Work | None:
        """Under a second of work, or None. Unless the worker is `idle`, it is taken from training's time."""
