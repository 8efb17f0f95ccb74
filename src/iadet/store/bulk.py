"""Imports, bulk edits and their undoing: one at a time, and each whole or not at all.

A small one is a single transaction. A large one is written in slices, and undone if it does not reach its end.
"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from iadet.errors import StorageError
from iadet.store.batches import Batches
from iadet.store.listing import Listing
from iadet.store.slicing import UNFINISHED, Slices
from iadet.store.undoing import Undone, take_back

if TYPE_CHECKING:
    from iadet.store import Store


class Bulk:
    def __init__(self, store: "Store") -> None:
        self._store = store
        # The system frees it when its process dies, which tells a crashed job from a running one.
        self._lock = FileLock(f"{store.db.path}.lock")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for the job of any other thread or process. Never take it inside a transaction, which that job needs."""
        if self._lock.is_locked:  # by this thread, whose job is not to be taken for a dead one
            yield
            return
        with self._acquire(blocking=True):
            self._take_back_unfinished()
            try:
                yield
            except BaseException:
                with suppress(StorageError):  # then the next turn does it
                    self._take_back_unfinished()
                raise

    @contextmanager
    def job(self, boxes: Mapping[int, int]) -> Iterator[Slices]:
        """Within a turn. `boxes` is as for `Slices`."""
        slices = Slices(self._store, boxes)
        with self._store.db.transaction() if slices.is_whole else nullcontext():
            yield slices

    def undo(self, batch: int) -> Undone:
        """Within a turn, or else within a transaction."""
        ids = Batches(self._store.db).images(batch)
        with self.job(Listing(self._store.db).boxes_in(ids)) as slices:
            return take_back(self._store, batch, slices)

    def recover(self) -> None:
        """Undo what a process that died left half done. It waits for no running job."""
        if self.unfinished():
            with suppress(Timeout), self._acquire(blocking=False):
                self._take_back_unfinished()

    def unfinished(self) -> int | None:
        """The batch that is half written or half undone."""
        batch: int | None = self._store.settings.get(UNFINISHED)
        return batch

    def half_deleted(self, image_id: int) -> set[int]:
        """The class whose boxes an unfinished deletion took from the image, if any. It may yet stay in use."""
        rows = self._store.db.rows(
            """SELECT details FROM revisions JOIN batches ON batches.id = batch
                WHERE image_id = ? AND batch = ? AND kind = 'delete'""",
            image_id,
            self.unfinished(),
        )
        return {int(class_id) for (class_id,) in rows}

    def settled_mark(self) -> int:
        """A mark of the revisions that lies in the middle of no job."""
        sql = "SELECT (SELECT value != 'null' FROM settings WHERE name = ?), coalesce(max(id), 0) FROM revisions"
        is_unfinished, mark = self._store.db.rows(sql, UNFINISHED)[0]
        if not is_unfinished:
            return int(mark)
        with self.turn():
            return self._store.revisions.last_change()

    def _acquire(self, *, blocking: bool) -> AbstractContextManager[object]:
        self._store.db.follow_file()  # or the lock would make a folder that is gone
        try:
            return self._lock.acquire(blocking=blocking)
        except Timeout:
            raise
        except OSError as error:
            raise StorageError(f"{self._lock.lock_file}: {error.strerror}; check its folder and its drive") from error

    def _take_back_unfinished(self) -> None:
        self._store.db.follow_file()  # a restore may have held the lock
        if batch := self.unfinished():
            self.undo(batch)
            self._store.settings.set(UNFINISHED, None)  # what there was to undo may have fitted one transaction
