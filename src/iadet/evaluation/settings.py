"""The options of a simulation, with their defaults. docs/evaluation.md explains each."""

import math
from dataclasses import dataclass
from typing import Literal

from iadet.errors import InputError

REAL_FIRST_LOOK_SECONDS = 10.0
ABLATED_LEARNER = "facebook/detr-resnet-50"
LARGEST = 1e12
"""Within this and its inverse, times and their squares stay finite."""

_POSITIVE = (
    *("images", "stop", "rate", "iou", "longest_pause", "speed", "look_seconds", "refresh_seconds"),
    *("test_images", "checkpoints", "target_ap", "budget"),
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    # The pool
    images: int | None = None
    stop: int | None = None
    with_empty: bool = False
    hide_names: bool = False
    order: str = "random"
    # The robot
    rate: float = 1.0
    iou: float = 0.5
    keep_accepted: bool = False
    longest_pause: float | None = None
    first_look: float | None = None
    # The clock. The three costs stand for the default learner on two CPU cores.
    clock: Literal["virtual", "real"] = "virtual"
    speed: float = 60.0
    look_seconds: float = 0.6
    refresh_seconds: float = 0.03
    # Test AP
    test_on_rest: bool = False
    test_images: int | None = None
    checkpoints: int = 5
    target_ap: float = 0.8
    modes: bool = False
    budget: float = 300.0

    def __post_init__(self) -> None:
        for name in _POSITIVE:
            if (value := getattr(self, name)) is not None and not 1 / LARGEST <= value <= LARGEST:
                self._refuse(
                    name, f"from {1 / LARGEST:g} to {LARGEST:g}" if 0 < value < math.inf else "a number above 0"
                )
        for name in ("iou", "target_ap"):
            if getattr(self, name) > 1:
                self._refuse(name, "at most 1")
        if self.first_look is not None and not 0 <= self.first_look <= LARGEST:
            self._refuse("first_look", f"from 0 to {LARGEST:g} seconds")
        if self.clock not in ("virtual", "real"):
            self._refuse("clock", "virtual or real")

    def _refuse(self, name: str, wanted: str) -> None:
        raise InputError(f"--{name.replace('_', '-')} must be {wanted}, not {getattr(self, name)}")

    def pause(self, interactions: int, *, first: bool) -> float:
        """The seconds that the worker gets while the robot spends `interactions` on an image."""
        seconds = min(interactions / self.rate, self.longest_pause or math.inf)
        usual_look = REAL_FIRST_LOOK_SECONDS if self.clock == "real" else 0.0
        return max(seconds, usual_look if self.first_look is None else self.first_look) if first else seconds
