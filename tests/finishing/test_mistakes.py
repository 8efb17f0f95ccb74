from dataclasses import replace

import numpy as np
import pytest
from finishing_inputs import SPOTTER, Spotter
from hypothesis import given
from hypothesis import strategies as st

from iadet import Box, IadetError, Project
from iadet.boxes import stack
from iadet.errors import NotFoundError, StaleRevisionError
from iadet.learners.protocol import Example, Picture, Prediction
from iadet.worker import checking
from iadet.worker.suspects import worst_box

PICTURE = Picture(None, 100, 100)


@pytest.fixture
def spoiled(project, truth):
    """Every image is done, four of them wrongly. By name: the reason, the label and the box."""
    lost, (loose,), (wrong,) = truth["02.png"][0], truth["05.png"], truth["09.png"]
    x1, y1, x2, y2 = loose.box
    stray, loose = Box("red", (30, 30, 42, 42)), replace(loose, box=(x1, y1, x2 + 14, y2 + 14))
    wrong = replace(wrong, label="red" if wrong.label == "blue" else "blue")
    labels = truth | {"02.png": truth["02.png"][1:], "04.png": [stray], "05.png": [loose], "09.png": [wrong]}
    for path, boxes in labels.items():
        project.save(path, boxes)
    planted = {"02.png": ("missing", lost), "04.png": ("stray", stray), "05.png": ("loose", loose)}
    return {p: (reason, b.label, b.box) for p, (reason, b) in (planted | {"09.png": ("wrong_class", wrong)}).items()}


def queue(page):
    return {found.path: (found.reason, found.label, found.box) for found in page.mistakes}


def test_each_kind_is_found_by_a_model_that_would_have_learned_it(project, spoiled, truth):
    page = project.find_mistakes(SPOTTER)
    assert (page.checked, queue(page)) == (60, spoiled)
    assert [found.score for found in page.mistakes] == sorted((found.score for found in page.mistakes), reverse=True)
    fixes = {found.path: found.proposal and Box(found.proposal.label, found.proposal.box) for found in page.mistakes}
    assert fixes == {"04.png": None} | {path: truth[path][0] for path in ("02.png", "05.png", "09.png")}


def test_imported_labels_are_checked_too(project, spoiled, tmp_path):
    project.export("coco", tmp_path / "labels.json")
    with Project(project.layout.images, tmp_path / "second") as second:
        second.import_labels(tmp_path / "labels.json")
        assert queue(second.find_mistakes(SPOTTER)) == spoiled


def test_a_corrected_or_dismissed_image_leaves_the_queue(project, spoiled, truth):
    project.find_mistakes(SPOTTER)
    project.save("02.png", truth["02.png"])
    with pytest.raises(StaleRevisionError):
        project.dismiss_mistake("04.png", revision=0)
    project.dismiss_mistake("04.png", revision=1)
    assert set(queue(project.mistakes())) == set(queue(project.find_mistakes(SPOTTER))) == {"05.png", "09.png"}
    project.save("04.png", [Box("blue", (30, 30, 42, 42))])
    assert "04.png" in queue(project.find_mistakes(SPOTTER))


def test_dismissals_are_undone_one_by_one_or_all_at_once(project, spoiled, truth):
    before = project.find_mistakes(SPOTTER)
    for path in spoiled:
        project.dismiss_mistake(path)
    assert (project.mistakes().total, project.mistakes().dismissed) == (0, 4)
    assert [project.undo_dismissals(path) for path in ("04.png", "04.png", "01.png")] == [1, 0, 0]
    assert (set(queue(project.mistakes())), project.mistakes().dismissed) == ({"04.png"}, 3)
    with pytest.raises(NotFoundError):
        project.undo_dismissals("absent.png")
    assert (project.undo_dismissals(), project.mistakes()) == (3, before)
    project.dismiss_mistake("02.png")
    project.save("02.png", truth["02.png"])
    assert project.undo_dismissals() == 0, "it lapsed when the boxes changed"


def test_too_few_labels_are_refused(project, truth):
    project.save("01.png", truth["01.png"])
    with pytest.raises(IadetError, match="needs 10 done images with boxes, not 1"):
        project.find_mistakes(SPOTTER)
    assert project.mistakes().checked == 0


def test_a_check_trains_on_every_example_however_long_each_takes(project, spoiled, monkeypatch):
    left_out = []

    class Slow(Spotter):
        rehearse = leave_project = print
        taken_up = 0

        def backlog(self):
            return len(self.examples) - self.taken_up

        def learn(self):
            self.taken_up += 1
            return 2 * checking.PASSES

        def predict(self, picture):
            left_out.append(self.backlog())
            return Prediction()

    monkeypatch.setattr(checking, "make_learner", Slow)
    project.find_mistakes(SPOTTER)
    assert left_out == [0] * 60


def sure_of(boxes):
    return Prediction(boxes, np.ones(len(boxes), np.int64), np.ones(len(boxes), np.float32), np.ones(len(boxes), bool))


def test_difficult_boxes_and_unchecked_classes_are_not_missing():
    box, nothing, no_ids = stack([(0, 0, 10, 10)]), stack([]), np.zeros(0, np.int64)
    assert worst_box(Example(PICTURE, nothing, no_ids, nothing, frozenset({1})), sure_of(box)).reason == "missing"
    assert worst_box(Example(PICTURE, nothing, no_ids, box, frozenset({1})), sure_of(box)) is None
    assert worst_box(Example(PICTURE, nothing, no_ids, nothing, frozenset({2})), sure_of(box)) is None


@pytest.mark.parametrize("right", [50, 60, 65, 73, 79])
def test_an_object_that_has_a_box_is_not_missing(right):
    example = Example(PICTURE, stack([(0, 0, right, 100)]), np.ones(1, np.int64), stack([]), frozenset({1}))
    found = worst_box(example, sure_of(stack([(0, 0, 100, 100)])))
    assert (found and found.reason) == ("loose" if right < 70 else None)


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 50), st.integers(1, 50)), max_size=8))
def test_labels_that_the_model_agrees_with_are_never_suspect(squares):
    boxes = stack((x, y, x + side, y + side) for x, y, side in squares)
    example = Example(PICTURE, boxes, np.ones(len(boxes), np.int64), stack([]), frozenset({1}))
    assert worst_box(example, sure_of(boxes)) is None
