"""The image list: filters, pages, and counts by state."""

import json
import unicodedata
from dataclasses import dataclass
from typing import Literal

from iadet.records import ImageRecord
from iadet.store.database import Database
from iadet.store.files import UNUSABLE, sort_key
from iadet.store.images import COLUMNS, PAGE, to_record

Subset = Literal["unseen", "in_progress", "skipped", "done", "flagged", "changed", "unusable", "empty", "unchecked"]

# The last three are spelled as in their partial indexes.
COUNTED = {
    "unseen": "state = 'unseen'",
    "in_progress": "state = 'in_progress'",
    "skipped": "state = 'skipped'",
    "done": "state = 'done'",
    "flagged": "flagged",
    "changed": "changed",
    "unusable": UNUSABLE,
}
EMPTY = "state = 'done' AND NOT EXISTS (SELECT 1 FROM box_counts WHERE image_id = id AND coalesce(class_id = ?, 1))"
LACKING = """(SELECT id FROM class_sets WHERE EXISTS (
    SELECT 1 FROM classes WHERE NOT retired AND coalesce(classes.id = ?, 1)
    AND classes.id NOT IN (SELECT value FROM json_each(members))))"""
# The first term spares the look at every image where all confirmations covered the class.
UNCHECKED = f"""EXISTS {LACKING} AND state = 'done'
    AND (SELECT covers FROM revisions WHERE image_id = images.id AND number = revision) IN {LACKING}"""


@dataclass(frozen=True)
class Filter:
    subset: Subset | None = None
    class_id: int | None = None
    search: str = ""

    def where(self) -> tuple[str, list[object]]:
        terms, values = ["1"], list[object]()
        if self.subset == "unchecked":
            terms.append(UNCHECKED)
            values += [self.class_id] * 2
        elif self.subset == "empty":
            terms.append(EMPTY)
            values.append(self.class_id)
        else:
            if self.subset:
                terms.append(COUNTED[self.subset])
            if self.class_id is not None:
                terms.append("EXISTS (SELECT 1 FROM box_counts WHERE image_id = id AND class_id = ?)")
                values.append(self.class_id)
        for word in unicodedata.normalize("NFC", self.search).split():
            # SQLite folds the case of ASCII only; the sort key is folded in every script, but pads its digits.
            terms.append("(instr(lower(path), ?) OR instr(sort_key, ?))")
            values += [word.lower(), sort_key(word)]
        return " AND ".join(terms), values


@dataclass
class Place:
    """Where an image stands in a list, or would if it matched the filter."""

    position: int
    previous: int | None
    next: int | None


class Listing:
    def __init__(self, db: Database) -> None:
        self._db = db

    def count(self, matching: Filter) -> int:
        where, values = matching.where()
        return int(self._db.value(f"SELECT count(*) FROM images WHERE {where}", *values))

    def counts(self) -> dict[str, int]:
        """Images in each state and with each mark, and those still `open` to be served."""
        found = {name: self._db.value(f"SELECT count(*) FROM images WHERE {term}") for name, term in COUNTED.items()}
        waiting = found["unseen"] + found["in_progress"]
        unusable = self._db.value(
            f"SELECT count(*) FROM images WHERE {COUNTED['unusable']} AND +state IN ('unseen', 'in_progress')"
        )
        return found | {"total": waiting + found["skipped"] + found["done"], "open": waiting - unusable}

    def page(self, matching: Filter, offset: int, limit: int) -> list[ImageRecord]:
        where, values = matching.where()
        rows = self._db.rows(
            f"""SELECT {COLUMNS} FROM images WHERE id IN (
                SELECT id FROM images WHERE {where} ORDER BY sort_key, id LIMIT ? OFFSET ?) ORDER BY sort_key, id""",
            *values,
            limit,
            offset,
        )
        return list(map(to_record, rows))

    def ids(self, matching: Filter) -> set[int]:
        where, values = matching.where()
        return set(self._db.json(f"SELECT json_group_array(id) FROM images WHERE {where}", *values))

    def place(self, matching: Filter, image_id: int) -> Place:
        where, values = matching.where()
        values += [self._db.value("SELECT sort_key FROM images WHERE id = ?", image_id), image_id]
        among = f"FROM images WHERE {where} AND (sort_key, id)"
        return Place(
            self._db.value(f"SELECT count(*) {among} < (?, ?)", *values),
            self._db.value(f"SELECT id {among} < (?, ?) ORDER BY sort_key DESC, id DESC LIMIT 1", *values),
            self._db.value(f"SELECT id {among} > (?, ?) ORDER BY sort_key, id LIMIT 1", *values),
        )

    def boxes_in(self, image_ids: list[int]) -> dict[int, int]:
        sql = "SELECT json_group_array((SELECT coalesce(sum(count), 0) FROM box_counts WHERE image_id = value))"
        counts = []
        for start in range(0, len(image_ids), PAGE):
            counts += self._db.json(f"{sql} FROM json_each(?)", json.dumps(image_ids[start : start + PAGE]))
        return dict(zip(image_ids, counts, strict=True))

    def boxes_of(self, class_id: int) -> int:
        return int(self._db.value("SELECT coalesce(sum(count), 0) FROM box_counts WHERE class_id = ?", class_id))

    def holding(self, class_id: int, first: int = 0, limit: int = -1) -> list[int]:
        """Ids, from `first` up, of the images that hold a box of the class."""
        sql = "SELECT image_id FROM box_counts WHERE class_id = ? AND image_id >= ? ORDER BY image_id LIMIT ?"
        return sorted(self._db.json(f"SELECT json_group_array(image_id) FROM ({sql})", class_id, first, limit))

    def version(self) -> tuple[int, int]:
        """Differs after any write, by this process or another."""
        own, others = self._db.rows("SELECT total_changes(), data_version FROM pragma_data_version")[0]
        return own, others
