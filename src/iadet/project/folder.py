"""Keeps the store's list of images true to the folder."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from iadet.errors import UnreadableImageError
from iadet.images.decode import read_header
from iadet.images.scan import Found, walk
from iadet.records import ImageRecord
from iadet.store import Store
from iadet.store.files import Files


class ImageFolder:
    def __init__(self, root: Path, store: Store) -> None:
        self.root, self._store, self._files = root, store, Files(store.db)
        self.scanning = False
        """True while the first background scan may still find an image."""

    def scan(self) -> None:
        """Bring the list up to date now."""
        self._add(walk(self.root))

    def add(self, paths: Iterable[str]) -> None:
        """List just these files, given relative to the folder."""
        self._add(Found(path, (stat := (self.root / path).stat()).st_size, stat.st_mtime_ns) for path in paths)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Keep the list up to date in the background."""

        def run() -> None:
            self.scan()
            self.scanning = False

        self.scanning = True
        threading.Thread(target=run, daemon=True).start()
        yield

    def measured(self, image_id: int) -> ImageRecord:
        """The image's record with its size, or with its problem if it has none."""
        record = self._store.images.get(image_id)
        if record.width or record.problem or record.missing:
            return record
        try:
            self._files.set_header(image_id, read_header(self.root / record.path))
        except UnreadableImageError as error:
            self._files.set_problem(image_id, error.cause)
        return self._store.images.get(image_id)

    @contextmanager
    def reading(self, image_id: int) -> Iterator[Path]:
        """The image's file. If the block finds it unreadable, it is listed so and passed over."""
        try:
            yield self.root / self._store.images.get(image_id).path
        except UnreadableImageError as error:
            self._files.set_problem(image_id, error.cause)
            raise

    def _add(self, found: Iterable[Found]) -> None:
        self._files.add(found, self._store.settings.get("seed"))
