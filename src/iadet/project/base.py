"""What every group of a project's verbs works on."""

from contextlib import closing, suppress
from os import PathLike
from pathlib import Path
from typing import Self

from iadet.errors import InputError, StorageError
from iadet.project.folder import ImageFolder
from iadet.project.opening import discard, is_unused, locate, open_store
from iadet.project.queue import Queue
from iadet.records import LabelClass, Proposal
from iadet.store.backups import INTERVAL, take, take_if_changed
from iadet.worker.mailbox import Mailbox

AnyPath = str | PathLike[str]


class ProjectBase:
    def __init__(self, images: AnyPath, project: AnyPath | None = None, *, create: bool = True, seed: int = 0) -> None:
        """Open the project of the folder `images`. It lives in `project`, by default `images/.iadet`.

        `seed` fixes a new project's random order and split.
        """
        self.layout = locate(images, project)
        self._is_new = not self.layout.store.exists()
        self._new_folders = [folder for folder in (self.layout.root, *self.layout.root.parents) if not folder.exists()]
        self.store = open_store(self.layout, create=create, seed=seed)
        self.folder = ImageFolder(self.layout.images, self.store)
        self.mailbox = Mailbox(self.layout.cache)
        self.queue = Queue(self.store, self.folder, self.mailbox)
        self._has_saved = self._is_closed = False
        self._opened_at = self.store.revisions.last_change()
        self._served: dict[int, list[Proposal]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """A project that was created only to refuse its first input is taken away again."""
        refused = self._is_new and isinstance(error, InputError) and is_unused(self.store)
        self.close()
        if refused:
            discard(self.layout, self._new_folders)

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        with closing(self.store.db) as db, suppress(StorageError):  # every save is on the disk already
            if self._has_saved:  # so that those images are known again if they are renamed
                self.folder.hash_labelled(seconds=0.25)
            if db.is_durable and self.store.revisions.last_change() != self._opened_at:
                take_if_changed(self.layout, db, INTERVAL)

    def back_up(self) -> Path:
        """Take a backup now and return its file."""
        return take(self.layout, self.store.db)

    @property
    def classes(self) -> list[LabelClass]:
        return self.store.classes.all()

    def add_classes(self, *names: str) -> None:
        """Add those of `names` that the project lacks."""
        self.store.classes.ensure(names)
