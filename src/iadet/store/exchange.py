"""What imports and exports keep besides boxes: class ids, splits and other models' proposals."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from iadet.records import Proposal, Split
from iadet.store.batches import Batches
from iadet.store.database import AMONG, Database
from iadet.store.encoding import encode_proposals
from iadet.store.settings import Settings

RELEASED = "released_classes"
"""A setting: retired classes whose COCO and YOLO ids are free, since they came with an import that was undone."""


@dataclass
class ImportDetails:
    """What an import's batch remembers."""

    classes: list[int] = field(default_factory=list)
    class_names: list[str] = field(default_factory=list)
    """What `classes` were called then."""
    added_classes: list[int] = field(default_factory=list)
    earlier_splits: dict[int, Split | None] = field(default_factory=dict)
    skipped: list[int] = field(default_factory=list)
    numberings: list[dict[str, Any]] = field(default_factory=list)


class Exchange:
    def __init__(self, db: Database) -> None:
        self._db, self._settings = db, Settings(db)

    def details(self, batch: int) -> ImportDetails:
        return msgspec.convert(Batches(self._db).details(batch), ImportDetails, str_keys=True)

    def set_splits(self, splits: Mapping[int, Split | None]) -> None:
        self._db.many("UPDATE images SET split = ? WHERE id = ?", [(split, key) for key, split in splits.items()])

    def add_proposals(self, batch: int, proposals: Mapping[int, Sequence[Proposal]], ids: Mapping[str, int]) -> None:
        self._db.many(
            "INSERT INTO imported_proposals VALUES (?, ?, ?)",
            [(image_id, batch, encode_proposals(found, ids)) for image_id, found in proposals.items()],
        )

    def images_with_proposals(self, batch: int) -> int:
        return int(self._db.value("SELECT count(*) FROM imported_proposals WHERE batch = ?", batch))

    def add_classes(self, wanted: Iterable[tuple[str, int, int]]) -> None:
        """Add those of (name, coco_id, yolo_id) whose ids are free, and the rest with the next free ones."""
        wanted, released = list(wanted), self._settings.get(RELEASED, [])
        with self._db.transaction():
            columns = [self._free_ids("coco_id", [row[1] for row in wanted], released)]
            columns.append(self._free_ids("yolo_id", [row[2] for row in wanted], released))
            rows = zip((row[0] for row in wanted), *columns, strict=True)
            self._db.many("INSERT INTO classes (name, coco_id, yolo_id) VALUES (?, ?, ?)", rows)

    def release_unused(self, class_ids: Collection[int]) -> None:
        """Retire those that no image has a box of, and free their ids."""
        rows = self._db.rows(
            f"""UPDATE classes SET retired = 1 WHERE id {AMONG} AND NOT retired
                AND NOT EXISTS (SELECT 1 FROM box_counts WHERE class_id = classes.id) RETURNING id""",
            json.dumps(list(class_ids)),
        )
        self._settings.set(RELEASED, self._settings.get(RELEASED, []) + [class_id for (class_id,) in rows])

    def _free_ids(self, column: str, wanted: list[int], released: Collection[int]) -> list[int]:
        self._db.rows(
            f"UPDATE classes SET {column} = -id WHERE retired AND id {AMONG} AND {column} {AMONG}",
            *(json.dumps(list(released)), json.dumps(wanted)),
        )
        taken = {value for (value,) in self._db.rows(f"SELECT {column} FROM classes")}
        last, given = max([*taken, *wanted], default=0), []
        for value in wanted:
            if value in taken:
                value = last = last + 1
            taken.add(value)
            given.append(value)
        return given
