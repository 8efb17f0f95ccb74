"""Predictions on the disk as they come: memory stays flat, and an interrupted run goes on where it stopped."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, overload

import msgspec
from filelock import FileLock, Timeout

from iadet.errors import InputError
from iadet.formats.labels import LabelledImage, Shape
from iadet.images.scan import Found


class Entry(msgspec.Struct, array_like=True):
    file: Found
    width: int
    height: int
    captured_at: str | None
    shapes: list[Shape]


_decoder = msgspec.json.Decoder(Entry)


class Journal:
    """A line that says which run it is of, then one for each image."""

    def __init__(self, file: BinaryIO, run: str) -> None:
        self._file, self._places = file, dict[Found, int]()
        heading = f"{run}\n".encode()
        file.seek(0)
        if file.readline() != heading:
            file.truncate(0)
            file.write(heading)
        end = file.seek(len(heading))
        with suppress(msgspec.DecodeError, UnicodeError):  # a crash may leave half a line
            while (line := file.readline()).endswith(b"\n"):
                self._places[_decoder.decode(line).file] = end
                end += len(line)
        file.truncate(end)

    def __contains__(self, file: Found) -> bool:
        return file in self._places

    def __len__(self) -> int:
        return len(self._places)

    def add(self, entry: Entry) -> None:
        self._places[entry.file] = self._file.seek(0, 2)
        self._file.write(msgspec.json.encode(entry) + b"\n")
        self._file.flush()

    def images(self, files: Iterable[Found]) -> Sequence[LabelledImage]:
        """Those of `files` that it holds, each read when it is asked for."""
        return _Images(self._file, array("q", (self._places[file] for file in files if file in self)))


class _Images(Sequence[LabelledImage]):
    def __init__(self, file: BinaryIO, places: Sequence[int]) -> None:
        self._file, self._places = file, places

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> LabelledImage: ...
    @overload
    def __getitem__(self, index: slice) -> list[LabelledImage]: ...
    def __getitem__(self, index: int | slice) -> LabelledImage | list[LabelledImage]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        self._file.seek(self._places[index])
        entry = _decoder.decode(self._file.readline())
        size = entry.width, entry.height
        return LabelledImage(index + 1, entry.file.path, *size, entry.shapes, None, "unseen", entry.captured_at)


@contextmanager
def journal_for(out: Path, run: str) -> Iterator[Journal]:
    """It lies beside `out`, and stays there only if the block fails with something worth keeping."""
    path, lock_path = (out.with_name(f".{out.name}.{suffix}") for suffix in ("journal", "lock"))
    try:
        lock = FileLock(lock_path, blocking=False).acquire()
    except Timeout:
        raise InputError(f"{out}: another `iadet predict` is writing it") from None
    journal, finished = None, False
    try:
        with lock, path.open("a+b") as file:
            yield (journal := Journal(file, run))
            finished = True
    finally:
        if finished or (journal is not None and not len(journal)):
            path.unlink()
        lock_path.unlink(missing_ok=True)
