"""What the user's examples say of their objects and pictures, before any network looks at them."""

from collections import Counter
from collections.abc import Mapping, Reversible, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from iadet.boxes import RIGHT_IOU, Floats, area
from iadet.learners.fused.views import START_PATCHES, choose_patches
from iadet.learners.protocol import Example

MOST_MEASURED = 1000


@dataclass
class Habits:
    patches: int = START_PATCHES
    enough: float = RIGHT_IOU
    """The IoU from which this user accepts a box."""
    usual_size: tuple[int, int] = (4000, 3000)
    """The width and height of most pictures."""
    usual_sides: dict[int, float] = field(default_factory=dict)
    """For each class that the head can tell from background, its median side as a share of the picture's."""
    presence: dict[int, float] = field(default_factory=dict)
    """The share of finished images that hold each class."""
    inherited: dict[int, float] = field(default_factory=dict)
    """The `usual_sides` of the project that the model came from."""

    def measure(self, examples: Reversible[Example]) -> None:
        finished = list(islice((example for example in reversed(examples) if example.covers), 100))
        holding = Counter(class_id for example in finished for class_id in set(example.class_ids.tolist()))
        covered = frozenset().union(*{example.covers for example in examples})
        self.presence = {class_id: (holding[class_id] + 1) / (len(finished) + 1) for class_id in covered}
        recent = list(islice((example for example in reversed(examples) if len(example.boxes)), MOST_MEASURED))
        if not recent:
            self.usual_sides = dict(self.inherited)
            return
        sides, class_ids = np.concatenate([_sides(e) for e in recent]), np.concatenate([e.class_ids for e in recent])
        self.patches, self.enough = choose_patches(sides, self.patches), tight_enough(recent[:50])
        self.usual_size = Counter((e.picture.width, e.picture.height) for e in recent).most_common(1)[0][0]
        # Objects alone, with no finished image, would teach that everything is one.
        known = covered & set(np.concatenate([example.class_ids for example in examples]).tolist())
        self.usual_sides |= {c: float(np.median(sides[class_ids == c])) for c in set(class_ids.tolist())}
        self.usual_sides = self.inherited | {c: side for c, side in self.usual_sides.items() if c in known}

    def state(self) -> dict[str, Any]:
        return {name: list(value.items()) if isinstance(value, dict) else value for name, value in vars(self).items()}

    def restore(self, state: Mapping[str, Any]) -> None:
        for name in vars(self).keys() & state.keys():
            setattr(self, name, type(getattr(self, name))(state[name]))


def tight_enough(examples: Sequence[Example]) -> float:
    """The IoU from which this user accepts a box, seen in the proposals that they drew again instead."""
    accepted, redrawn = sum(e.accepted for e in examples), [o for e in examples for o in e.redrawn if o >= RIGHT_IOU]
    # Someone who accepts nothing, or nearly everything, shows no limit.
    if accepted < 3 or len(redrawn) < max(3, 0.1 * accepted):
        return RIGHT_IOU
    return min(float(np.percentile(redrawn, 80)), 0.8)


def _sides(example: Example) -> Floats:
    sides: Floats = np.sqrt(area(example.boxes) / (example.picture.width * example.picture.height))
    return sides
