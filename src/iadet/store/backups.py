"""Taking backups of the store, and thinning them out."""

import hashlib
import logging
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import platformdirs

from iadet.errors import StorageError
from iadet.files import replacing, sweep
from iadet.layout import Layout
from iadet.store import Store
from iadet.store.database import Database
from iadet.store.snapshots import contents, contents_of_file

INTERVAL = timedelta(minutes=10)
FIRST_WAIT_SECONDS = 30
KEPT_LATEST, KEPT_DAYS = 3, 3
ROUTINE, BEFORE_RESTORE = "routine", "before-restore"
TIME = "%Y%m%dT%H%M%S.%fZ"
NAME = re.compile(r"(\d{8}T\d{6}\.\d{6}Z)-([\w-]+)\.sqlite")

log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    taken_at: datetime
    reason: str
    path: Path


def snapshots_in(folder: Path) -> list[Snapshot]:
    """Newest first."""
    named = ((NAME.fullmatch(path.name), path) for path in folder.glob("*.sqlite"))
    return sorted((Snapshot(datetime.fromisoformat(m[1]), m[2], path) for m, path in named if m), reverse=True)


def new_path(layout: Layout, reason: str) -> Path:
    layout.backups.mkdir(exist_ok=True)
    return layout.backups / f"{datetime.now(UTC):{TIME}}-{reason}.sqlite"


def folders_of(layout: Layout) -> list[Path]:
    """Its own, and one on the local disk for each project that has been at its path: memory cards take turns at one."""
    return [layout.backups, *_local_home().glob(f"*-{_place(layout)}/*")]


def open_backed_up(layout: Layout) -> Store:
    """The one way to open a store for writing: a migration waits for a backup."""
    return Store(layout.store, before_migration=lambda db, old: take(layout, db, f"format-{old}"))


def take(layout: Layout, db: Database, reason: str = ROUTINE) -> Path:
    """Saves go on meanwhile. A copy that proves damaged is dropped, so it never pushes a sound one out."""
    try:
        target = new_path(layout, reason)
        sweep(layout.backups)
        with replacing(target) as partial:
            db.copy_to(partial)
            if (held := contents_of_file(partial, check=True)) is None:
                raise StorageError(f"{layout.store}: is damaged; `iadet restore` brings back the latest backup")
        _thin_out(target, reason)
    except OSError as error:
        raise StorageError(f"{layout.backups}: cannot write a backup ({error.strerror}); make room there") from error
    _copy_to_local_disk(layout, target, held.project)
    return target


def take_if_changed(layout: Layout, db: Database, least_age: timedelta = timedelta()) -> None:
    """A failure is logged: the labels themselves are saved, and the work must go on."""
    try:
        latest = next((found for found in snapshots_in(layout.backups) if found.reason == ROUTINE), None)
        if latest and timedelta() <= datetime.now(UTC) - latest.taken_at < least_age:
            return
        now = contents(db)
        if now.revisions and not (latest and contents_of_file(latest.path) == now):
            take(layout, db)
    except (StorageError, OSError) as error:
        log.warning("No backup was taken: %s", error)


@contextmanager
def taking_regularly(layout: Layout, db: Database) -> Iterator[None]:
    """Soon after the block starts, at intervals, and when it ends."""
    stop = threading.Event()

    def run() -> None:
        wait: float = FIRST_WAIT_SECONDS
        while not stop.wait(wait):
            take_if_changed(layout, db)
            wait = INTERVAL.total_seconds()

    thread = threading.Thread(target=run, name="backups", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        take_if_changed(layout, db)


def _thin_out(newest: Path, reason: str) -> None:
    """Of routine ones keep the latest, and the last of some earlier days; of any other kind, only `newest`."""
    older = [found for found in snapshots_in(newest.parent) if found.reason == reason and found.path != newest]
    kept = older[: KEPT_LATEST - 1] if reason == ROUTINE else []
    days = {datetime.now(UTC).date(), *(found.taken_at.date() for found in kept)}
    most_days = len(days) + KEPT_DAYS if reason == ROUTINE else 0
    for found in older[len(kept) :]:
        if found.taken_at.date() in days or len(days) >= most_days:
            found.path.unlink(missing_ok=True)
        else:
            days.add(found.taken_at.date())


def _local_home() -> Path:
    return platformdirs.user_data_path("iadet", appauthor=False) / "backups"


def _place(layout: Layout) -> str:
    return hashlib.sha256(os.fsencode(layout.root)).hexdigest()[:12]


def _copy_to_local_disk(layout: Layout, snapshot: Path, project_id: str) -> None:
    folder = _local_home() / f"{layout.images.name[:50]}-{_place(layout)}" / re.sub(r"\W", "-", project_id)
    try:
        if _is_on_another_drive(layout.root, folder):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            sweep(folder)
            with replacing(folder / snapshot.name) as partial:
                shutil.copyfile(snapshot, partial)
            for found in snapshots_in(folder):
                if found.path.name != snapshot.name:
                    found.path.unlink(missing_ok=True)
    except OSError as error:
        log.warning("No backup was copied to %s: %s", folder, error.strerror)


def _is_on_another_drive(root: Path, local: Path) -> bool:
    """A temporary project does not count: nothing of it should stay behind."""
    drive = next(folder for folder in local.parents if folder.exists()).stat().st_dev
    return root.stat().st_dev != drive and not root.is_relative_to(Path(tempfile.gettempdir()).resolve())
