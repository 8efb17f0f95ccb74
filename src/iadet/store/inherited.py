"""Classes that one project takes from another, under the same ids."""

from typing import Any

from iadet.store.database import Database


def class_rows(db: Database) -> list[Any]:
    """Retired classes too, so that no new class gets an id that the weights know."""
    return db.rows("SELECT id, name, colour, retired, coco_id, yolo_id FROM classes ORDER BY id")


def copy_classes(db: Database, rows: list[Any]) -> None:
    """Add those that are missing. Each keeps its COCO and YOLO numbers, where they are free."""

    def number(column: str, wanted: str) -> str:
        taken = f"EXISTS (SELECT 1 FROM classes WHERE {column} = {wanted})"
        return f"CASE WHEN {taken} THEN (SELECT max({column}) + 1 FROM classes) ELSE {wanted} END"

    db.many(
        f"""INSERT OR IGNORE INTO classes (id, name, colour, retired, coco_id, yolo_id)
            VALUES (?1, ?2, ?3, ?4, {number("coco_id", "?5")}, {number("yolo_id", "?6")})""",
        rows,
    )
