import shutil
import sqlite3
from contextlib import closing

import pytest

from iadet import Box, Project
from iadet.errors import InputError, StorageError
from iadet.store.schema import MIGRATIONS

CAT = Box("cat", (1, 2, 30, 40), "drawn")


def labelled(photos, root=None):
    with Project(photos, root) as project:
        project.folder.scan()
        project.save("0.png", [CAT])
        return project.layout.store


def test_the_store_uses_no_shared_memory_and_syncs_each_commit(project):
    assert project.store.db.value("PRAGMA journal_mode") == "truncate"
    assert project.store.db.value("PRAGMA synchronous") == 2


def test_a_migration_keeps_the_labels(photos, monkeypatch):
    labelled(photos)
    monkeypatch.setattr("iadet.store.database.MIGRATIONS", [*MIGRATIONS, ["ALTER TABLE images ADD COLUMN later"]])
    with Project(photos) as project:
        assert project.store.db.value("PRAGMA user_version") == len(MIGRATIONS) + 1
        assert project.image("0.png").boxes == [CAT]


def test_a_migration_that_fails_changes_nothing(photos, monkeypatch):
    store = labelled(photos)
    before = store.read_bytes()
    monkeypatch.setattr("iadet.store.database.MIGRATIONS", [*MIGRATIONS, ["DELETE FROM revisions", "NONSENSE"]])
    with pytest.raises(sqlite3.OperationalError):
        Project(photos)
    assert store.read_bytes() == before


@pytest.mark.parametrize(("pragma", "cause"), [("user_version = 99", "newer"), ("application_id = 1", "not an IAdet")])
def test_a_newer_or_foreign_store_is_refused_untouched(photos, pragma, cause):
    store = labelled(photos)
    with closing(sqlite3.connect(store)) as connection:
        connection.execute(f"PRAGMA {pragma}")
    before = store.read_bytes()
    with pytest.raises(StorageError, match=cause):
        Project(photos)
    assert store.read_bytes() == before


@pytest.mark.parametrize("refused", [lambda project: project.add_classes(" "), Project.undo_import])
def test_a_new_project_that_only_refused_its_input_leaves_nothing(photos, tmp_path, refused):
    with pytest.raises(InputError), Project(photos, tmp_path / "new" / "project") as project:
        refused(project)
    assert list(tmp_path.iterdir()) == [photos]


def test_a_damaged_store_is_named(photos):
    labelled(photos).write_bytes(b"damaged" * 1000)
    with pytest.raises(StorageError, match=r"project\.sqlite"):
        Project(photos)


def test_a_copied_folder_opens_with_its_labels(photos, tmp_path):
    labelled(photos)
    with Project(shutil.copytree(photos, tmp_path / "copy")) as project:
        assert project.image("0.png").boxes == [CAT]


def test_a_project_kept_apart_refuses_other_images_but_follows_its_own(photos, tmp_path):
    labelled(photos, tmp_path / "apart")
    with pytest.raises(InputError, match="is the project of"):
        Project(shutil.copytree(photos, tmp_path / "other"), tmp_path / "apart")
    with Project(photos.rename(tmp_path / "moved"), tmp_path / "apart") as project:
        assert project.image("0.png").boxes == [CAT]
