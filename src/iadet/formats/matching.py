"""Which image a label file means. Only the given list of images is searched: no path is opened."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from urllib.parse import unquote

from iadet.errors import InputError
from iadet.formats.homes import Home, find_homes
from iadet.formats.labels import Entry
from iadet.formats.naming import folder_key, stem
from iadet.formats.source import folder_of, name_of
from iadet.images.scan import IMAGE_SUFFIXES, suffix_of

Key = tuple[str, ...]
Fit = tuple[int, int]
"""How well a name fits an image: how literally the file's name matched, and how many folders agree."""

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")
"""What Label Studio puts before the name of an uploaded file."""


@dataclass
class Matches:
    entries: dict[str, Entry] = field(default_factory=dict)
    """By the image's path."""
    unmatched: list[Entry] = field(default_factory=list)


def match(entries: Sequence[Entry], root: str, paths: Iterable[str]) -> Matches:
    """Pair `entries` with the images at `paths` under `root`. What is ambiguous is refused."""
    index, matches = _Index(root, paths), Matches()
    claims: dict[str, tuple[Fit, Entry]] = {}
    mistaken: set[tuple[str, str]] = set()
    homes = find_homes(entries, root, index.paths)
    for entry in entries:
        if not (found := index.find_from(homes.get(entry.file), entry)):
            matches.unmatched.append(entry)
            continue
        path, fit = found
        best, other = claims.setdefault(path, (fit, entry))
        if other is entry:
            continue
        if entry.file == other.file and _respelled(entry.names[0], other.names[0]):
            other.shapes += [shape for shape in entry.shapes if shape not in other.shapes]
        elif fit != best:
            claims[path], loser = ((fit, entry), other) if fit > best else ((best, other), entry)
            matches.unmatched.append(loser)
            if fit[1] != best[1]:
                # Its whole folder is of other images, which merely have the same names.
                mistaken.add((_folder(loser), folder_of(path)))
        elif (entry.shapes, entry.fault) != (other.shapes, other.fault):
            raise InputError(
                entry.fault or other.fault or f"{_said(other)} and {_said(entry)} give {path} different boxes"
            )
    for path, (_, entry) in claims.items():
        if mistaken and (_folder(entry), folder_of(path)) in mistaken:
            matches.unmatched.append(entry)
        else:
            matches.entries[path] = entry
    return matches


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).replace("\\", "/")


def _upload(name: str) -> str:
    """Label Studio keeps only a name's letters, digits and `-_.`, with `_` for a space."""
    return re.sub(r"[^-\w.]", "", unquote(name).replace(" ", "_")).casefold()


def _respelled(a: str, b: str) -> bool:
    """Rows of one table may spell a path in two ways."""
    return a != b and posixpath.normpath(_plain(a)).casefold() == posixpath.normpath(_plain(b)).casefold()


def _folder(entry: Entry) -> str:
    return folder_of(_plain(entry.names[0]))


def _said(entry: Entry) -> str:
    return entry.file if entry.names[0] == stem(entry.file) else f"{entry.file} ({entry.names[0]})"


def _shared(a: Key, b: Key) -> int:
    """How many folders the two have in common at their ends."""
    return next((n for n, (x, y) in enumerate(zip(a[::-1], b[::-1], strict=False)) if x != y), min(len(a), len(b)))


class _Index:
    def __init__(self, root: str, paths: Iterable[str]) -> None:
        self._root = folder_key(_plain(root))
        self._key = cache(lambda folder: folder_key(posixpath.normpath(_plain(folder))))
        self._fit = cache(self._folder_fit)
        self.paths = dict.fromkeys(paths)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_ending: dict[int, dict[Key, list[str]]] = {}
        for path in self.paths:
            name = _plain(name_of(path)).casefold()
            self._by_name[name].append(path)
            self._by_stem[stem(name)].append(path)
        for name in self._by_name.keys() & self._by_stem.keys():  # `a.jpg.txt` may be of `a.jpg` or of `a.jpg.jpg`
            self._by_name[name] += self._by_stem[name]
        keys = {self._key(folder) for folder in set(map(folder_of, self.paths))}
        self._folders = {key[:depth] for key in keys for depth in range(1, len(key) + 1)}

    def find_from(self, home: Home | None, entry: Entry) -> tuple[str, Fit] | None:
        if not home:
            return self._find(entry)
        if (path := f"{home.folder}/{entry.names[0]}") in self.paths:
            return path, (4, 1000)
        found = self._find(entry)
        return None if found and home.exclusive and not found[0].startswith(f"{home.folder}/") else found

    def _find(self, entry: Entry) -> tuple[str, Fit] | None:
        if entry.names[0] in self.paths:
            return entry.names[0], (4, 1000)
        for place, name in enumerate(entry.names):
            folder, _, base = _plain(name).rpartition("/")
            literal, candidates = self._named(base.casefold())
            if not candidates:
                continue
            if len(candidates) > 1:
                candidates = self._narrowed(self._nearest(candidates, folder), entry.names[place:])
            if len(candidates) > 1:
                raise InputError(f"{_said(entry)} matches both {candidates[0]} and {candidates[1]}")
            agreeing = self._fit(folder, folder_of(candidates[0]))
            return None if agreeing is None else (candidates[0], (literal - 4 * place, agreeing))
        return None

    def _named(self, name: str) -> tuple[int, list[str]]:
        if found := self._by_name.get(name) or self._by_stem.get(name):
            return 3, found
        if suffix_of(name) in IMAGE_SUFFIXES and (found := self._by_stem.get(stem(name))):
            return 2, found
        if (original := _UPLOAD_PREFIX.sub("", name)) == name:
            return 1, []
        return 1, self._by_name.get(original) or self._by_stem.get(original) or self._uploaded.get(
            _upload(original), []
        )

    @cached_property
    def _uploaded(self) -> dict[str, list[str]]:
        """The images by the names and the stems that an upload would give them."""
        found: dict[str, list[str]] = defaultdict(list)
        for name, paths in (*self._by_name.items(), *self._by_stem.items()):
            found[_upload(name)] += paths
        return found

    def _nearest(self, candidates: list[str], folder: str) -> list[str]:
        """Those whose folders end most like `folder`. Cameras use a name in thousands of folders, hence the index."""
        if (endings := self._by_ending.get(id(candidates))) is None:
            endings = self._by_ending[id(candidates)] = defaultdict(list)
            for path in candidates:
                key = self._root + self._key(folder_of(path))
                for start in range(len(key)):
                    endings[key[start:]].append(path)
        key = self._key(folder)
        return next((endings[key[start:]] for start in range(len(key)) if key[start:] in endings), candidates)

    def _narrowed(self, candidates: list[str], names: Sequence[str]) -> list[str]:
        if len(candidates) == 1:
            return candidates
        parts = [_plain(name).rpartition("/") for name in names]

        def evidence(path: str) -> tuple[object, ...]:
            folder, _, base = _plain(path).rpartition("/")
            own = self._key(folder)
            agreeing = [_shared(self._key(other), self._root + own) for other, _, _ in parts]
            spelled = [name in (base, stem(base)) for _, _, name in parts]
            named = [name.casefold() == base.casefold() for _, _, name in parts]
            literally = [_shared(tuple(other.split("/")), tuple(folder.split("/"))) for other, _, _ in parts]
            return agreeing, agreeing[0] >= len(own), named, spelled, literally

        scores = [evidence(path) for path in candidates]
        best = max(scores)
        return [path for path, score in zip(candidates, scores, strict=True) if score == best]

    def _folder_fit(self, said: str, actual: str) -> int | None:
        """How many folders agree; None if the name leads to another folder of images, as `night` does beside `day`."""
        theirs, own = self._key(said), self._key(actual)
        count = _shared(theirs, self._root + own)
        if count < min(len(theirs), len(own)) and (*own[: -count - 1], theirs[-count - 1]) in self._folders:
            return None
        return count
