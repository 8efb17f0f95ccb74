"""The project's classes."""

import unicodedata
from collections.abc import Iterable

from iadet.errors import InputError
from iadet.limits import MAX_CLASSES, MAX_NAME_LENGTH
from iadet.records import LabelClass
from iadet.store.database import Database


def clean_name(name: str) -> str:
    """`name` as it is stored, so that names which look the same are the same."""
    name = unicodedata.normalize("NFC", name).strip()
    if not name:
        raise InputError("a class needs a name")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"the class name {name[:30]!r}... is longer than {MAX_NAME_LENGTH} characters")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError(f"the class name {name!r} holds a control character")
    return name


class Classes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[LabelClass]:
        rows = self._db.rows("SELECT id, name, coco_id, yolo_id, colour FROM classes WHERE NOT retired ORDER BY id")
        return [LabelClass(*row) for row in rows]

    def ids(self) -> dict[str, int]:
        """The id of each class in use, by name."""
        return {name: class_id for class_id, name in self.live().items()}

    def live(self) -> dict[int, str]:
        """The name of each class in use, by id."""
        return self._names("NOT retired")

    def names(self) -> dict[int, str]:
        """The name of every class there has been, by id."""
        return self._names("1")

    def ensure(self, names: Iterable[str]) -> dict[str, int]:
        """Add those of `names` that are new. Returns `ids()`."""
        wanted = dict.fromkeys(map(clean_name, names))
        with self._db.transaction():
            known = self.ids()
            new = [(name,) for name in wanted if name not in known]
            if len(known) + len(new) > MAX_CLASSES:
                raise InputError(f"a project holds at most {MAX_CLASSES:,} classes")
            self._db.many(
                """INSERT INTO classes (name, coco_id, yolo_id) VALUES (?,
                    coalesce((SELECT max(coco_id) FROM classes), 0) + 1,
                    coalesce((SELECT max(yolo_id) FROM classes), -1) + 1)""",
                new,
            )
            return self.ids() if new else known

    def _names(self, where: str) -> dict[int, str]:
        """In order of id. Every save asks several times."""
        return dict(sorted(self._db.json(f"SELECT json_group_array(json_array(id, name)) FROM classes WHERE {where}")))
