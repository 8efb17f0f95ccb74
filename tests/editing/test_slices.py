"""Imports and bulk edits that are too large for one transaction."""

import json
import signal
import subprocess
import sys
import threading

import pytest
from format_samples import coco, held

from iadet import Box, Project, StaleRevisionError, StorageError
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
