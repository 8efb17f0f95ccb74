"""Which file each image that left its place has become."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from iadet.images.scan import Found, suffix_of
from iadet.project.folder.content import as_listed, labelled_content
from iadet.records import ImageRecord

# Different pictures in these formats often have the same number of bytes.
UNCOMPRESSED = ("bmp", "tif", "tiff", "btf")


class Renames:
    """Pairs `lost` images with files: by stamp and name where that is proof enough, else by content."""

    def __init__(self, lost: Sequence[ImageRecord], arrived: Iterable[Found]) -> None:
        self._lost = {record.id: record for record in lost}
        self._free = dict.fromkeys(arrived)
        self.pairs: dict[int, Found] = {}

    def by_stamp_and_name(self) -> None:
        """A moved folder of photos is recognised without reading it."""
        proven = (r for r in self._lost.values() if not r.changed and suffix_of(r.path) not in UNCOMPRESSED)
        self._pair_if_unique(proven, _stamp_and_name)

    def by_content(
        self, digest_of: Callable[[Found], str | None], copies: Callable[[ImageRecord], Iterable[Found]]
    ) -> None:
        """Only files of the right size are hashed. `copies` are those that were listed before the image left."""
        unread: dict[int, dict[Found, None]] = defaultdict(dict)
        likely: dict[Hashable, list[Found]] = defaultdict(list)
        for file in self._free:
            unread[file.bytes][file] = None
            for key in _likenesses(file):
                likely[key].append(file)
        hashed = [record for record in self._lost.values() if labelled_content(record).digest]
        # An image that was only touched keeps its own file, even if an identical one arrived.
        for record in hashed:
            for file in likely.get(record.path, []):
                if file in self._free and digest_of(file) == labelled_content(record).digest:
                    self._pair(record, file)
        read: dict[str | None, list[Found]] = defaultdict(list)
        taken = set(self.pairs.values())
        for record in (record for record in hashed if record.id in self._lost):
            size, digest = labelled_content(record)
            guesses = [file for key in _likenesses(as_listed(record)) for file in likely.get(key, [])[:8]]
            found = next((f for f in guesses if f not in taken and f.bytes == size and digest_of(f) == digest), None)
            while not found and (read[digest] or unread[size]):
                if read[digest]:
                    found = file if (file := read[digest].pop()) not in taken else None
                elif (file := unread[size].popitem()[0]) not in taken:
                    read[digest_of(file)].append(file)
            found = found or next((f for f in copies(record) if f not in taken and digest_of(f) == digest), None)
            if found:
                taken.add(found)
                self._pair(record, found)

    def by_stamp(self, stayed: Iterable[tuple[int, int]]) -> None:
        """For images that were never hashed. `stayed` are the stamps of the files that are in their places."""
        unhashed = [record for record in self._lost.values() if not labelled_content(record).digest]
        self._pair_if_unique(unhashed, _stamp_and_name)
        shared = set(stayed)
        self._pair_if_unique((r for r in unhashed if as_listed(r)[1:] not in shared), lambda file: file[1:])
        self._pair_if_unique(self._lost.values(), lambda file: (file.bytes, _plain(file.path)))

    def _pair_if_unique(self, records: Iterable[ImageRecord], key: Callable[[Found], Hashable]) -> None:
        lost = Counter(key(as_listed(record)) for record in self._lost.values())
        files: dict[Hashable, list[Found]] = defaultdict(list)
        for file in self._free:
            files[key(file)].append(file)
        for record in [record for record in records if record.id in self._lost]:
            if lost[found := key(as_listed(record))] == 1 and len(files[found]) == 1:
                self._pair(record, files[found][0])

    def _pair(self, record: ImageRecord, file: Found) -> None:
        self.pairs[record.id] = file
        del self._lost[record.id]
        self._free.pop(file, None)


def _plain(path: str) -> str:
    """Copying to or from a Mac changes how accents are encoded."""
    return unicodedata.normalize("NFC", path)


def _stamp_and_name(file: Found) -> Hashable:
    return file.bytes, file.modified_ns, _plain(file.path.rpartition("/")[2])


def _likenesses(file: Found) -> list[Hashable]:
    return [file.path, _stamp_and_name(file), file[1:], (file.bytes, file.path.rpartition("/")[2])]
