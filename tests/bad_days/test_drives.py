"""Disks that fill up, and folders that go and come back."""

import os
import shutil
from types import SimpleNamespace

import psutil
import pytest
from format_samples import held
from serving import Server, eventually

from iadet import Box, Project, StorageError, cache, files
from iadet.limits import LEAST_FREE_BYTES

CAT = ("cat", [1, 2, 30, 40])
MANY = {"revision": 0, "done": True, "boxes": [{"label": "dog", "box": [1, 1, 9, 9]}] * 5000}


def test_a_full_disk_refuses_a_save_whole_and_takes_it_once_there_is_room(labelled):
    dogs = [Box("dog", (1, 1, 9, 9))] * 5000
    with Project(labelled) as project:
        project.store.db.rows("PRAGMA max_page_count = 1")  # SQLite then answers as it does to a full disk
        with pytest.raises(StorageError, match="make room"):
            project.save("0.png", dogs)
        assert held(project) == {"0.png": [("cat", 1, 2, 30, 40)]} and len(project.classes) == 1
        project.store.db.rows("PRAGMA max_page_count = 100000")
        assert project.save("0.png", dogs).revision == 2


def test_labels_can_be_exported_from_a_project_that_takes_no_write(labelled, tmp_path):
    with Project(labelled) as project:
        shutil.copy(labelled / "1.png", labelled / "new.png")
        project.store.db.rows("PRAGMA query_only = 1")
        report = project.export("coco", out := tmp_path / "labels.json")
    assert report.boxes == 1 and out.exists() and sum("could not" in note for note in report.notes) == 2


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs a limit on another process's files")
def test_the_server_outlasts_writes_that_the_system_refuses(labelled):
    with Server("annotate", labelled, "--learner", "none") as server:
        image, process = server.next(), psutil.Process(server.process.pid)
        room = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (0, room[1]))
        refused = server.http.put(f"/images/{image['id']}/annotation", json=MANY)
        assert refused.status_code == 503 and "has room" in refused.json()["detail"]
        assert server.http.get("/export").status_code in (422, 503)
        assert server.next()["boxes"] == []
        process.rlimit(psutil.RLIMIT_FSIZE, room)
        assert server.save(image, [CAT])["revision"] == 1
    with Project(labelled) as project:
        assert len(held(project)) == 2 and project.store.db.value("PRAGMA integrity_check") == "ok"


def test_the_cache_gives_up_room_for_labels(tmp_path, monkeypatch):
    (tmp_path / "features").mkdir()
    for age in range(3):
        (tmp_path / f"features/{age}").write_bytes(bytes(100))
        os.utime(tmp_path / f"features/{age}", (9 - age, 9 - age))
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=LEAST_FREE_BYTES - 150))
    cache.trim(tmp_path, 10_000)
    assert [path.name for path in tmp_path.glob("*/*")] == ["0"]


def test_only_abandoned_halves_of_files_are_swept(tmp_path):
    for name in (".old.partial", ".new.partial", "old"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0) if "old" in name else None)
    files.sweep(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".new.partial", "old"]


def test_a_folder_that_holds_its_project_goes_and_comes_back(labelled, tmp_path, with_frail_learner):
    def model():
        return server.http.get("/status").json().get("model", {})

    with Server("annotate", labelled, "--learner", "frail", env=with_frail_learner) as server:
        image = server.next()
        eventually(lambda: model()["phase"] == "idle" and server.image(image["upcoming"][-1])["predicted"])
        away = labelled.rename(tmp_path / "away")
        for reply in (server.http.post("/next"), server.http.put(f"/images/{image['id']}/annotation", json=MANY)):
            assert reply.status_code == 503 and "put its folder or its drive back" in reply.json()["detail"]
        eventually(lambda: "the model goes on when it is back" in server.output)
        assert not labelled.exists()

        shutil.copytree(away, tmp_path / "copy").rename(labelled)  # other files to the system, as after a new mount
        assert server.save(image, [CAT])["state"] == "done"
        eventually(lambda: model()["examples"] == 2)
        assert server.stop() == 0 and "Traceback" not in server.output
    with Project(labelled) as project:
        assert set(held(project)) == {"0.png", image["path"]}


def test_images_go_and_come_back_to_a_project_kept_apart(photos, tmp_path):
    with Server("annotate", photos, "--project", tmp_path / "apart", "--learner", "none") as server:
        done = server.save(server.next(), [CAT])
        away = photos.rename(tmp_path / "away")
        assert server.image(done["id"])["missing"] and server.image(done["id"])["boxes"] == done["boxes"]
        assert server.next() is None
        eventually(lambda: "12 images missing; labels are kept" in server.http.get("/status").text)
        away.rename(photos)
        eventually(lambda: server.http.get("/status").json()["counts"]["images"]["open"] == 11)
        back = server.image(done["id"])
        assert (back["boxes"], back["state"], back["missing"], back["changed"]) == (done["boxes"], "done", False, False)


def test_another_project_in_the_same_place_gets_no_save(labelled, tmp_path):
    with Project(labelled) as project:
        away = labelled.rename(tmp_path / "away")
        shutil.copytree(away, labelled, ignore=shutil.ignore_patterns(".iadet"))
        with Project(labelled) as other:
            with pytest.raises(StorageError, match="is now another project"):
                project.save("1.png", [])
            assert held(other) == {}
