"""Finding, checking and creating a project's folder."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from iadet.errors import InputError, StorageError
from iadet.images.scan import Walk
from iadet.layout import DEFAULT_FOLDER, STORE_FILE, Layout
from iadet.store import Store
from iadet.store.backups import open_backed_up, snapshots_in


def locate(images: str | os.PathLike[str], root: str | os.PathLike[str] | None) -> Layout:
    images = Path(images).expanduser().resolve()
    if not images.is_dir():
        raise InputError(f"{images}: {'not a folder' if images.exists() else 'no such folder'}")
    layout = Layout(images, images / DEFAULT_FOLDER if root is None else Path(root).expanduser().resolve())
    if root is None and not layout.store.exists():
        for parent in images.parents:
            if (parent / DEFAULT_FOLDER / STORE_FILE).exists():
                raise InputError(
                    f"{images} is part of the project in {parent}: open that folder, "
                    "or give --project DIR to start a separate one"
                )
    return layout


def open_store(layout: Layout, *, create: bool, seed: int) -> Store:
    if not (layout.store.exists() and layout.store.stat().st_size) and snapshots_in(layout.backups):
        raise StorageError(
            f"{layout.store}: is gone or empty; `iadet restore` brings back the latest backup. "
            f"To start afresh, delete {layout.backups}"
        )
    if not layout.store.exists():
        if not create:
            raise InputError(f"{layout.root}: no project here; start one with `iadet annotate` or `iadet import`")
        if next(iter(Walk(layout.images, ordered=False)), None) is None:
            raise InputError(f"{layout.images}: holds no images")
        require_writable(layout.root)
    store = open_backed_up(layout)
    try:
        if store.settings.get("id") is None:
            with store.db.transaction():
                store.settings.set("id", secrets.token_hex(4))
                store.settings.set("seed", seed)
            store.db.note_project()
        _check_images_are_its_own(layout, store)
    except BaseException:
        store.db.close()
        raise
    return store


def is_unused(store: Store) -> bool:
    return not (store.revisions.last_change() or store.classes.ids() or store.settings.get("last_port"))


def discard(layout: Layout, new_folders: list[Path]) -> None:
    """Remove what opening made, and those of `new_folders` (deepest first) that hold nothing else."""
    for path in (layout.store, layout.journal, layout.bulk_lock, layout.server_lock):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in new_folders:
            folder.rmdir()


def require_writable(root: Path) -> None:
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError as error:
        raise StorageError(
            f"{root}: cannot write the project here ({error.strerror}); choose another folder with --project DIR"
        ) from error


def _check_images_are_its_own(layout: Layout, store: Store) -> None:
    """Labels go by relative path, so a project on other images would put them on the wrong ones.

    A project kept apart from its images follows them only if it moved with them, or they are gone.
    """
    same_drive = layout.images.drive == layout.root.drive
    now = {
        "absolute": str(layout.images),
        "relative": Path(os.path.relpath(layout.images, layout.root)).as_posix() if same_drive else str(layout.images),
    }
    before = store.settings.get("images", now)
    old = Path(before["absolute"])
    if before["relative"] != now["relative"] and old.is_dir() and not old.samefile(layout.images):
        raise InputError(f"{layout.root} is the project of {old}, not of {layout.images}")
    if os.access(layout.store, os.W_OK):
        store.settings.set("images", now)
