"""Writing a batch of many images in short transactions, between which the annotators' saves get through."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from iadet.records import Revision
from iadet.store.files import Files

if TYPE_CHECKING:
    from iadet.store import Store

UNFINISHED = "unfinished_batch"
"""A setting: the batch that is half written or half undone."""
SHORT_SLICE, LONG_SLICE = 4000, 20_000
"""Images plus boxes in a transaction: while people are at work, and otherwise."""
RECENT_SECONDS = 300

Plan = Callable[[list[Revision]], list[Revision]]
"""From the newest revisions of some images, those to add. It may be asked again about an image."""


class Slices:
    """`boxes` holds the images of the job, each with about the number of boxes that it has or will have."""

    def __init__(self, store: "Store", boxes: Mapping[int, int]) -> None:
        self._store, self._boxes = store, boxes
        self._mark, self._has_company = (
            store.revisions.last_change(),
            store.revisions.served_since(time.time() - RECENT_SECONDS),
        )
        self.is_whole = len(boxes) + sum(boxes.values()) <= SHORT_SLICE or store.db.in_transaction
        """It is written in one transaction."""

    def __iter__(self) -> Iterator[list[int]]:
        ids, size, began = [], 0, time.monotonic()
        for image_id, boxes in self._boxes.items():
            ids.append(image_id)
            size += 1 + boxes
            if size > (SHORT_SLICE if self._has_company else LONG_SLICE) and not self.is_whole:
                yield ids
                self._has_company |= self._store.revisions.last_change() != self._mark
                if self._has_company:
                    time.sleep(time.monotonic() - began)  # half the time is theirs
                ids, size, began = [], 0, time.monotonic()
        if ids:
            yield ids

    def begin(self, batch: int) -> int:
        """In the first transaction. Until `end`, a failure or a crash has the batch undone."""
        if not self.is_whole:
            self._store.settings.set(UNFINISHED, batch)
        return batch

    def end(self) -> None:
        """In the last transaction."""
        if not self.is_whole:
            self._store.settings.set(UNFINISHED, None)

    @contextmanager
    def rewriting(self, ids: Sequence[int], plan: Plan, *, keep_skipped: bool = True) -> Iterator[None]:
        """Add the planned revisions. They are worked out before their transaction, which the block joins."""
        revisions = self._store.revisions
        mark = revisions.last_change()
        planned = revisions.encode(plan(revisions.current(ids)))
        with self._store.db.transaction():
            self._has_company |= revisions.last_change() != self._mark
            if not set(ids).isdisjoint(Files(self._store.db).revised(mark, revisions.last_change())):
                planned = revisions.encode(plan(revisions.current(ids)))
            revisions.insert(planned, keep_skipped=keep_skipped)
            self._mark = revisions.last_change()
            yield

    def rewrite(self, ids: Sequence[int], plan: Plan) -> None:
        with self.rewriting(ids, plan):
            pass
