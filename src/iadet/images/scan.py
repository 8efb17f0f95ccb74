"""Finding the image files under a folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Found(NamedTuple):
    path: str
    bytes: int
    modified_ns: int


def walk(folder: Path) -> Iterator[Found]:
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if path.suffix.lower() in (".jpg", ".png") and not any(part.startswith(".") for part in relative.parts):
            yield Found(relative.as_posix(), path.stat().st_size, path.stat().st_mtime_ns)
