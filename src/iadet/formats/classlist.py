"""Lists of class names, one a line, where a name's place is its id."""

import re
from collections.abc import Mapping, Sequence

from iadet.formats.source import Source
from iadet.records import LabelClass

FILE = "classes.txt"


def placeholder(place: int) -> str:
    """Holds the place of a class that is gone, so that no later id shifts."""
    return f"unused_{place}"


def by_place(classes: Sequence[LabelClass]) -> list[str]:
    names = {item.yolo_id: item.name for item in classes}
    return [names.get(place, placeholder(place)) for place in range(max(names, default=-1) + 1)]


def ids_of(names: Mapping[int, str]) -> dict[str, int]:
    """The first place of each name."""
    ids: dict[str, int] = {}
    for place, name in sorted(names.items()):
        if name != placeholder(place):
            ids.setdefault(name, place)
    return ids


def parse(text: str) -> dict[int, str]:
    return dict(enumerate(filter(None, map(str.strip, re.split("[\r\n]", text)))))


def read_beside(source: Source) -> dict[str, int]:
    """The ids in the source's own list, for formats whose label files hold only names."""
    found = [file for file in source.ending(f"/{FILE}") if file.count("/") <= source.root.count("/") + 2]
    return ids_of(parse(source.text(found[0]))) if found else {}


def encode(classes: Sequence[LabelClass]) -> bytes:
    return "".join(f"{name}\n" for name in by_place(classes)).encode()
