"""Which examples the head trains on, which view is encoded next, and when there is nothing more to learn."""

import hashlib
import random
from collections.abc import Mapping
from itertools import islice
from typing import Any

from iadet.learners.fused.views import View
from iadet.learners.protocol import Example
from iadet.limits import MAX_CACHE_BYTES

STEPS_PER_CHANGE, MOST_STEPS_OWED = 200, 2000
STEPS_BETWEEN_SPARE_VIEWS = 40
RECENT, RECENT_SHARE = 4, 0.2
MOST_EMPTY_SHARE = 0.35
BYTES_PER_PATCH = 4400
MOST_PATCHES_HELD = int(0.6 * MAX_CACHE_BYTES / BYTES_PER_PATCH)

Batch = list[tuple[View, Example]]


class Syllabus:
    def __init__(self, seed: int) -> None:
        self.examples: dict[int, Example] = {}
        self.learned: dict[int, str] = {}
        """A fingerprint of each example as it was when training took it up. It is saved with the weights."""
        self.steps_owed = 0
        self._random = random.Random(seed)
        self._fresh: dict[int, None] = {}
        self._views: dict[int, list[View]] = {}
        self._saved_shapes: dict[int, list[tuple[int, int, bool]]] = {}
        self._steps_since_view = 0

    def teach(self, image_id: int, example: Example | None) -> None:
        self._fresh.pop(image_id, None)
        shapes = [view.shape for view in self._views.pop(image_id, [])] or self._saved_shapes.pop(image_id, [])
        self.examples.pop(image_id, None)
        if example is None:
            if self.learned.pop(image_id, None):
                self._owe_steps()
            return
        self.examples[image_id] = example
        if self.learned.get(image_id) != _fingerprint(example):
            self._fresh[image_id] = None
        elif shapes:
            self._views[image_id] = [View(example.picture, *shape) for shape in shapes]

    def state(self) -> dict[str, Any]:
        shapes = self._saved_shapes | {i: [view.shape for view in views] for i, views in self._views.items()}
        return {"learned": list(self.learned.items()), "shapes": list(shapes.items()), "owed": self.steps_owed}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.learned, self._saved_shapes, self.steps_owed = dict(state["learned"]), dict(state["shapes"]), state["owed"]

    def _owe_steps(self) -> None:
        self.steps_owed = min(self.steps_owed + STEPS_PER_CHANGE, MOST_STEPS_OWED)

    def newest_change(self) -> int | None:
        """The image whose new or changed example has waited least."""
        return next(reversed(self._fresh), None)

    def take_up(self, image_id: int, view: View) -> None:
        """Train on `view` from now on. Past what the cache holds, the views taken up longest ago make room."""
        if image_id in self._fresh:
            del self._fresh[image_id]
            self.learned[image_id] = _fingerprint(self.examples[image_id])
            self._owe_steps()
        kept = [other for other in self._views.pop(image_id, []) if other.mirrored != view.mirrored]
        self._views[image_id] = [*kept, view]
        self._steps_since_view = 0
        while len(self._views) > 1 and self._patches_held() > MOST_PATCHES_HELD:
            del self._views[next(iter(self._views))]

    def spare_view(self, patches: int) -> tuple[int, View] | None:
        """The view most worth encoding, if enough training has been done since the last."""
        if self._views and self._steps_since_view < STEPS_BETWEEN_SPARE_VIEWS:
            return None
        # Those that lost their views, for want of room, take turns with the rest.
        if waiting := [i for i in self.examples if i not in self._views and i not in self._fresh]:
            image_id = self._random.choice(waiting)
            return image_id, View.of(self.examples[image_id].picture, patches)
        for image_id, views in reversed(self._views.items()):
            example = self.examples[image_id]
            if (plain := View.of(example.picture, patches)) not in views:
                return image_id, plain
            if len(example.boxes) and len(views) < 2 and self._patches_held() < 0.9 * MOST_PATCHES_HELD:
                return image_id, View.varied(example.picture, patches)
        return None

    def pay_steps(self, most: int) -> int:
        """How many of the steps that are owed to take now."""
        count = min(most, self.steps_owed) if self._views else 0
        self.steps_owed -= count
        self._steps_since_view += count
        return count

    def object_batches(self, count: int, size: int) -> list[Batch]:
        """Examples that hold objects, the crowded ones more often."""
        weights = [len(self.examples[image_id].boxes) ** 0.5 for image_id in self._views]
        if not any(weights):
            return []
        drawn = self._random.choices(list(self._views), weights, k=count * size)
        return [[self._pick(image_id) for image_id in drawn[step::count]] for step in range(count)]

    def batches(self, count: int, size: int) -> list[Batch]:
        """New examples, and those with objects, come up more often."""
        full = [image_id for image_id in self._views if len(self.examples[image_id].boxes)]
        empty = [image_id for image_id in self._views if not len(self.examples[image_id].boxes)]
        recent = list(islice(reversed(self._views), RECENT))

        def draw() -> tuple[View, Example]:
            if self._random.random() < RECENT_SHARE:
                pool = recent
            else:
                empty_share = min(len(empty) / len(self._views), MOST_EMPTY_SHARE)
                pool = empty if not full or self._random.random() < empty_share else full
            return self._pick(self._random.choice(pool))

        return [[draw() for _ in range(size)] for _ in range(count)]

    def _pick(self, image_id: int) -> tuple[View, Example]:
        return self._random.choice(self._views[image_id]), self.examples[image_id]

    def _patches_held(self) -> int:
        return sum(view.patches for views in self._views.values() for view in views)


def _fingerprint(example: Example) -> str:
    arrays = example.boxes.tobytes() + example.class_ids.tobytes() + example.ignored.tobytes()
    return hashlib.sha256(arrays + repr((example.picture.stamp, sorted(example.covers))).encode()).hexdigest()[:16]
