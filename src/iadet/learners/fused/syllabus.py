"""Which examples the networks train on, which view is encoded next, and when there is nothing more to learn."""

import hashlib
import random
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from iadet.learners.fused.views import View
from iadet.learners.protocol import Example, Picture
from iadet.limits import MAX_CACHE_BYTES

STEPS_PER_CHANGE, STEPS_PER_DRAFT, MOST_STEPS_OWED = 200, 40, 2000
REHEARSAL_STEPS_PER_EXAMPLE, MOST_REHEARSAL_STEPS = 60, 60_000
MOST_EXCERPTS = 8
MOST_CHANGES, MOST_CONSIDERED = 6, 100
STEPS_PER_WHOLE_VIEW = 20
RECENT, RECENT_SHARE = 4, 0.2
MOST_EMPTY_SHARE, ANYWHERE_SHARE = 0.35, 0.2
BYTES_PER_PATCH = 3400
MOST_PATCHES_HELD = int(0.6 * MAX_CACHE_BYTES / BYTES_PER_PATCH)

Lesson = tuple[View, Example]
"""The example is in the view's patches."""


class Syllabus:
    def __init__(self, seed: int) -> None:
        self.examples: dict[int, Example] = {}
        self.learned: dict[int, str] = {}
        """A fingerprint of each example as it was when training took it up. It is saved with the weights."""
        self.ever_learned: set[int] = set()
        """Also those withdrawn since: no prediction for them is a fair trial."""
        self.steps_owed = 0
        self._restored = False
        self._random = random.Random(seed)
        self._fresh: dict[int, None] = {}
        self._lessons: dict[int, list[Lesson]] = {}
        """Of each image that is in training: its whole view, then excerpts."""
        self._saved_shapes: dict[int, Sequence[Sequence[Any]]] = {}
        self._steps_since_view = self._patches_held = 0

    def teach(self, image_id: int, example: Example | None) -> None:
        self._fresh.pop(image_id, None)
        shapes = [view.shape for view, _ in self._release(image_id)] or self._saved_shapes.pop(image_id, [])
        self.examples.pop(image_id, None)
        if example is None:
            if self.learned.pop(image_id, None):
                self._owe_steps(STEPS_PER_CHANGE)
            return
        self.examples[image_id] = example
        if self.learned.get(image_id) != _fingerprint(example):
            self._fresh[image_id] = None
        elif shapes:
            views = [View(example.picture, *shape) for shape in shapes]
            self._hold(image_id, [(view, view.showing(example)) for view in views])

    def state(self) -> dict[str, Any]:
        shapes = {i: [view.shape for view, _ in lessons] for i, lessons in self._lessons.items()}
        return {
            "learned": list(self.learned.items()),
            "shapes": list((self._saved_shapes | shapes).items()),
            "owed": self.steps_owed,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.learned, self._saved_shapes, self.steps_owed = dict(state["learned"]), dict(state["shapes"]), state["owed"]
        self.ever_learned, self._restored = set(self.learned), True

    def orphans(self) -> set[int]:
        """Once: the images that restored weights had learned and the labels lack, as after going back to a backup."""
        restored, self._restored = self._restored, False
        return self.learned.keys() - self.examples.keys() if restored else set()

    def rehearse(self) -> None:
        self.steps_owed = max(
            self.steps_owed, min(REHEARSAL_STEPS_PER_EXAMPLE * len(self.examples), MOST_REHEARSAL_STEPS)
        )

    def forget_images(self) -> None:
        for image_id in [*self.examples, *self.learned]:
            self.teach(image_id, None)
        self.steps_owed, self.ever_learned = 0, set()

    @property
    def backlog(self) -> int:
        return len(self._fresh)

    def changes(self, encoded: Container[Picture]) -> list[int]:
        """The images to take up in one turn: one of the latest, with objects if it can be, and any already encoded."""
        waiting = islice(reversed(self._fresh), MOST_CONSIDERED)
        latest = sorted(waiting, key=lambda i: not len(self.examples[i].boxes))[:MOST_CHANGES]
        return [i for i in reversed(latest) if i == latest[0] or self.examples[i].picture in encoded]

    def take_up(self, image_id: int, view: View) -> Lesson:
        """Train on the whole image from now on."""
        if image_id in self._fresh:
            del self._fresh[image_id]
            self.learned[image_id] = _fingerprint(self.examples[image_id])
            self.ever_learned.add(image_id)
            self._owe_steps(STEPS_PER_CHANGE if self.examples[image_id].covers else STEPS_PER_DRAFT)
        self._steps_since_view = 0
        self._hold(image_id, [(view, view.showing(self.examples[image_id])), *self._release(image_id)[1:]])
        return self._lessons[image_id][0]

    def waiting(self, patches: int) -> int | None:
        """An image to take up again, if one is due: it lost its place for want of room, or the resolution changed."""
        if self._lessons and self._steps_since_view < STEPS_PER_WHOLE_VIEW:
            return None
        if unheld := [i for i in self.examples if i not in self._lessons and i not in self._fresh]:
            return self._random.choice(unheld)
        outdated = (
            i for i, ((view, _), *_) in reversed(self._lessons.items()) if view != View.of(view.picture, patches)
        )
        return next(outdated, None)

    def new_excerpt(self, patches: int) -> View | None:
        """Add an excerpt around one object, in place of the image's oldest if it has enough."""
        weights = [len(self.examples[i].boxes) ** 0.5 / len(held) ** 2 for i, held in self._lessons.items()]
        if not any(weights):
            return None
        (image_id,) = self._random.choices(list(self._lessons), weights)
        example, held = self.examples[image_id], self._lessons[image_id]
        view = View.of(example.picture, patches).excerpt(self._random.choice(list(example.boxes)), self._random)
        held.append((view, view.showing(example)))
        self._patches_held += view.patches - (held.pop(1)[0].patches if len(held) > 1 + MOST_EXCERPTS else 0)
        self._make_room()
        return view

    def fresh_lessons(self, count: int, patches: int) -> list[Lesson]:
        """Excerpts that are not kept: most around an object, and some of any place in a finished image."""
        examples, lessons = list(self.examples.values()), []
        weights, finished = [len(e.boxes) ** 0.5 for e in examples], [e for e in examples if e.covers]
        for _ in range(count if any(weights) else 0):
            if finished and self._random.random() < ANYWHERE_SHARE:
                example = self._random.choice(finished)
                point = [self._random.uniform(0, side) for side in (example.picture.width, example.picture.height)]
                around = np.array(point * 2, np.float32)
            else:
                (example,) = self._random.choices(examples, weights)
                around = self._random.choice(list(example.boxes))
            view = View.of(example.picture, patches).excerpt(around, self._random)
            lessons.append((view, view.showing(example)))
        return lessons

    def start_over(self, views: Mapping[int, View]) -> None:
        """The features have changed, and only `views` are encoded. The other images come back in turn."""
        held = [image_id for image_id in self.examples if image_id in views and image_id not in self._fresh]
        self._lessons, self._patches_held, self.steps_owed = {}, 0, max(self.steps_owed, MOST_STEPS_OWED)
        for image_id in held:
            self.take_up(image_id, replace(views[image_id], picture=self.examples[image_id].picture))

    def pay_steps(self, most: int) -> int:
        """How many of the steps that are owed to take now."""
        count = min(most, self.steps_owed) if self._lessons else 0
        self.steps_owed -= count
        self._steps_since_view += count
        return count

    def object_batches(self, count: int, size: int) -> list[list[Lesson]]:
        """Lessons that hold objects, from crowded images more often."""
        weights = [len(whole.boxes) ** 0.5 for (_, whole), *_ in self._lessons.values()]
        if not any(weights):
            return []
        drawn = self._random.choices(list(self._lessons.values()), weights, k=count * size)
        lessons = [self._random.choice([lesson for lesson in held if len(lesson[1].boxes)]) for held in drawn]
        return [lessons[step::count] for step in range(count)]

    def batches(self, count: int, size: int) -> list[list[Lesson]]:
        """New examples, and those with objects, come up more often."""
        full = [image_id for image_id in self._lessons if len(self.examples[image_id].boxes)]
        empty = [image_id for image_id in self._lessons if not len(self.examples[image_id].boxes)]
        recent = list(islice(reversed(self._lessons), RECENT))

        def draw() -> Lesson:
            if self._random.random() < RECENT_SHARE:
                pool = recent
            else:
                empty_share = min(len(empty) / len(self._lessons), MOST_EMPTY_SHARE)
                pool = empty if not full or self._random.random() < empty_share else full
            held = self._lessons[self._random.choice(pool)]
            return self._random.choices(held, [view.patches for view, _ in held])[0]

        return [[draw() for _ in range(size)] for _ in range(count)]

    def _owe_steps(self, steps: int) -> None:
        self.steps_owed = max(self.steps_owed, min(self.steps_owed + steps, MOST_STEPS_OWED))

    def _hold(self, image_id: int, lessons: list[Lesson]) -> None:
        self._lessons[image_id] = lessons
        self._patches_held += sum(view.patches for view, _ in lessons)
        self._make_room()

    def _release(self, image_id: int) -> list[Lesson]:
        lessons = self._lessons.pop(image_id, [])
        self._patches_held -= sum(view.patches for view, _ in lessons)
        return lessons

    def _make_room(self) -> None:
        """Past what the cache holds, the images taken up longest ago leave."""
        while len(self._lessons) > 1 and self._patches_held > MOST_PATCHES_HELD:
            self._release(next(iter(self._lessons)))


def _fingerprint(example: Example) -> str:
    arrays = example.boxes.tobytes() + example.class_ids.tobytes() + example.ignored.tobytes()
    return hashlib.sha256(arrays + repr((example.picture.stamp, sorted(example.covers))).encode()).hexdigest()[:16]
