"""formats/N.sql is a project as the release with format N stored it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from iadet import Box, Project, Proposal
from iadet.store.schema import MIGRATIONS

DUMP = Path(__file__).with_name("formats") / "1.sql"
SCHEMA = "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%' ORDER BY name"


@pytest.fixture
def album(tmp_path):
    for folder in (".iadet", "farm"):
        (tmp_path / folder).mkdir()
    for number, name in enumerate(["renamed", "b", "c", "d", "e", "f", "farm/羊"]):
        Image.new("RGB", (80, 50), (number * 30, 90, 30)).save(tmp_path / f"{name}.bmp")
    with closing(sqlite3.connect(tmp_path / ".iadet/project.sqlite")) as connection:
        connection.executescript(DUMP.read_text("utf-8"))
    return tmp_path


def test_the_first_migration_is_as_released_and_the_dump_fills_every_table(album):
    with (
        closing(sqlite3.connect(album / ".iadet/project.sqlite")) as released,
        closing(sqlite3.connect(":memory:")) as today,
    ):
        today.executescript(";".join(MIGRATIONS[0]))
        schema = released.execute(SCHEMA).fetchall()
        assert today.execute(SCHEMA).fetchall() == schema
        assert all(released.execute(f"SELECT 1 FROM {name}").fetchall() for kind, name, _ in schema if kind == "table")


def test_format_1_opens_whole(album):
    with Project(album, create=False) as project:
        status = project.status()
        assert (status.boxes, status.remarks) == ({"cat": 2, "dog": 2, "mouton é": 1}, [])
        assert [status.images[name] for name in ("done", "in_progress", "skipped", "unseen", "flagged")] == [
            3,
            2,
            1,
            1,
            1,
        ]
        assert [(member.name, member.images) for member in status.team] == [("Zoë", 1), (None, 0), ("Ana", 0)]
        assert [(c.name, c.coco_id, c.yolo_id, c.colour) for c in project.classes] == [
            ("cat", 3, 0, "#aa3300"),
            ("dog", 7, 1, None),
            ("mouton é", 8, 2, None),
        ]
        sheep = project.image("farm/羊.bmp")
        assert sheep.boxes == [
            Box("mouton é", (1.5, 2, 30, 40), "drawn", "s1", difficult=True),
            Box("dog", (40, 4, 70, 44), "accepted", 2, iscrowd=True),
            Box("dog", (3, 3, 9, 9), "drawn"),
        ]
        assert sheep.rejected == [Proposal("cat", (5, 5, 20, 20), 0.5)]
        assert len(project.history(sheep.id)[-1].shown) == 2
        assert project.image("c.bmp").proposals == [Proposal("dog", (48, 5, 72, 45), 0.75)]

        exported = json.loads(project.export("coco", album / "out.json").path.read_text("utf-8"))
        assert [(image["id"], image["file_name"], image["split"]) for image in exported["images"]] == [
            (1, "renamed.bmp", "train"),
            (2, "b.bmp", "val"),
            (7, "farm/羊.bmp", "train"),
        ]
        assert project.undo_edit(3).restored == 3
        assert project.image(sheep.id).boxes[2].label == "puppy"
        project.undo_import(2)
        assert project.save("c.bmp", [Box("cat", (1, 1, 9, 9))], revision=1).proposals == []
