"""How the work went: images finished, proposals accepted, interactions saved."""

import threading
from dataclasses import dataclass

import numpy as np

from iadet.store import Store
from iadet.store.confirmations import Confirmation, confirmations

MOST_POINTS = 100


@dataclass(slots=True)
class Totals:
    """Sums over the images that people had finished by the time `at`."""

    at: float
    images: int
    shown: int
    accepted: int
    assisted: int
    """Interactions by the paper's formula, 1 + min(1 + 2 (TP + FN), FP + 2 FN) an image."""
    unassisted: int
    """Interactions with no proposals, 1 + 2 (TP + FN) an image."""


def _tally(finished: Confirmation) -> tuple[int, int, int, int]:
    # A proposal that had to be corrected counts as wrong, and its object as missed.
    accepted = len({(p.label, p.box) for p in finished.shown} & {(b.label, b.box) for b in finished.boxes})
    shown, drawing_all = len(finished.shown), 2 * len(finished.boxes)
    correcting = shown - accepted + drawing_all - 2 * accepted
    return shown, accepted, 1 + min(1 + drawing_all, correcting), 1 + drawing_all


class Progress:
    """Revisions are only ever added, so each is read once."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock, self._mark = store, threading.Lock(), 0
        self._images: dict[int, tuple[float, tuple[int, int, int, int]]] = {}

    def totals(self) -> list[Totals]:
        with self._lock:
            until = self._store.revisions.last_change()
            for finished in confirmations(self._store.db, self._store.classes.names(), self._mark, until):
                self._images.pop(finished.image_id, None)
                self._images[finished.image_id] = finished.saved_at, _tally(finished)
            self._mark = until
            images = list(self._images.values())
        sums = np.cumsum([tally for _, tally in images], axis=0)
        counts = np.linspace(1, len(images), min(len(images), MOST_POINTS)).round().astype(int).tolist()
        return [Totals(images[count - 1][0], count, *sums[count - 1].tolist()) for count in counts]
