"""Changing classes and many boxes, and taking it back."""

import shutil
import tempfile
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from iadet.errors import InputError, NotFoundError, StaleRevisionError
from iadet.project import Project
from iadet.records import Box, Proposal

A, B = (0.0, 0.0, 20.0, 20.0), (30.0, 30.0, 60.0, 60.0)
NAMES = ("cat", "dog", "cow")


def labels(project, path):
    return [box.label for box in project.image(path).boxes]


def unchecked(project, label):
    return [image.path for image in project.find_images("unchecked", label).images]


def test_a_rename_keeps_boxes_and_ids_and_a_bad_one_changes_nothing(project):
    project.save("0.png", [Box("cat", A), Box("dog", B)])
    before = project.classes
    for change in ({"name": " dog "}, {"name": " "}, {"name": "lion", "colour": "red"}):
        with pytest.raises(InputError):
            project.change_class("cat", **change)
    assert project.classes == before
    project.change_class("cat", name="lion", colour="#AA00ff")
    assert project.classes == [replace(before[0], name="lion", colour="#aa00ff"), before[1]]
    assert (labels(project, "0.png"), project.image("0.png").revision) == (["lion", "dog"], 1)


@pytest.mark.parametrize(("label", "into"), [("cat", "dog"), ("dog", "cat")])
@pytest.mark.parametrize("synonyms", [False, True])
def test_an_image_checked_for_one_of_two_merged_classes_is_complete_only_if_they_were_synonyms(
    project, label, into, synonyms
):
    project.add_classes("cat")
    project.save("0.png", [])
    project.save("1.png", [Box("cat", A), Box("dog", B)])
    edit = project.merge_class(label, into, synonyms=synonyms)
    assert (edit.boxes, labels(project, "1.png")) == (1, [into, into])
    assert unchecked(project, into) == ([] if synonyms else ["0.png"])
    project.undo_edit(edit.batch)
    assert (unchecked(project, "cat"), unchecked(project, "dog")) == ([], ["0.png"])


def test_deleting_shifts_no_id_and_its_undo_spares_later_work(project):
    project.save("0.png", [Box("cat", A), Box("dog", B)], rejected=[Proposal("cat", B, 0.5)])
    project.save("1.png", [Box("cat", A)])
    cat, dog = project.classes
    edit = project.delete_class("cat")
    assert (edit.boxes, project.classes) == (2, [dog])
    project.remove_boxes(project.find_boxes("dog"))
    project.add_classes("cat")
    with pytest.raises(InputError, match="new class 'cat'"):
        project.undo_edit(edit.batch)
    project.change_class("cat", name="lion")
    undone = project.undo_edit(edit.batch)
    assert (undone.restored, undone.kept, project.classes[0]) == (1, 1, cat)
    assert (labels(project, "0.png"), labels(project, "1.png")) == ([], ["cat"])
    with pytest.raises(InputError, match="already undone"):
        project.undo_edit(edit.batch)


def test_an_edit_of_boxes_that_have_changed_or_do_not_exist_changes_nothing(project):
    for path in ("0.png", "1.png"):
        project.save(path, [Box("cat", A)])
    found = project.find_boxes("cat")
    project.save("1.png", [Box("cat", B)])
    with pytest.raises(StaleRevisionError):
        project.relabel_boxes(found, "dog")
    for index in (-1, 1):
        with pytest.raises(NotFoundError):
            project.remove_boxes([replace(box, index=index) for box in found if box.path == "0.png"])
    assert (labels(project, "0.png"), len(project.classes)) == (["cat"], 1)


def test_reopening_keeps_the_boxes_and_queues_the_image(project):
    for index in range(12):
        project.save(f"{index}.png", [Box("cat", A)])
    with pytest.raises(StaleRevisionError):
        project.reopen("3.png", revision=0)
    project.reopen("3.png", revision=1)
    view = project.next_image()
    assert (view.path, view.state, len(view.boxes)) == ("3.png", "in_progress", 1)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    images=st.lists(
        st.tuples(st.lists(st.sampled_from(NAMES), max_size=3), st.sampled_from(["done", "draft", "skipped"])),
        min_size=1,
        max_size=4,
    ),
    edits=st.lists(
        st.tuples(st.sampled_from(["merge", "delete", "relabel", "remove"]), st.permutations(NAMES)), max_size=5
    ),
)
def test_undoing_any_edits_in_reverse_passes_back_through_every_state(photos, images, edits):
    def snapshot():
        views = [project.image(f"{index}.png") for index in range(len(images))]
        return project.classes, [(view.state, view.boxes) for view in views]

    folder = tempfile.mkdtemp(dir=photos.parent)
    with Project(photos, folder) as project:
        project.folder.scan()
        project.add_classes(*NAMES)
        for index, (names, state) in enumerate(images):
            project.save(f"{index}.png", [Box(name, A) for name in names], done=state == "done")
            if state == "skipped":
                project.skip(f"{index}.png")
        made, states = [], [state for state, _ in snapshot()[1]]
        for kind, (label, other, _) in edits:
            before = snapshot()
            if not {label, other} <= {entry.name for entry in project.classes}:
                continue
            boxes = project.find_boxes(label)[::2]
            if kind in ("merge", "delete"):
                edit = project.merge_class(label, other) if kind == "merge" else project.delete_class(label)
            elif boxes:
                edit = project.relabel_boxes(boxes, other) if kind == "relabel" else project.remove_boxes(boxes)
            else:
                continue
            assert snapshot() != before
            assert [state for state, _ in snapshot()[1]] == states
            made.append((edit.batch, before))
        for batch, before in reversed(made):
            project.undo_edit(batch)
            assert snapshot() == before
    shutil.rmtree(folder)
