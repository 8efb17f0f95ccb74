import shutil
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from format_samples import held
from serving import Server, eventually, iadet

from iadet import Box, InputError, Model, Project, StorageError, backups, restore
from iadet.store.backups import TIME, _is_on_another_drive, taking_regularly
from iadet.store.schema import MIGRATIONS

CAT = {"0.png": [("cat", 1, 2, 30, 40)]}


@pytest.fixture
def on_another_drive(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "home")
    monkeypatch.setattr("iadet.store.backups._is_on_another_drive", lambda root, local: True)


def labels(photos):
    with Project(photos) as project:
        return held(project)


def store_of(photos):
    return photos / ".iadet" / "project.sqlite"


def spoil_a_page(path):
    with closing(sqlite3.connect(path)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'box_counts'").fetchone()
    with path.open("rb+") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def test_the_server_leaves_a_backup_and_the_command_restores_it(labelled):
    with Server("annotate", labelled, "--learner", "none") as server:
        server.save(server.next(), [])
        with pytest.raises(InputError, match="already open"):
            restore(labelled)
    saved = labels(labelled)
    store_of(labelled).write_bytes(b"damaged" * 1000)
    assert "`iadet restore`" in iadet("status", labelled).stderr
    assert "with 2 images done" in iadet("restore", labelled).stdout
    assert labels(labelled) == saved
    listed = iadet("backups", labelled).stdout.splitlines()
    assert "unreadable" in listed[0] and "2 done" in listed[1] and "1 done" in listed[2]
    assert backups(labelled)[0].path.read_bytes() == b"damaged" * 1000


@pytest.mark.parametrize("lose", [lambda store: store.unlink(), lambda store: store.write_bytes(b"")])
def test_a_lost_store_is_not_silently_started_afresh(labelled, lose):
    lose(store_of(labelled))
    with pytest.raises(StorageError, match="iadet restore"):
        Project(labelled)
    restore(labelled)
    assert labels(labelled) == CAT


def test_a_restore_can_be_undone(labelled):
    with Project(labelled) as project:
        project.save("1.png", [])
    restored = restore(labelled)
    assert labels(labelled) == CAT
    restore(labelled, backup=restored.replaced.name)
    assert labels(labelled) == CAT | {"1.png": []}


def test_a_damaged_backup_is_passed_over_and_a_damaged_store_makes_none(labelled):
    with Project(labelled) as project:
        project.save("1.png", [])
        newest = project.back_up()
    spoil_a_page(newest)
    spoil_a_page(store_of(labelled))
    with Project(labelled) as project, pytest.raises(StorageError, match="is damaged"):
        project.back_up()
    assert len(backups(labelled)) == 2
    with pytest.raises(InputError, match="is damaged"):
        restore(labelled, backup=newest)
    restore(labelled)
    assert labels(labelled) == CAT


def test_a_newer_format_is_neither_restored_nor_replaced_unasked(labelled, tmp_path):
    with closing(sqlite3.connect(store_of(labelled))) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = store_of(labelled).read_bytes()
    with pytest.raises(StorageError, match="newer"):
        restore(labelled)
    with pytest.raises(InputError, match="newer"):
        restore(labelled, backup=shutil.copy(store_of(labelled), tmp_path))
    assert store_of(labelled).read_bytes() == before
    assert restore(labelled, backup=backups(labelled)[0].path).replaced.read_bytes() == before


def test_the_latest_three_stay_with_the_last_of_three_earlier_days(labelled):
    (first,) = backups(labelled)
    noon = datetime.now(UTC).replace(hour=12)
    aged = [noon - timedelta(days=days, hours=hours) for days in (2, 3, 30, 31) for hours in (0, 1)]
    for moment in aged:
        shutil.copy(first.path, first.path.with_name(f"{moment:{TIME}}-routine.sqlite"))
    shutil.copy(first.path, first.path.with_name(f"{aged[-1]:{TIME}}-format-0.sqlite"))
    with Project(labelled) as project:
        latest = [project.back_up() for _ in range(5)]
    found = backups(labelled)
    assert [backup.path for backup in found[:3]] == latest[:1:-1]
    assert [backup.taken_at for backup in found[3:]] == [aged[0], aged[2], aged[4], aged[-1]]


def test_saves_go_on_during_a_backup_and_the_copy_is_whole(labelled, monkeypatch):
    monkeypatch.setattr("iadet.store.database.PAGES_PER_STEP", 1)
    with Project(labelled) as project:

        def save_meanwhile(_):
            if project.image("1.png").state != "done":
                saver = threading.Thread(target=project.save, args=("1.png", [Box("cat", (1, 1, 9, 9))]))
                saver.start()
                saver.join()

        with monkeypatch.context() as patch:
            patch.setattr("iadet.store.database.time.sleep", save_meanwhile)
            copy = project.back_up()
    assert restore(labelled, backup=copy).done == 2


def test_a_migration_waits_for_its_backup(labelled, monkeypatch):
    monkeypatch.setattr("iadet.store.database.MIGRATIONS", [*MIGRATIONS, ["DELETE FROM revisions"]])
    shutil.rmtree(labelled / ".iadet/backups")
    (labelled / ".iadet/backups").touch()
    before = store_of(labelled).read_bytes()
    with pytest.raises(StorageError, match="cannot write a backup"):
        Project(labelled)
    assert store_of(labelled).read_bytes() == before


def test_a_project_that_is_named_for_its_model_is_backed_up_before_a_migration(labelled, tmp_path, monkeypatch):
    more = shutil.copytree(labelled, tmp_path / "more", ignore=shutil.ignore_patterns(".iadet"))
    for added, use in enumerate([Model, lambda source: Project(more).start_from(source)]):
        monkeypatch.setattr(
            "iadet.store.database.MIGRATIONS", [*MIGRATIONS, *[["DELETE FROM revisions"]] * (added + 1)]
        )
        with pytest.raises(InputError, match="no labels"):
            use(labelled)
        assert backups(labelled)[0].reason == f"format-{len(MIGRATIONS) + added}"
    assert backups(labelled)[1].done == 1


def test_a_drive_is_told_from_another(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    assert _is_on_another_drive(Path("/dev"), tmp_path / "not/yet/there")
    assert not _is_on_another_drive(tmp_path, tmp_path / "not/yet/there")


def test_backups_are_taken_while_the_work_goes_on(labelled, monkeypatch):
    monkeypatch.setattr("iadet.store.backups.FIRST_WAIT_SECONDS", 0)
    with Project(labelled) as project:
        project.save("1.png", [])
        with taking_regularly(project.layout, project.store.db):
            eventually(lambda: len(list(project.layout.backups.glob("[!.]*"))) == 2)
            assert backups(labelled)[0].done == 2


def test_a_local_copy_is_found_after_the_images_have_moved(photos, tmp_path, on_another_drive):
    with Project(photos, tmp_path / "apart") as project:
        project.save("0.png", [])
    shutil.rmtree(tmp_path / "apart")
    assert restore(photos.rename(tmp_path / "moved"), tmp_path / "apart").done == 1


def test_a_project_on_another_drive_outlives_its_folder(photos, tmp_path, on_another_drive):
    with Project(photos) as project:
        project.save("0.png", [Box("cat", (1, 2, 30, 40))])
        project.back_up()
        project.back_up()
    shutil.rmtree(photos / ".iadet")
    assert [backup.path.is_relative_to(tmp_path / "home") for backup in backups(photos)] == [True]
    restore(photos)
    assert labels(photos) == CAT

    shutil.rmtree(photos / ".iadet")  # as if another memory card were at the same path
    with Project(photos) as project:
        project.save("1.png", [])
    assert restore(photos).source.parent == photos / ".iadet/backups"
    shutil.rmtree(photos / ".iadet")
    with pytest.raises(InputError, match="several projects"):
        restore(photos)
