"""Finding the image files under a folder."""

import os
import re
import stat
import unicodedata
from collections.abc import Callable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from iadet.layout import STORE_FILE

EXPORT_MARK = ".iadet-export"
IMAGE_SUFFIXES = frozenset(
    {"jpg", "jpeg", "jpe", "jfif", "png", "webp", "bmp", "tif", "tiff", "btf", "avif", "heic", "heif", "hif"}
)
VIDEO_SUFFIXES = frozenset(
    {"mp4", "m4v", "mov", "avi", "mkv", "webm", "mpg", "mpeg", "mts", "m2ts", "wmv", "asf", "flv", "3gp", "ogv"}
)
CAUSES = {
    **dict.fromkeys(VIDEO_SUFFIXES, "a video; `iadet frames` turns it into images"),
    **dict.fromkeys(
        ("dng", "cr2", "cr3", "nef", "arw", "raf", "orf", "rw2", "pef", "srw"),
        "a camera's raw file; develop it to JPEG or TIFF",
    ),
    **dict.fromkeys(
        ("gif", "svg", "psd", "pdf", "jxl", "jp2", "exr", "tga", "ppm", "pgm", "dcm", "fits", "czi", "nd2", "lif"),
        "a format that is not supported; convert it to PNG or TIFF",
    ),
}
"""Pictures of other kinds. Files with any further suffix, such as label files, are passed over in silence."""
SYSTEM_FOLDERS = frozenset(
    {
        "__macosx",
        "@eadir",
        "@recycle",
        "#recycle",
        "#snapshot",
        "$recycle.bin",
        "system volume information",
        "lost+found",
    }
)
DIGITS = re.compile(r"[0-9]+")
UNDECODED_BYTE = re.compile(r"[\ud800-\udfff]")


class Found(NamedTuple):
    path: str
    bytes: int
    modified_ns: int


def sort_key(path: str) -> str:
    """Orders paths as a file manager does: frame2 before Frame10."""
    return DIGITS.sub(lambda digits: digits[0].zfill(20), unicodedata.normalize("NFC", path).casefold())


def suffix_of(path: str) -> str:
    _, dot, suffix = path.rpartition(".")
    return suffix.lower() if dot else ""


def look(folder: Path, path: str) -> Found | None:
    """The file at `path` as it is now, if there is one."""
    try:
        status = os.stat(f"{folder}/{path}")  # noqa: PTH116 - a Path costs more than the call
    except OSError:
        return None
    return _found(path, status) if stat.S_ISREG(status.st_mode) else None


def _found(path: str, status: os.stat_result) -> Found:
    """A date such as Windows' 1601 does not fit the store's integers, so it wraps around."""
    return Found(path, status.st_size, (status.st_mtime_ns + 2**63) % 2**64 - 2**63)


class Walk:
    """One pass through a folder. Links are followed, but no folder is entered twice."""

    def __init__(
        self,
        root: Path,
        *,
        ordered: bool = True,
        suffixes: frozenset[str] = IMAGE_SUFFIXES,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        self._root, self._ordered, self._suffixes, self._pause = root.resolve(), ordered, suffixes, pause
        self.unusable: dict[str, str] = {}
        """Why each file or folder that may hold a picture was left out, by relative path."""
        self.folders: dict[Path, int | None] = {}
        """When each folder last gained or lost an entry."""

    def __iter__(self) -> Iterator[Found]:
        return self._enter(self._root, "")

    def _enter(self, folder: Path, prefix: str) -> Iterator[Found]:
        if folder in self.folders:
            return
        self.folders[folder] = folder_stamp(folder)
        try:
            entries = self._entries(folder, is_root=not prefix)
        except OSError as error:
            self._leave_out(prefix or "./", f"a folder that cannot be read ({error.strerror})")
            return
        for _, name, entry in entries:
            self._pause()
            path = prefix + name
            try:
                if UNDECODED_BYTE.search(name):
                    self._leave_out(path, "its name is not valid UTF-8; rename it")
                elif not name.endswith("/"):
                    if (suffix := suffix_of(name)) not in self._suffixes:
                        self._leave_out(path, CAUSES[suffix])
                    elif stat.S_ISREG((status := entry.stat()).st_mode):
                        yield _found(path, status)
                elif not entry.is_symlink():
                    yield from self._enter(folder / entry.name, path)
                elif self._leads_elsewhere(target := Path(entry).resolve()):
                    yield from self._enter(target, path)
            except OSError as error:
                self._leave_out(path, f"cannot be opened ({error.strerror})")

    def _entries(self, folder: Path, *, is_root: bool) -> list[tuple[str, str, os.DirEntry[str]]]:
        """Sort key, name and entry of each image and subfolder. A folder's name ends in a slash."""
        entries = []
        with os.scandir(folder) as listing:
            for entry in listing:
                self._pause()
                name = entry.name
                if name in (STORE_FILE, EXPORT_MARK) and not is_root:
                    del self.folders[folder]  # our own writes there are no reason to scan again
                    return []
                if name.startswith("."):
                    continue
                if _is_folder(entry):
                    if name.lower() not in SYSTEM_FOLDERS:
                        entries.append((sort_key(f"{name}/"), f"{name}/", entry))
                elif (suffix := suffix_of(name)) in self._suffixes or suffix in CAUSES:
                    entries.append((sort_key(name) if self._ordered else "", name, entry))
        # Folders are sorted in any case, so that of two links to one place the same is always followed.
        entries.sort(key=itemgetter(0))
        return entries

    def _leads_elsewhere(self, target: Path) -> bool:
        """Not to a folder above the root, nor to one that the walk reaches under its own name."""
        if target.is_relative_to(self._root):
            return any(part.startswith(".") for part in target.relative_to(self._root).parts)
        return not self._root.is_relative_to(target)

    def _leave_out(self, path: str, cause: str) -> None:
        self.unusable[os.fsencode(path).decode(errors="backslashreplace")] = cause


def folder_stamp(folder: Path) -> int | None:
    try:
        return folder.stat().st_mtime_ns
    except OSError:
        return None


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False
