"""Imports and bulk edits that are too large for one transaction."""

import json
import signal
import subprocess
import sys
import threading

import pytest
from format_samples import coco, held
from PIL import Image

from iadet import Box, InputError, Project, StaleRevisionError, StorageError, restore
from iadet.store import slicing
from iadet.store.revisions import Revisions

CAT, DOG, OWN = ("cat", 1, 2, 30, 40), ("dog", 5, 5, 50, 50), (7, 7, 20, 20)
PATHS = [f"{index}.png" for index in range(12)]
JOBS = {
    "import": "project.import_labels(source)",
    "proposals": "project.import_labels(source, as_proposals=True)",
    "merge": "project.merge_class('cat', 'cow')",
    "delete": "project.delete_class('cat')",
    "remove": "project.remove_boxes(project.find_boxes('cat'))",
}
KILLING = """
import os, signal, sys
from iadet import Project
from iadet.store import slicing
slicing.SHORT_SLICE = slicing.LONG_SLICE = 3
each = slicing.Slices.__iter__
def dying(slices):
    for number, ids in enumerate(each(slices)):
        if number == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        yield ids
slicing.Slices.__iter__ = dying
project, source = Project(sys.argv[1]), sys.argv[2]
"""


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    monkeypatch.setattr(slicing, "SHORT_SLICE", 3)
    monkeypatch.setattr(slicing, "LONG_SLICE", 3)


@pytest.fixture
def source(project, tmp_path):
    """Dogs for a project that has imported cats."""
    for name, box in (("cats", CAT), ("val", DOG)):
        content = coco({path: [box] for path in PATHS}, {box[0]: 1}, (120, 80))
        (file := tmp_path / f"{name}.json").write_text(json.dumps(content))
    project.import_labels(tmp_path / "cats.json")
    project.add_classes("cow")
    return file


def everything(project):
    views = [project.image(path) for path in PATHS]
    splits = [record.split for record in project.store.images.all()]
    return project.classes, project.status().boxes, splits, [(v.state, v.boxes, v.proposals) for v in views]


def before_slice(number, monkeypatch, act):
    """Call `act` once, when that slice has been worked out and is not yet written."""
    encode, calls = Revisions.encode, iter(range(1, number + 1))

    def encode_and_act(*arguments):
        encoded = encode(*arguments)
        if next(calls, None) == number:
            act()
        return encoded

    monkeypatch.setattr(Revisions, "encode", encode_and_act)


def save_elsewhere(project, label, paths):
    with Project(project.layout.images) as server:
        for path in paths:
            server.save(path, [Box(label, OWN)])


def kill_during(job, project, source):
    done = subprocess.run([sys.executable, "-c", KILLING + job, project.layout.images, source], capture_output=True)
    assert done.returncode == -signal.SIGKILL, done.stderr.decode()


def test_saves_during_an_import_get_through_and_are_kept(project, source, monkeypatch):
    before_slice(2, monkeypatch, lambda: save_elsewhere(project, "bird", ["0.png", "2.png", "9.png"]))
    report = project.import_labels(source)
    assert (report.kept, report.images) == (["2.png", "9.png"], 10)
    birds = {path: [("bird", *OWN)] for path in ("0.png", "2.png", "9.png")}
    assert held(project) == {path: [DOG, CAT] for path in PATHS} | birds
    undone = project.undo_import()
    assert (undone.restored, undone.kept, held(project)) == (9, 1, {path: [CAT] for path in PATHS} | birds)


def test_a_merge_takes_in_the_boxes_that_are_saved_during_it(project, source, monkeypatch):
    before_slice(2, monkeypatch, lambda: save_elsewhere(project, "cat", ["0.png", "2.png", "9.png"]))
    edit = project.merge_class("cat", "cow")
    assert project.status().boxes == {"cow": 12}
    own = {path: [("cat", *OWN)] for path in ("0.png", "2.png", "9.png")}
    project.undo_edit(edit.batch)
    assert held(project) == {path: [CAT] for path in PATHS} | own


def test_an_edit_of_boxes_that_change_during_it_is_taken_back(project, source, monkeypatch):
    before_slice(2, monkeypatch, lambda: save_elsewhere(project, "cat", ["9.png"]))
    with pytest.raises(StaleRevisionError):
        project.remove_boxes(project.find_boxes("cat"))
    assert held(project) == {path: [CAT] for path in PATHS} | {"9.png": [("cat", *OWN)]}


@pytest.mark.parametrize("fault", [KeyboardInterrupt, StorageError])
@pytest.mark.parametrize("job", ["import", "merge"])
def test_a_job_that_fails_halfway_leaves_nothing(project, source, monkeypatch, job, fault):
    def fail():
        raise fault

    before = everything(project)
    before_slice(3, monkeypatch, fail)
    with pytest.raises(fault):
        project.import_labels(source) if job == "import" else project.merge_class("cat", "cow")
    assert everything(project) == before


@pytest.mark.parametrize("job", JOBS)
def test_a_job_that_is_killed_halfway_leaves_nothing_at_the_next_opening(project, source, job):
    project.reopen("0.png")
    project.skip("0.png")
    before = everything(project)
    kill_during(JOBS[job], project, source)
    assert everything(project) != before
    with Project(project.layout.images) as again:
        assert everything(again) == before
        assert [batch.undone for batch in again.imports()].count(False) == 1


def test_an_undo_that_is_killed_halfway_is_finished(project, source):
    before = everything(project)
    project.import_labels(source)
    kill_during("project.undo_import()", project, source)
    with Project(project.layout.images) as again:
        assert everything(again) == before


def test_a_running_server_takes_back_a_killed_import(project, source):
    before, checked = everything(project), threading.Event()
    kill_during(JOBS["import"], project, source)
    with project.folder.watching(lambda _: checked.set()):
        assert checked.wait(60)
    assert everything(project) == before


def test_an_export_holds_all_of_a_running_import_or_none(project, source, monkeypatch, tmp_path):
    reports = []

    def export():
        with Project(project.layout.images) as other:
            reports.append(other.export("coco", tmp_path / "out.json"))

    exporting = threading.Thread(target=export)
    before_slice(3, monkeypatch, lambda: (exporting.start(), exporting.join(0.5)))
    project.import_labels(source)
    exporting.join()
    assert [report.boxes for report in reports] == [24]


def test_a_small_undo_does_not_make_a_running_import_forget_to_be_whole(project, source, monkeypatch):
    project.undo_import()
    empty = project.confirm_empty(PATHS[-4:])

    def undo_then_fail():
        project.undo_empty(empty.batch)
        raise KeyboardInterrupt

    before_slice(3, monkeypatch, undo_then_fail)
    with pytest.raises(KeyboardInterrupt):
        project.import_labels(source)
    assert held(project) == {}


def test_a_confirmation_that_changes_nothing_outlasts_the_import_that_it_confirms(project, source):
    kill_during(JOBS["import"], project, source)
    project.save("0.png", project.image("0.png").boxes, done=False)
    with Project(project.layout.images) as again:
        assert held(again) == {path: [CAT] for path in PATHS} | {"0.png": [DOG, CAT]}


def test_an_image_saved_without_the_boxes_that_a_killed_deletion_took_is_unchecked_for_them(project, source):
    kill_during(JOBS["delete"], project, source)
    project.save("0.png", [Box("cow", OWN)], done=False)
    for path, label in (("0.png", "cow"), ("1.png", "cat"), ("9.png", "cow")):
        project.save(path, [Box(label, OWN)])
    with Project(project.layout.images) as again:
        assert [image.path for image in again.find_images("unchecked", "cat").images] == ["0.png"]


def test_a_killed_import_leaves_old_boxes_on_new_pixels_to_be_reviewed(project, source):
    project.folder.hash_labelled(60)
    Image.new("RGB", (120, 80), "pink").save(project.layout.images / "0.png")
    project.folder.scan()
    assert project.image("0.png").changed
    kill_during(JOBS["import"], project, source)
    with Project(project.layout.images) as again:
        assert again.image("0.png").changed
        again.import_labels(source)
        assert not again.image("0.png").changed


def test_an_import_does_not_count_on_what_a_killed_one_wrote(project, source):
    project.undo_import()
    kill_during(JOBS["proposals"], project, source)
    project.import_labels(source, as_proposals=True)
    assert [len(project.image(path).proposals) for path in PATHS] == [1] * 12
    kill_during(JOBS["import"], project, source)
    project.import_labels(source)
    assert {record.split for record in project.store.images.all()} == {"val"}


def test_a_backup_from_the_middle_of_an_import_holds_the_saves_and_none_of_the_import(project, source, monkeypatch):
    before_slice(3, monkeypatch, lambda: (save_elsewhere(project, "cat", ["0.png"]), project.back_up()))
    project.import_labels(source)
    project.close()
    restore(project.layout.images)
    with Project(project.layout.images) as again:
        assert held(again) == {path: [CAT] for path in PATHS} | {"0.png": [("cat", *OWN)]}


def test_a_restore_is_refused_during_an_import(project, source):
    def back_up_then_restore(stage, done, _):
        if (stage, done) == ("Saving", 2):
            project.back_up()
        if (stage, done) == ("Saving", 6):
            with pytest.raises(InputError, match="is running"):
                restore(project.layout.images)

    project.import_labels(source, progress=back_up_then_restore)
    assert held(project) == {path: [DOG, CAT] for path in PATHS}


def test_a_lock_that_cannot_be_opened_stops_jobs_and_half_an_export_but_no_save(project, source, tmp_path):
    before = everything(project)
    kill_during(JOBS["import"], project, source)
    project.layout.bulk_lock.unlink(missing_ok=True)
    project.layout.bulk_lock.mkdir()
    with Project(project.layout.images) as again:
        for refused in (again.store.bulk.recover, again.undo_import, lambda: again.export("coco", tmp_path / "o.json")):
            with pytest.raises(StorageError, match=r"sqlite\.lock"):
                refused()
        assert again.save("9.png", again.image("9.png").boxes, done=False).state == "done"
    project.layout.bulk_lock.rmdir()
    with Project(project.layout.images) as again:
        assert everything(again) == before


def test_a_merge_that_fills_the_disk_is_taken_back_once_there_is_room(project, source, tmp_path):
    many = {path: [("dog", 1, 1, 9, 9 + index / 10) for index in range(300)] for path in PATHS}
    source.write_text(json.dumps(coco(many, {"dog": 1}, (120, 80))))
    project.import_labels(source)
    before, db = everything(project), project.store.db
    db.rows(f"PRAGMA max_page_count = {db.value('PRAGMA page_count') + 20}")
    with pytest.raises(StorageError, match="make room"):
        project.merge_class("dog", "cow")
    assert project.status().boxes["cow"]
    with pytest.raises(StorageError, match="make room"):
        project.export("coco", tmp_path / "out.json")
    db.rows("PRAGMA max_page_count = 100000")
    assert project.export("coco", tmp_path / "out.json").boxes == 12 * 301
    assert everything(project) == before
