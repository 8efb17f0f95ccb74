"""The label files that a user pointed at: a file, a folder or a zip."""

import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from iadet.errors import InputError
from iadet.formats.labels import Labels, Numbering, Progress, silent, tracked
from iadet.formats.naming import split_of_folders
from iadet.formats.output import read_mark
from iadet.formats.parsing import fault
from iadet.images.overlap import overlapping
from iadet.images.scan import EXPORT_MARK, SYSTEM_FOLDERS
from iadet.limits import MAX_LABEL_FILE_BYTES
from iadet.records import LabelClass, Split

SUFFIXES = (".json", ".xml", ".txt", ".csv", ".tsv", ".yaml", ".yml", ".names", ".labels", ".data")
YOLO_SETTINGS = (".yaml", ".yml", ".names", ".labels", ".data", "/classes.txt")
ULTRALYTICS_RUNS = ("detect", "segment", "pose", "obb", "train", "val")
"""Its predictions are in these folders under `runs`, often inside the data set."""
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, EOFError, ValueError, OSError)
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["'](?!(?i:utf))([\w-]+)""")
"""XML names its own encoding."""


@dataclass
class Hints:
    """What a reader may need that the files do not say."""

    images: Path
    encoding: str = "utf-8"
    proposals: bool = False
    """Whether a model's boxes are wanted, of a file that holds people's too."""
    class_names: Sequence[str] = ()
    """Given by the user, for files that hold only numbers."""
    project_classes: Sequence[LabelClass] = ()
    earlier_names: Sequence[str] = ()
    """The classes of this source, when it was imported before."""
    numberings: Callable[[], list[Numbering]] = field(default=list)
    """The COCO files whose ids a list of results may use."""
    progress: Progress = silent


class Source:
    """Files go by absolute path with `/`; those in a zip, as if it were a folder."""

    def __init__(self, path: Path, hints: Hints) -> None:
        self.hints = hints
        path = Path(os.path.abspath(path.expanduser()))  # noqa: PTH100 (a link keeps the name that matches its image)
        self.path = path.as_posix()
        self._members: dict[str, zipfile.ZipInfo] = {}
        self._zip: zipfile.ZipFile | None = None
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if path.suffix.lower() in WORKBOOKS:
            raise InputError(f"{path}: is a workbook; save the sheet as CSV")
        if path.is_dir():
            self.root, self.files = self.path, list(walk(self.path))
        elif path.suffix.lower() == ".zip":
            self.root, self.files = self.path, self._open_zip()
        elif self.path.lower().endswith(YOLO_SETTINGS):
            self.root = path.parent.as_posix()
            self.files = [file for file in walk(self.root) if file.lower().endswith((".txt", *YOLO_SETTINGS))]
        else:
            self.root, self.files = path.parent.as_posix(), [self.path]
        runs = tuple(f"{self.root}/runs/{task}/" for task in ULTRALYTICS_RUNS)
        self.files = [file for file in self.files if not file.startswith(runs)] or self.files

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._zip:
            self._zip.close()

    def ending(self, *suffixes: str) -> list[str]:
        return [file for file in self.files if file.lower().endswith(suffixes)]

    def each(self, files: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Each file with its text."""
        return zip(tracked(files, "Reading labels", self.hints.progress), overlapping(self.text, files), strict=True)

    def each_of_format(
        self, files: Sequence[str], recognises: Callable[[str, str], bool], labels: Labels, others: str
    ) -> Iterator[tuple[str, str]]:
        """Among several files, those of another format are left out, and counted as `others`."""
        for file, text in self.each(files or [self.path]):
            if len(files) <= 1 or recognises(file, text):
                yield file, text
            else:
                labels.left_out[others] += 1

    def exists(self, file: str) -> bool:
        return file in self._members if self._zip else Path(file).is_file()

    def text(self, file: str) -> str:
        data = self._bytes(file)
        declared = _XML_ENCODING.match(data)
        encoding = declared[1].decode() if declared else self.hints.encoding
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except LookupError:
            raise fault(file, 1, f"there is no text encoding {encoding!r}") from None
        except UnicodeDecodeError as error:
            cause = f"not {encoding} text; save it as UTF-8, or name its encoding with --encoding"
            raise fault(file, data.count(b"\n", 0, error.start) + 1, cause) from None

    def split_of(self, folder: str) -> Split | None:
        """The split that `folder` is named for, by itself or by a folder that holds it within the source."""
        above = self.root.split("/")
        named = above[-2:] if above[-1].lower() in ("labels", "annotations") else above[-1:]
        return split_of_folders([*named, *folder.removeprefix(self.root).split("/")])

    def _bytes(self, file: str) -> bytes:
        if member := self._members.get(file):
            assert self._zip
            try:
                return self._zip.read(member)
            except ZIP_ERRORS as error:
                raise InputError(f"{file}: cannot be unpacked: {error}") from None
        with open(file, "rb", buffering=0) as opened:  # noqa: PTH123 (a Path costs more than a small file's read)
            _check_size(file, os.fstat(opened.fileno()).st_size)
            return opened.readall()

    def _open_zip(self) -> list[str]:
        try:
            self._zip = zipfile.ZipFile(self.path)
        except ZIP_ERRORS as error:
            raise InputError(f"{self.path}: cannot be unpacked: {error}") from None
        for member in self._zip.infolist():
            parts = [part for part in member.filename.replace("\\", "/").split("/") if part != "."]
            if member.filename.lower().endswith(SUFFIXES) and not any(map(_hidden, parts)):
                self._members["/".join([self.path, *parts])] = member
        _check_size(self.path, sum(member.file_size for member in self._members.values()))
        return sorted(self._members)


def walk(folder: str, exported: Set[str] = frozenset(), *, top: bool = True) -> Iterator[str]:
    """Label files under `folder`. Links to folders are not followed, and files exported there are passed over."""
    with os.scandir(folder) as found:
        entries = {entry.name: entry for entry in found}
    if EXPORT_MARK in entries and not top:
        if not (written := read_mark(Path(folder, EXPORT_MARK)).files):
            return  # it came out of a zip, and all of it is the export's
        exported = {*exported, *(f"{folder}/{name}" for name in written)}
    for name in sorted(entries):
        if _hidden(name):
            continue
        path = f"{folder}/{name}"
        if entries[name].is_dir(follow_symlinks=False):
            yield from walk(path, exported, top=False)
        elif name.lower().endswith(SUFFIXES) and entries[name].is_file() and path not in exported:
            yield path


def folder_of(file: str) -> str:
    return file.rpartition("/")[0]


def name_of(file: str) -> str:
    return file.rpartition("/")[2]


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in SYSTEM_FOLDERS


def _check_size(file: str, size: int) -> None:
    if size > MAX_LABEL_FILE_BYTES:
        raise InputError(f"{file}: holds over {MAX_LABEL_FILE_BYTES // 2**30} GiB of labels; import it in parts")
