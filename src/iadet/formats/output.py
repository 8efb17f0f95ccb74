"""Putting an export on the disk: whole or not at all, and never over what someone else wrote."""

import os
import secrets
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from iadet.errors import InputError
from iadet.files import read_json, replacing
from iadet.formats.labels import Dataset, Files, LabelledImage, tracked
from iadet.images.copies import write_upright_copy
from iadet.images.scan import EXPORT_MARK, IMAGE_SUFFIXES, suffix_of

SHARED_MARK = ".iadet-labels"
"""Lists what an export wrote, as `EXPORT_MARK` does, in a folder that the scan must still enter for its images."""
COPYING_THREADS = 4

Stamp = tuple[int, int]
"""A file's size and time of change."""


class Mark(msgspec.Struct):
    """Whose export a folder holds, and how each file was left."""

    project: str = ""
    files: dict[str, Stamp] = {}
    replaced: dict[str, Stamp] = {}
    """The files of the export before, some of which stay if this one is cut short."""


def stamp(path: Path | str | int) -> Stamp:
    status = os.stat(path)  # noqa: PTH116 (also takes an open file)
    return status.st_size, status.st_mtime_ns


def _is_as_left(path: Path, left: Stamp | None) -> bool:
    return path.is_file() and stamp(path) == left


def require_replaceable(path: Path, ours: Stamp | None, overwrite: bool) -> None:
    """`ours` is how an earlier export left the file."""
    if not os.path.lexists(path) or _is_as_left(path, ours):
        return
    if not path.is_file():
        raise InputError(f"{path}: is {'a folder' if path.is_dir() else 'no ordinary file'}, and a file must go there")
    if suffix_of(path.name) in IMAGE_SUFFIXES:
        raise InputError(f"{path}: is an image, and an export never writes over one")
    if not overwrite:
        cause = "was changed since it was exported" if ours else "exists, and is not from an export of this project"
        raise InputError(f"{path}: {cause}; give --overwrite to replace it")


def write_file(out: Path, chunks: Iterable[bytes]) -> None:
    with replacing(out) as partial, partial.open("wb") as file:
        file.writelines(chunks)


def write_zip(out: Path, files: Files, dataset: Dataset) -> None:
    with (
        replacing(out) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
        tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=out.parent) as scratch,
    ):
        for name, content in files:
            if isinstance(content, bytes):
                archive.writestr(name, content)
                continue
            copy = Path(scratch, Path(name).name)
            write_upright_copy(dataset.folder / content.path, copy)
            archive.write(copy, name, zipfile.ZIP_STORED)
            copy.unlink()
        if dataset.copies:
            archive.writestr(EXPORT_MARK, b"{}")


def way_from(out: Path, folder: Path) -> str:
    """How a file in the folder `out` names `folder`: by a relative path, unless that is on another drive."""
    way = Path(os.path.relpath(folder, out) if out.drive == folder.drive else folder).as_posix()
    return "" if way == "." else way


def write_folder(out: Path, files: Files, dataset: Dataset, *, overwrite: bool, shared: bool) -> None:
    """Write beside `out`, then move into place. `shared` says that the user's images are under it."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file, and this format is a folder")
    mark = SHARED_MARK if shared else EXPORT_MARK
    earlier, present = read_mark(out / mark), _listing(out)
    ours = earlier.files | {name: left for name, left in earlier.replaced.items() if _is_as_left(out / name, left)}
    if earlier.project != dataset.project_id and present & ours.keys() and not overwrite:
        raise InputError(f"{out}: holds an export of another project; give --overwrite to replace it")
    stale = {name for name in present & ours.keys() if _is_as_left(out / name, ours[name])}
    # Another program may hold the folder itself, so that only its content can change.
    pinned = out.is_mount() or Path.cwd().is_relative_to(out) or not os.access(out.parent, os.W_OK)
    whole = present <= {mark, *stale} and not (pinned or shared)
    stage = (out.parent if whole else out) / f".{secrets.token_hex(6)}.partial"
    stage.mkdir()
    try:
        written, copies = _stage_labels(stage, files)
        if not whole:
            for name in [*written, *copies]:
                require_replaceable(out / name, ours.get(name), overwrite)
            _require_apart(out, copies, dataset.folder, shared)
        written |= _stage_copies(stage, copies, dataset)
        replaced = {} if whole else {name: ours[name] for name in stale}
        (stage / mark).write_bytes(msgspec.json.encode(Mark(dataset.project_id, written, replaced)))
        if whole:
            _swap(stage, out)
        else:
            _merge(stage, out, [mark, *written], stale - written.keys())
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def read_mark(mark: Path) -> Mark:
    return read_json(mark, Mark) or Mark()


def _listing(out: Path) -> set[str]:
    """The files and links under `out`."""
    found = set()
    for folder, folders, files in os.walk(out):
        links = [name for name in folders if Path(folder, name).is_symlink()]
        above = Path(folder).relative_to(out).as_posix()
        found.update([name if above == "." else f"{above}/{name}" for name in files + links])
    return found


def _stage_labels(stage: Path, files: Files) -> tuple[dict[str, Stamp], dict[str, LabelledImage]]:
    written, copies, folders = {}, {}, {""}
    for name, content in files:
        if (folder := name.rpartition("/")[0]) not in folders:
            (stage / folder).mkdir(parents=True, exist_ok=True)
            folders.add(folder)
        if isinstance(content, bytes):
            with open(f"{stage}/{name}", "xb") as file:  # noqa: PTH123 (a Path costs as much as the write)
                file.write(content)
                file.flush()
                written[name] = stamp(file.fileno())
        else:
            copies[name] = content
    return written, copies


def _stage_copies(stage: Path, copies: dict[str, LabelledImage], dataset: Dataset) -> dict[str, Stamp]:
    def copy(name: str) -> Stamp:
        write_upright_copy(dataset.folder / copies[name].path, stage / name)
        return stamp(stage / name)

    pool = ThreadPoolExecutor(COPYING_THREADS)
    try:
        stamps = pool.map(copy, copies)
        return dict(zip(tracked(list(copies), "Copying images", dataset.progress), stamps, strict=True))
    finally:
        pool.shutdown(cancel_futures=True)


def _require_apart(out: Path, copies: Iterable[str], images: Path, shared: bool) -> None:
    """Copies among the user's images would be scanned as images to label."""
    for folder in {(out / name).parent for name in copies}:
        real = folder.resolve()
        if real.is_relative_to(images) and (shared or not real.is_relative_to(out)):
            raise InputError(f"{out}: copies of the images would land among the images; choose a new folder")


def _swap(stage: Path, out: Path) -> None:
    if not out.exists():
        stage.rename(out)
        return
    shutil.copymode(out, stage)
    old = out.rename(stage.with_suffix(".old"))
    try:
        stage.rename(out)
    except BaseException:
        old.rename(out)
        raise
    shutil.rmtree(old)


def _merge(stage: Path, out: Path, names: list[str], stale: set[str]) -> None:
    for folder in {(out / name).parent for name in names}:
        folder.mkdir(parents=True, exist_ok=True)
    for name in stale:
        (out / name).unlink()
    for name in names:
        (stage / name).replace(out / name)
