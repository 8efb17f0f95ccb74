"""The folder that a file of many images' labels is about, where its names leave the folder out."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from iadet.formats.labels import Entry
from iadet.formats.naming import folder_key, split_of_folders, stem
from iadet.formats.source import folder_of, name_of


@dataclass(frozen=True)
class Home:
    folder: str
    exclusive: bool
    """Other folders use the same names, so an image that is not here is not elsewhere either."""


def find_homes(entries: Sequence[Entry], root: str, paths: Collection[str]) -> dict[str, Home]:
    """By label file: the folder that it lies in or is named for, as `instances_val2017.json` is for `val2017`."""
    listed: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        if not entry.file.startswith(f"{entry.names[0]}."):
            listed[entry.file].append(entry.names[0])
    if not listed:
        return {}
    by_name: dict[str, list[str]] = defaultdict(list)
    for folder in sorted(set(map(folder_of, paths))):
        if key := folder_key(folder):
            by_name[key[-1]].append(folder)
    root_key, uses, homes = folder_key(root), Counter(map(name_of, paths)), {}
    for file, names in listed.items():
        key = folder_key(folder_of(file))
        if _is_other_split(key, root_key):
            homes[file] = Home(folder_of(file), exclusive=True)
            continue
        beside = [f for f in by_name.get(key[-1] if key else "", []) if root_key + folder_key(f) == key]
        words = folder_key(re.sub(r"[_. -]", "/", title := stem(name_of(file))) + f"/{title}")
        named = [folder for word in words for folder in by_name.get(word, [])]
        found = {folder: [name for name in names if f"{folder}/{name}" in paths] for folder in beside + named}
        most = max(map(len, found.values()), default=0)
        best = [folder for folder in found if len(found[folder]) == most]
        best = [folder for folder in best if folder in beside] or best
        if not most or len(best) > 1:
            continue
        # If the names fit the image folder as well as they are, only the split that holds the file is likelier.
        if most + bool(best[0] in beside and split_of_folders(key[-1:])) > sum(name in paths for name in names):
            homes[file] = Home(best[0], any(uses[name_of(name)] > 1 for name in found[best[0]]))
    return homes


def _is_other_split(folder: tuple[str, ...], images: tuple[str, ...]) -> bool:
    """As `set/valid` is beside `set/train`."""
    splits = {split_of_folders(folder[-1:]), split_of_folders(images[-1:])}
    return folder[:-1] == images[:-1] and len(splits - {None}) == 2
