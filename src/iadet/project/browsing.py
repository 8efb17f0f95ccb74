"""Finding images and boxes, and seeing how far the work is."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from iadet.errors import NotFoundError
from iadet.images import tiles
from iadet.project.annotating import Annotating
from iadet.project.folder import ImageFolder
from iadet.project.progress import Progress, Totals
from iadet.project.team import Member, Team
from iadet.records import Box, Corners, State
from iadet.store import Store
from iadet.store.class_changes import ClassChanges, ClassEntry
from iadet.store.classes import clean_name
from iadet.store.listing import Filter, Listing, Place, Subset

SLOW_COUNT_SECONDS = 0.01
COUNTING_SHARE = 0.02
OLDEST_COUNT_SECONDS = 10
IMAGES_AT_ONCE = 16


@dataclass(slots=True)
class ListedImage:
    id: int
    path: str
    state: State
    boxes: int
    problem: str | None
    missing: bool
    changed: bool
    flagged: bool


@dataclass(slots=True)
class ImagePage:
    total: int
    images: list[ListedImage]


@dataclass(slots=True)
class FoundBox:
    """A box by its place in one revision of its image."""

    image_id: int
    path: str
    revision: int
    index: int
    box: Corners


@dataclass(slots=True)
class Counts:
    images: dict[str, int]
    """By state and by mark, with `total` and `open`."""
    boxes: dict[int, int]
    """By class id."""
    remarks: list[str]
    """On files that cannot be used, or that moved, changed or went missing."""


@dataclass(slots=True)
class Status:
    images: dict[str, int]
    boxes: dict[str, int]
    """By class name."""
    team: list[Member]
    remarks: list[str]


@dataclass(slots=True)
class Annotation:
    path: str
    width: int
    height: int
    boxes: list[Box]
    author: str | None


def class_id_of(store: Store, label: str) -> int:
    if class_id := store.classes.ids().get(clean_name(label)):
        return class_id
    raise NotFoundError(f"there is no class {label!r}")


class _Counter:
    """Counts again after a change; where that is slow, no more than a small share of the time."""

    def __init__(self, store: Store, folder: ImageFolder) -> None:
        self._store, self._folder, self._listing = store, folder, Listing(store.db)
        self._version: object = None
        self._rest_until = 0.0
        self._counts = Counts({}, {}, [])

    def counts(self, *, exact: bool = False) -> Counts:
        # A file of a kind that is never listed changes the remarks without a write to the store.
        version = (self._listing.version(), self._folder.scanning, time.monotonic() // OLDEST_COUNT_SECONDS)
        if exact or (version != self._version and time.monotonic() >= self._rest_until):
            started = time.thread_time()
            boxes = {class_id: self._listing.boxes_of(class_id) for class_id in self._store.classes.ids().values()}
            self._counts = Counts(self._listing.counts(), boxes, self._folder.summary().remarks())
            self._version = version
            if (spent := time.thread_time() - started) > SLOW_COUNT_SECONDS:
                self._rest_until = time.monotonic() + spent / COUNTING_SHARE
        return self._counts


class Browsing(Annotating):
    def annotations(self) -> Iterator[Annotation]:
        """Every done image with its boxes, as they were when the first is asked for."""
        for revision in self.store.revisions.newest(until=self.store.bulk.settled_mark()):
            if revision.state == "done":
                record = self.store.images.get(revision.image_id)
                yield Annotation(record.path, record.width, record.height, revision.boxes, revision.author)

    def status(self) -> Status:
        """What `iadet status` prints."""
        self.folder.scan_once()
        counts = self._counter.counts(exact=True)
        boxes = {item.name: counts.boxes.get(item.id, 0) for item in self.classes}
        return Status(counts.images, boxes, self.team(), counts.remarks)

    def find_images(
        self,
        subset: Subset | None = None,
        label: str | None = None,
        search: str = "",
        *,
        offset: int = 0,
        limit: int = 100,
    ) -> ImagePage:
        """Images, by name, that are in `subset`, hold a box of `label`, and whose path has each word of `search`.

        The subset "empty" is the done images with no box (of `label`), and "unchecked" those that were finished
        before a class (`label`) existed.
        """
        self.folder.scan_once()
        listing, matching = Listing(self.store.db), self._filter(subset, label, search)
        records = listing.page(matching, offset, limit)
        boxes = listing.boxes_in([record.id for record in records])
        images = [
            ListedImage(r.id, r.path, r.state, boxes[r.id], r.problem, r.missing, r.changed, r.flagged) for r in records
        ]
        whole = offset == 0 and len(images) < limit
        return ImagePage(len(images) if whole else listing.count(matching), images)

    def place(self, image_id: int, subset: Subset | None = None, label: str | None = None, search: str = "") -> Place:
        """An image's position and neighbours in the list that `find_images` gives."""
        self.folder.scan_once()
        return Listing(self.store.db).place(self._filter(subset, label, search), self.store.images.get(image_id).id)

    def find_boxes(self, label: str, *, after: tuple[int, int] = (0, 0), limit: int = 100) -> list[FoundBox]:
        """Boxes of one class, in the order of (image id, index), from just past `after`."""
        found: list[FoundBox] = []
        label = clean_name(label)
        holding = Listing(self.store.db).holding(class_id_of(self.store, label), after[0], limit + 1)
        for start in range(0, len(holding), IMAGES_AT_ONCE):
            for saved in self.store.revisions.current(holding[start : start + IMAGES_AT_ONCE]):
                path = self.store.images.get(saved.image_id).path
                found += [
                    FoundBox(saved.image_id, path, saved.number, index, box.box)
                    for index, box in enumerate(saved.boxes)
                    if box.label == label and (saved.image_id, index) > after
                ]
            if len(found) >= limit:
                break
        return found[:limit]

    def tile(self, image_id: int, level: int, column: int, row: int) -> tuple[bytes, str]:
        """A square of the picture and its media type. Level 0 is the full size, and each level halves the last."""
        with self.folder.reading(image_id) as path:
            return tiles.tile(path, level, column, row)

    def crop(self, image_id: int, box: Corners | None = None, size: int = 128) -> tuple[bytes, str]:
        """The picture within `box` (None: all of it), at most `size` pixels a side, and its media type."""
        with self.folder.reading(image_id) as path:
            return tiles.crop(path, box, size)

    def class_entries(self) -> list[ClassEntry]:
        """Every class there has been, so that a caller can follow one through renames and merges."""
        return ClassChanges(self.store.db).entries()

    def counts(self) -> Counts:
        """Images and boxes. In a very large project the counts may be a few seconds old."""
        self.folder.scan_once()
        return self._counter.counts()

    def progress(self) -> list[Totals]:
        """Running totals, at up to 100 evenly spread points of the work done so far."""
        return self._progress.totals()

    def team(self) -> list[Member]:
        """Everyone who has saved, with most images first."""
        return self._team.members()

    @cached_property
    def _team(self) -> Team:
        return Team(self.store)

    @cached_property
    def _counter(self) -> _Counter:
        return _Counter(self.store, self.folder)

    @cached_property
    def _progress(self) -> Progress:
        return Progress(self.store)

    def _filter(self, subset: Subset | None, label: str | None, search: str) -> Filter:
        return Filter(subset, None if label is None else class_id_of(self.store, label), search)
