"""Which done images are a uniform sample, and what the model had proposed on them."""

import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from iadet.boxes import claim, iou, stack
from iadet.layout import Layout
from iadet.project.finishing.estimates import MOST_RECENT, Sample, recent
from iadet.records import Box, Proposal
from iadet.store import Store
from iadet.store.batches import Batches
from iadet.store.saves import Save, saves
from iadet.worker.examples import picture_of
from iadet.worker.mailbox import Mailbox

UNIFORM = ("sample", "random")
MOST_SAMPLES = 1000
BREAK_SECONDS = 600


@dataclass(slots=True)
class _Finished:
    first: Save
    """The save that made it done. Later ones came after the model had trained on it."""
    seconds: float
    latest: Save


class Sampling:
    """Revisions are only ever added, so each is read once."""

    def __init__(self, layout: Layout, store: Store, mailbox: Mailbox) -> None:
        self._layout, self._store, self._mailbox = layout, store, mailbox
        self._lock, self._mark = threading.Lock(), 0
        self._images: dict[int, _Finished] = {}
        self._finished_at: dict[str | None, float] = {}

    def sample(self) -> Sample:
        with self._lock:
            for save in saves(self._store.db, self._mark):
                self._note(save)
            done = [image for image in self._images.values() if image.latest.done]
        places = [place for place, image in enumerate(done) if _is_sample(image.first)][-MOST_SAMPLES:]
        objects = np.array([image.latest.boxes for image in done], float)
        return Sample(
            objects[places],
            np.array([done[place].seconds for place in places]),
            len(done) - np.array(places, float),
            objects[::-1].cumsum()[::-1][places],
            max(float(objects @ objects / max(objects.sum(), 1)), 1),
            np.array(self._trials([done[place] for place in places[-2 * MOST_RECENT :]]), float).reshape(-1, 3),
        )

    def _note(self, save: Save) -> None:
        self._mark, known = save.mark, self._images.get(save.image_id)
        if known and (known.latest.done or not save.done or not known.first.in_bulk):
            known.latest = save
        elif save.done:
            seconds = math.nan
            if not save.in_bulk:
                gap = save.saved_at - self._finished_at.get(save.author, -math.inf)
                seconds, self._finished_at[save.author] = gap if 0 <= gap < BREAK_SECONDS else math.nan, save.saved_at
            self._images.pop(save.image_id, None)
            self._images[save.image_id] = _Finished(save, seconds, save)

    def _trials(self, samples: Sequence[_Finished]) -> list[tuple[int, int, int]]:
        """Right proposals, proposals and objects, for the recent samples that the model had looked at.

        A save with nothing shown does not say whether it had. Its answer in the cache does, from the oldest answer
        that is still there; before that, the model is taken to have missed the objects.
        """
        revisions, heirs = self._store.revisions, Batches(self._store.db).heirs()
        trials, has_started, cache_is_whole = [], False, False
        for image in samples:
            record = self._store.images.get(image.first.image_id)
            first = revisions.get(record.id, image.first.number)
            answer = self._mailbox.prediction(picture_of(record, self._layout.images))
            has_started |= bool(first.shown) or answer is not None
            cache_is_whole |= answer is not None
            if first.shown or revisions.imported_proposals(record.id) == []:
                looked = True
            elif answer is None:
                looked = has_started and not cache_is_whole
            else:
                looked = not any(found.proposed for found in answer)
            # No proposal is shown over a box that an import left.
            if looked and not any(box.origin == "imported" for box in first.boxes):
                latest = first if image.latest is image.first else revisions.get(record.id, image.latest.number)
                trials.append((first.shown, latest.boxes))
        return [judge(shown, boxes, heirs) for shown, boxes in trials[len(trials) - recent(len(trials)) :]]


def judge(shown: Sequence[Proposal], boxes: Sequence[Box], heirs: Mapping[str, str]) -> tuple[int, int, int]:
    """Right proposals, proposals and objects. In the order of their scores, each takes the object that it fits best."""
    shown = sorted((proposal for proposal in shown if proposal.label in heirs), key=lambda proposal: -proposal.score)
    proposed, drawn = np.array([heirs[one.label] for one in shown], str), np.array([box.label for box in boxes], str)
    owners = claim(iou(stack(one.box for one in shown), stack(box.box for box in boxes)) * (proposed[:, None] == drawn))
    return int((owners >= 0).sum()), len(shown), len(boxes)


def _is_sample(save: Save) -> bool:
    return save.chosen_by in UNIFORM and not save.in_bulk
