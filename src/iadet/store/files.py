"""What the store knows of the image files themselves."""

import hashlib
import re
from collections.abc import Iterable

from iadet.images.decode import Header
from iadet.images.scan import Found
from iadet.store.database import Database


def sort_key(path: str) -> str:
    """Orders paths as a file manager does: frame2 before Frame10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), path.casefold())


def shuffle_key(path: str, seed: int) -> int:
    """A place in the random order that does not depend on which other images there are."""
    return int.from_bytes(hashlib.blake2b(f"{seed}/{path}".encode(), digest_size=7).digest(), "big")


class Files:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, found: Iterable[Found], seed: int) -> None:
        self._db.many(
            "INSERT OR IGNORE INTO images (path, bytes, modified_ns, sort_key, shuffle_key) VALUES (?, ?, ?, ?, ?)",
            [(*file, sort_key(file.path), shuffle_key(file.path, seed)) for file in found],
        )

    def set_header(self, image_id: int, header: Header) -> None:
        self._db.rows("UPDATE images SET width = ?, height = ? WHERE id = ?", header.width, header.height, image_id)

    def set_problem(self, image_id: int, cause: str) -> None:
        self._db.rows("UPDATE images SET problem = ? WHERE id = ?", cause, image_id)
