"""The ranked orders: from what is known of the pool to the next images, each with its reason."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from iadet.boxes import Flags, Floats, Ints
from iadet.selection import picking
from iadet.selection.probe import Probe

PICKS, EMPTIES, SHORTLIST = 100, 1000, 1000
SEEN_BY_MODEL = 0.7
"""A close look with this score has found an object."""
LOOK_WEIGHT = 0.5
"""What a close look counts for, beside a person's label."""
FEWEST_OF_EACH = 5
"""Images with objects, and without, before any is called likely empty."""
ANOTHER_SUBJECT = 0.7
"""A distance between sketches."""
NOVEL = "Unlike the images labelled so far"


@dataclass(frozen=True)
class Evidence:
    """Images are named by their row in `sketches`."""

    sketches: Floats
    free: Flags
    """Open, and in nobody's queue."""
    labels: Mapping[int, bool]
    """Whether each labelled image holds an object, latest last."""
    waiting: list[int]
    """In someone's queue."""
    looks: Mapping[int, float]
    """The best score of a detector on some unlabelled images."""

    @property
    def has_lead(self) -> bool:
        """Some image is known, or believed, to hold an object."""
        return any(self.labels.values()) or any(score >= SEEN_BY_MODEL for score in self.looks.values())


class Ranker:
    """Each order gives rows, best first, with the reason to show."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._probe = evidence, Probe(evidence.sketches)
        self._free = np.flatnonzero(evidence.free)
        self._seen = evidence.sketches[[*evidence.labels, *evidence.waiting]]
        self._targets = np.array(list(evidence.labels.values()), np.float32)
        looked, looks = np.array(list(evidence.looks), np.int64), np.array(list(evidence.looks.values()), np.float32)
        self._scores, left_out = self._probe.fit(
            np.concatenate([np.array(list(evidence.labels), np.int64), looked]),
            np.concatenate([self._targets, looks]),
            np.concatenate([np.ones_like(self._targets), np.full_like(looks, LOOK_WEIGHT)]),
        )
        self._scores[looked] += LOOK_WEIGHT * (looks - 0.5)
        self._positives = left_out[: len(self._targets)][self._targets > 0]

    def likely(self) -> dict[int, str]:
        if not self._evidence.has_lead:
            return self._exploring()
        reasons = {}
        for row in self._spread(self._scores):
            if self._evidence.looks.get(row, 0) >= SEEN_BY_MODEL:
                reasons[row] = "The model sees an object in it"
            elif self._scores[row] > 0:
                reasons[row] = "Looks like the images that hold objects"
            else:
                reasons[row] = "The likeliest of what is left, but probably empty"
        return reasons

    def like(self, example: Floats, name: str) -> dict[int, str]:
        return dict.fromkeys(self._spread(self._probe.likeness(example)), f"Looks like {name}")

    def informative(self) -> dict[int, str]:
        if not self._evidence.has_lead:
            return self._exploring()
        # The best scores alone may all be one scene.
        rows = np.union1d(self._best(self._scores, SHORTLIST), self._free[:SHORTLIST])
        candidates = self._evidence.sketches[rows]
        picked = picking.informative(candidates, self._scores[rows], self._targets, self._seen, PICKS)
        nearest = (candidates[picked] @ self._seen.T).max(1, initial=0)
        return {
            row: "Like an earlier image, with nothing newer left" if copy else NOVEL
            for row, copy in zip(rows[picked].tolist(), nearest > picking.NEAR_COPY, strict=True)
        }

    def empty(self) -> list[int]:
        """Emptiest first: images that score under the pool's usual one, and under nearly all that held an object."""
        if min(len(self._positives), len(self._targets) - len(self._positives)) < FEWEST_OF_EACH:
            return []
        rows = self._best(-self._scores, EMPTIES)
        rows = rows[self._scores[rows] < min(float(np.quantile(self._positives, 0.02)), 0)]
        return [row for row in rows.tolist() if self._evidence.looks.get(row, 0) < SEEN_BY_MODEL]

    def _exploring(self) -> dict[int, str]:
        sketches, looks = self._evidence.sketches, self._evidence.looks
        rows = self._free[: SHORTLIST + len(looks)]
        seen = np.concatenate([self._seen, sketches[list(looks)]])
        picked = picking.farthest(sketches[rows], np.ones(len(rows), np.float32), seen, PICKS, ANOTHER_SUBJECT)
        return dict.fromkeys(rows[picked].tolist(), "Unlike the images so far, in search of a first object")

    def _spread(self, scores: Floats) -> list[int]:
        rows = self._best(scores, SHORTLIST)
        picked: list[int] = rows[
            picking.best_spread(self._evidence.sketches[rows], scores[rows], self._seen, PICKS)
        ].tolist()
        return picked

    def _best(self, scores: Floats, count: int) -> Ints:
        best: Ints = self._free[np.argsort(-scores[self._free], kind="stable")[:count]]
        return best
