"""Keeps the store's list of images true to the folder."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from iadet.errors import NotFoundError, StorageError, UnreadableImageError
from iadet.images.decode import Header, read_header
from iadet.images.scan import look
from iadet.project.folder.content import Contents, as_listed, labelled_content
from iadet.project.folder.pace import Pace
from iadet.project.folder.scanning import Scan
from iadet.project.folder.summary import ScanSummary
from iadet.project.folder.watcher import Watcher
from iadet.records import ImageRecord
from iadet.store import Store
from iadet.store.files import Files

__all__ = ["ImageFolder", "ScanSummary"]

FULL_SPEED = Pace()
HEADERS_AT_ONCE = 5000
DIGESTS_AT_ONCE = 200
STOP_WAIT_SECONDS = 5


class ImageFolder:
    def __init__(self, root: Path, store: Store) -> None:
        self.root, self._store, self._files = root, store, Files(store.db)
        self._contents = Contents(root)
        self._scan_lock, self._hash_lock = threading.Lock(), threading.Lock()
        self._latest: ScanSummary | None = None
        self._to_hash: list[int] = []
        self._hashed_mark = 0
        self._is_listed = False
        self.scanning = False
        """True while the first background scan may still find an image."""

    def scan(self) -> ScanSummary:
        """Bring the list up to date now. It reads no header of a new file; `measure_all` does."""
        self.compare(FULL_SPEED)
        return self.summary()

    def scan_once(self) -> None:
        """Scan, unless this process has listed the images already, in any way, or may not write the list."""
        if not self._is_listed and os.access(self._store.db.path, os.W_OK):
            self.compare(FULL_SPEED)

    def summary(self) -> ScanSummary:
        """The latest scan's findings, with all that has been learned of the files since."""
        latest, problems, (listed, missing) = (
            self._latest or ScanSummary(),
            self._files.problems(),
            self._files.counts(),
        )
        return replace(
            latest,
            usable=listed - missing - len(problems),
            causes=problems | latest.causes,
            missing=missing,
            changed=len(self._files.changed()),
        )

    def add(self, paths: Iterable[str]) -> None:
        """List just these files, given relative to the folder."""
        self._is_listed, found = True, []
        for path in paths:
            if (file := look(self.root, path)) is None:
                raise NotFoundError(f"there is no image {path!r} in {self.root}")
            found.append(file)
        known = {path: stamp for page in self._files.stamps() for path, stamp in page.items()}
        new_sizes = {file.bytes for file in found if file.path not in known}
        if any(stamp[1] in new_sizes and not look(self.root, path) for path, stamp in known.items()):
            self.compare(FULL_SPEED)  # one of them may be a known image under a new name
        self._files.add(found, self._store.settings.get("seed"))

    @contextmanager
    def watching(self, on_checked: Callable[[ScanSummary], None] | None = None) -> Iterator[None]:
        """Keep the list up to date in the background. `on_checked` is called once, when every header has been read."""
        watcher = Watcher(self, self._store, on_checked)
        thread = threading.Thread(target=watcher.run, name="folder", daemon=True)
        self.scanning = self._is_listed = True
        thread.start()
        try:
            yield
        finally:
            watcher.stop.set()
            thread.join(STOP_WAIT_SECONDS)
            if not thread.is_alive():
                with suppress(StorageError):
                    self.hash_labelled(seconds=0.25)

    def measured(self, image_id: int) -> ImageRecord:
        """The image's record as its file now is: with its size, or else its problem or its being missing."""
        record = self._store.images.get(image_id)
        file = look(self.root, record.path)
        if file is None and not record.missing and (prefix := self._vanished_folder(record.path)) is not None:
            # One write for an unplugged drive, not one for each image that the queue tries next.
            self._files.set_folder_missing(prefix)
            return self._store.images.get(image_id)
        now = record if file == as_listed(record) and not record.missing else self._contents.refreshed(record, file)
        if not (now.width or now.problem or now.missing):
            now = self._contents.measured(now)
        if now == record:
            return record
        self._files.update([now])
        return self._store.images.get(image_id)

    def measure_all(
        self, ids: Iterable[int], on_progress: Callable[[int], object] | None = None, *, pace: Pace = FULL_SPEED
    ) -> None:
        """Read the headers that are still unread. `on_progress` gets the number of further images dealt with."""
        ids = list(ids)
        for start in range(0, len(ids), HEADERS_AT_ONCE):
            page, headers, causes = ids[start : start + HEADERS_AT_ONCE], [], {}
            unread = self._files.unmeasured(page)
            found = pace.map(_header_or_cause, [f"{self.root}/{path}" for _, path, _ in unread])
            for (image_id, _, modified_ns), header in zip(unread, found, strict=True):
                if isinstance(header, Header):
                    headers.append((image_id, modified_ns, header))
                else:
                    causes[image_id] = header
            pace.pause()
            if headers or causes:
                unusable = [self._unusable(record, causes[record.id]) for record in self._files.records(list(causes))]
                with pace.writing(), self._store.db.transaction():
                    self._files.set_headers(headers)
                    self._files.update(unusable)
            if on_progress:
                on_progress(len(page))

    def hash_labelled(self, seconds: float = math.inf, pace: Pace = FULL_SPEED) -> bool:
        """Hash labelled images, latest first, so that they are known under any name. True if none is left."""
        deadline = time.monotonic() + seconds
        with self._hash_lock:
            mark = self._store.revisions.last_change()
            self._to_hash += self._files.revised(self._hashed_mark, mark)
            self._hashed_mark = mark
            while self._to_hash and time.monotonic() < deadline:
                page, hashed = self._to_hash[-DIGESTS_AT_ONCE:], []
                waiting = {r.id: r for r in self._files.records(page) if _needs_digest(r)}
                for image_id in reversed(page):
                    pace.pause()
                    record = waiting.pop(image_id, None)
                    if record and (digest := self._contents.digest(as_listed(record), remember=False)):
                        hashed.append(replace(record, digest=digest))
                    self._to_hash.pop()
                    if time.monotonic() > deadline:
                        break
                if hashed:
                    with pace.writing():
                        self._files.set_digests(hashed)
            return not self._to_hash

    @contextmanager
    def reading(self, image_id: int) -> Iterator[Path]:
        """The image's file. If the block finds it unreadable, it is listed so and passed over."""
        record = self.measured(image_id)
        if record.missing:
            raise UnreadableImageError(self.root / record.path, "the file is missing")
        try:
            yield self.root / record.path
        except UnreadableImageError as error:
            if (now := self._unusable(record, error.cause)) != record:
                self._files.update([now])
            raise

    def compare(self, pace: Pace) -> Scan:
        """One scan, at the given pace."""
        with self._scan_lock:
            scan = Scan(self.root, self._store, self._contents, pace, first=self._latest is None)
            scan.run()
            self._is_listed = True
            self._latest = ScanSummary(causes=scan.walk.unusable, renamed=scan.renamed)
        if scan.refreshed_labelled:
            with self._hash_lock:  # some could not be hashed while they were away
                self._to_hash, self._hashed_mark = [], 0
        return scan

    def _unusable(self, record: ImageRecord, cause: str) -> ImageRecord:
        return replace(record, problem=cause) if look(self.root, record.path) else replace(record, missing=True)

    def _vanished_folder(self, path: str) -> str | None:
        """The topmost folder on the way to `path` that is gone, as a prefix of paths."""
        for parent in reversed(PurePosixPath(path).parents):
            if not os.path.isdir(self.root / parent):  # noqa: PTH112 - Path.is_dir raises if it may not look
                return f"{parent}/" if parent.name else ""
        return None


def _header_or_cause(path: str) -> Header | str:
    try:
        return read_header(path)
    except UnreadableImageError as error:
        return error.cause


def _needs_digest(record: ImageRecord) -> bool:
    return not (record.missing or record.changed or labelled_content(record).digest)
