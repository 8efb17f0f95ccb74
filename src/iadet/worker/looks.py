"""Close looks at unlabelled images: the best score that a detector gives each."""

from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from statistics import median
from typing import TYPE_CHECKING

from iadet.errors import NotFoundError, UnreadableImageError
from iadet.learners.protocol import Glancing, Picture
from iadet.worker.chores import Bench
from iadet.worker.labelling import measured_picture

if TYPE_CHECKING:
    from iadet.learners.sketching import Sketcher

LOOKS_PER_LABEL = 40
"""The worker rests after this many, until someone saves."""
MOST_KEPT = 500
FEWEST_TRIALS, MOST_TRIALS, SURE_ENOUGH = 3, 15, 0.5


class Looks:
    """The learner looks once it has shown that it finds the objects. Until then a COCO namesake does, if any."""

    def __init__(self, bench: Bench, sketcher: "Sketcher") -> None:
        self._bench, self._sketcher = bench, sketcher
        self.scores: dict[int, float] = {}
        self._labels: Mapping[int, bool] = {}
        self._names: list[str] = []
        self._trials: deque[float] = deque(maxlen=MOST_TRIALS)
        """What the learner had scored on the latest images that proved to hold an object."""
        self._allowed = LOOKS_PER_LABEL

    def follow(self, labels: Mapping[int, bool], names: list[str]) -> None:
        if names != self._names:
            self.scores.clear()
        for image_id in [i for i in labels if i not in self._labels]:
            self.scores.pop(image_id, None)
            self._allowed = LOOKS_PER_LABEL
            if labels[image_id] and (score := self._proposed(self._bench.examples[image_id].picture)) is not None:
                self._trials.append(score)
        self._labels, self._names = labels, names

    def note_proposals(self, ids: list[int]) -> None:
        """The worker has looked at the images in the queue anyway."""
        if self._can_look():
            for image_id in ids:
                picture = None if image_id in self._labels else self._picture(image_id)
                if picture and (score := self._proposed(picture)) is not None:
                    self._keep(image_id, score)

    def look_at_one(self, ids: list[int]) -> bool:
        """At the first of `ids` that has no score. False if there is none, or nothing to look with."""
        for image_id in ids if self._allowed else ():
            if image_id not in self.scores and (picture := self._picture(image_id)) and self._can_look():
                self._allowed -= 1
                self._keep(image_id, 0.0)
                with suppress(UnreadableImageError):
                    self._keep(image_id, self._look(picture))
                return True
        return False

    def _can_look(self) -> bool:
        if len(self._trials) >= FEWEST_TRIALS:
            return median(self._trials) >= SURE_ENOUGH
        return not any(self._labels.values()) and bool(self._sketcher.namesakes(self._names))

    def _look(self, picture: Picture) -> float:
        if len(self._trials) < FEWEST_TRIALS:
            return self._sketcher.chance_of(self._sketcher.namesakes(self._names), picture)
        learner = self._bench.learner
        found = (learner.glance(picture) if isinstance(learner, Glancing) else None) or learner.predict(picture)
        return float(found.scores.max(initial=0))

    def _keep(self, image_id: int, score: float) -> None:
        self.scores[image_id] = score
        if len(self.scores) > MOST_KEPT:
            del self.scores[next(iter(self.scores))]

    def _proposed(self, picture: Picture) -> float | None:
        found = self._bench.mailbox.prediction(picture)
        return None if found is None else max((box.score for box in found), default=0.0)

    def _picture(self, image_id: int) -> Picture | None:
        with suppress(NotFoundError, UnreadableImageError):
            return measured_picture(self._bench.store.images.get(image_id), self._bench.layout.images)
        return None
