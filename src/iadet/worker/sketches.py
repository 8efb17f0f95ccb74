"""The pool's sketches: which are still to be made, and those made, in memory and in a file that only grows."""

import hashlib
import heapq
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from iadet.boxes import Flags, Floats
from iadet.store import Store
from iadet.store.files import Files
from iadet.store.pool import Pool

HEADER_BYTES = 4


class Sketches:
    def __init__(self, store: Store, cache: Path, name: str) -> None:
        self._store = store
        # Directly in the cache, where trimming spares it: a large pool takes an hour to sketch.
        self._file = cache / f"sketches-{hashlib.sha256(name.encode()).hexdigest()[:8]}.bin"
        self.ids: list[int] = []
        self.rows: dict[int, int] = {}
        """By image id. A sketch of a file that has since changed keeps its place in `ids`, but has no entry here."""
        self._vectors, self._open = np.zeros((0, 0), np.float32), np.zeros(0, np.bool_)
        self._made_from: dict[int, int] = {}
        self._stamps: dict[int, int] = {}
        self._waiting: list[tuple[int, int]] = []
        self._listed, self._mark = 0, store.revisions.last_change()
        with suppress(OSError, ValueError):
            self._read()

    @property
    def vectors(self) -> Floats:
        return self._vectors[: len(self.ids)]

    @property
    def open(self) -> Flags:
        return self._open[: len(self.ids)]

    def follow(self, *, afresh: bool) -> None:
        """Catch up with new images and saves, and `afresh` also with files that changed, went or came back."""
        if afresh:
            self._listed, self._stamps, self._waiting, self._open[:] = 0, {}, [], False
        for page in Pool(self._store.db).files(self._listed):
            for image_id, stamp, is_open in page:
                self._stamps[image_id] = stamp
                if self._made_from.get(image_id) != stamp:
                    self.rows.pop(image_id, None)
                self._set_open(image_id, is_open)
            self._listed = page[-1][0]
        mark = self._store.revisions.last_change()
        self.check(list(Files(self._store.db).revised(self._mark, mark)))
        self._mark = mark

    def check(self, ids: Collection[int]) -> bool:
        """Ask the store which of these images are open. True if all are."""
        still_open = self._store.images.still_open(ids)
        for image_id in ids:
            self._set_open(image_id, image_id in still_open)
        return len(still_open) == len(ids)

    def lacks(self, image_id: int) -> bool:
        """It is usable, and was not yet sketched or tried as its file now is."""
        return image_id in self._stamps and self._made_from.get(image_id) != self._stamps[image_id]

    def next_lacking(self, count: int) -> list[int]:
        """Open images, spread over the folder. Following the random order instead would bias the sample."""
        taken: dict[int, None] = {}
        while self._waiting and len(taken) < count:
            if self.lacks(image_id := heapq.heappop(self._waiting)[1]):
                taken[image_id] = None
        for image_id in taken:
            self._set_open(image_id, True)
        return list(taken)

    def add(self, made: Mapping[int, Floats | None]) -> None:
        """None stands for an image that cannot be read."""
        self._made_from |= {image_id: self._stamps[image_id] for image_id in made}
        if not (found := [(i, self._stamps[i], vector) for i, vector in made.items() if vector is not None]):
            return
        records = np.array(found, _record(width := len(found[0][2])))
        self._hold(records)
        self.check(records["id"].tolist())
        with suppress(OSError), self._file.open("ab") as file:  # a lost sketch is made again
            if (size := file.tell()) < HEADER_BYTES:
                file.truncate(0)
                file.write(width.to_bytes(HEADER_BYTES))
            else:
                file.truncate(size - (size - HEADER_BYTES) % records.itemsize)  # a crash may leave half a record
            file.write(records.tobytes())

    def _read(self) -> None:
        stored = self._file.read_bytes()
        record = _record(int.from_bytes(stored[:HEADER_BYTES]))
        if records := max(len(stored) - HEADER_BYTES, 0) // record.itemsize:
            self._hold(np.frombuffer(stored, record, records, HEADER_BYTES))

    def _hold(self, records: np.ndarray) -> None:
        start, ids = len(self.ids), records["id"].tolist()
        if (end := start + len(ids)) > len(self._vectors):
            self._vectors = np.resize(self._vectors, (end + end // 4, records["vector"].shape[1]))
            self._open = np.resize(self._open, len(self._vectors))
        self._vectors[start:end], self._open[start:end] = records["vector"], False
        self.ids += ids
        self.rows |= zip(ids, range(start, end), strict=True)
        self._made_from |= zip(ids, records["stamp"].tolist(), strict=True)

    def _set_open(self, image_id: int, is_open: bool) -> None:
        if image_id in self.rows:
            self._open[self.rows[image_id]] = is_open
        elif is_open:
            heapq.heappush(self._waiting, (image_id * 2654435761 % 2**32, image_id))


def _record(width: int) -> np.dtype[np.void]:
    return np.dtype([("id", "<i8"), ("stamp", "<i8"), ("vector", "<f2", (width,))])
