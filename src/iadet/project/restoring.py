"""Listing backups and going back to one. Neither opens the project, which may be past opening."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from iadet.errors import InputError, StorageError
from iadet.files import mark_outdated, replacing
from iadet.layout import Layout, only_server
from iadet.project.base import AnyPath
from iadet.project.opening import locate, require_writable
from iadet.store.backups import BEFORE_RESTORE, folders_of, new_path, snapshots_in
from iadet.store.snapshots import Contents, contents_of_file
from iadet.worker.mailbox import Mailbox


@dataclass(frozen=True)
class Backup:
    path: Path
    taken_at: datetime
    reason: str
    """"routine", "before-restore", or "format-N" for the one taken before a migration from that format."""
    done: int | None
    """The images that are done in it. None if it is damaged, or from a newer IAdet."""


@dataclass(frozen=True)
class Restored:
    source: Path
    done: int
    replaced: Path | None
    """Where the project's file now is, as it was before. Restoring that undoes the restore."""


def backups(images: AnyPath, project: AnyPath | None = None) -> list[Backup]:
    """The project's backups, with any on the local disk, newest first."""
    return _backups(locate(images, project))


def restore(images: AnyPath, project: AnyPath | None = None, *, backup: AnyPath | None = None) -> Restored:
    """Put the labels back as they were in the file `backup`, by default the newest that is sound."""
    layout = locate(images, project)
    source, held = _newest_sound(layout) if backup is None else _named(layout, Path(backup).expanduser())
    require_writable(layout.root)
    with only_server(layout), _no_bulk_job(layout):
        present = contents_of_file(layout.store)  # opening it also completes the roll-back of an interrupted write
        if present and present.is_newer and backup is None:
            raise StorageError(f"{layout.store}: written by a newer IAdet; upgrade, or name a backup with --from")
        try:
            with replacing(layout.store) as partial:
                shutil.copyfile(source, partial)
                replaced = _set_aside(layout, partial)
        except OSError as error:
            raise StorageError(
                f"{layout.store}: cannot be replaced ({error.strerror}); make room, and close what has it open"
            ) from error
        Mailbox(layout.cache).clear_predictions()  # they may name classes that no longer exist
        for weights in layout.weights("any").parent.glob("*.safetensors"):
            mark_outdated(weights)
    return Restored(source, held.done, replaced)


@contextmanager
def _no_bulk_job(layout: Layout) -> Iterator[None]:
    """One would write its remaining slices into the restored file."""
    try:
        held = FileLock(layout.bulk_lock).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{layout.root}: an import or a bulk edit is running; wait for it, or stop it") from None
    with held:
        yield


def _backups(layout: Layout) -> list[Backup]:
    found = []
    for folder in folders_of(layout):
        for taken_at, reason, path in snapshots_in(folder):
            held = contents_of_file(path)
            found.append(Backup(path, taken_at, reason, held.done if held and not held.is_newer else None))
    return sorted(found, key=lambda backup: backup.taken_at, reverse=True)


def _newest_sound(layout: Layout) -> tuple[Path, Contents]:
    paths = [found.path for found in _backups(layout) if found.reason != BEFORE_RESTORE and found.done is not None]
    projects = {path: held.project for path in paths if (held := contents_of_file(path))}
    own = {project for path, project in projects.items() if path.parent == layout.backups}
    if present := contents_of_file(layout.store):
        own = {present.project} if present.revisions else own
    if len(candidates := own or set(projects.values())) > 1:
        raise InputError(f"{layout.root}: has backups of several projects; see `iadet backups`, and give --from")
    for path, project in projects.items():
        if project in candidates and (held := contents_of_file(path, check=True)):
            return path, held
    raise InputError(f"{layout.root}: has no sound backup; if there is one elsewhere, name it with --from")


def _named(layout: Layout, path: Path) -> tuple[Path, Contents]:
    path = next((found.path for found in _backups(layout) if found.path.name == str(path)), path)
    if not path.is_file():
        raise InputError(f"{path}: no such file; `iadet backups` lists them")
    if (held := contents_of_file(path, check=True)) is None:
        raise InputError(f"{path}: is damaged, or no backup of a project; choose another")
    if held.is_newer:
        raise InputError(f"{path}: written by a newer IAdet (format {held.format}); upgrade to restore it")
    return path, held


def _set_aside(layout: Layout, successor: Path) -> Path | None:
    """Keep the present file, sound or not. Its journal goes with it, or SQLite would play it into the new one."""
    kept = None
    if layout.store.exists():
        kept = new_path(layout, BEFORE_RESTORE)
        shutil.copymode(layout.store, successor)
        with replacing(kept) as partial:
            shutil.copyfile(layout.store, partial)
    with suppress(FileNotFoundError):
        if kept and layout.journal.stat().st_size:
            layout.journal.replace(f"{kept}-journal")
        layout.journal.unlink()
    return kept
