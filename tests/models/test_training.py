import json

import numpy as np
import pytest
from filelock import FileLock
from models.model_inputs import labelled, write_squares
from serving import iadet

from iadet import Project
from iadet.boxes import stack
from iadet.errors import InputError
from iadet.learners.protocol import Example, Prediction
from iadet.models.precision import ap50_by_class


def state(project):
    return json.loads(project.layout.weights("rote").read_text())


def test_the_command_trains_on_every_label(tmp_path):
    with labelled(tmp_path / "taught") as project:
        done = iadet("train", project.layout.images, "--learner", "rote")
        assert "10, of which 2 held out" in done.stdout and "Held-out AP50: 1.000" in done.stdout
        assert len(state(project)["images"]) == 10


def test_held_out_ap_is_of_a_model_that_never_saw_those_images(tmp_path):
    with labelled(tmp_path / "taught", lefts=range(10)) as project:
        project.train(learner="rote")
        report = project.train()
    assert (report.ap50, report.before, report.replaced) == (0, 1, False)


def test_a_worse_model_replaces_nothing(project):
    before = state(project)
    report = project.train(options={"harm": "1"})
    assert (report.before, report.after, report.replaced) == (1, 0, False)
    assert state(project) == before
    assert project.train().ap50 == 1  # nor were its options kept


def test_a_worse_learner_does_not_become_the_projects(project, tmp_path):
    (tmp_path / "site" / "rote-1.0.dist-info" / "entry_points.txt").write_text(
        "[iadet.learners]\nrote = model_learners:Rote\nother = model_learners:Rote\n"
    )
    assert not project.train(learner="other", options={"harm": "1"}).replaced
    assert len(project.model().predict(project.layout.images / "0.png")) == 1


def test_refusals(project, photos):
    with Project(photos) as empty, pytest.raises(InputError, match="no labels"):
        empty.train()
    with FileLock(project.layout.server_lock), pytest.raises(InputError, match="stop that first"):
        project.train()


def test_a_new_project_starts_from_the_model_and_its_classes(tmp_path):
    truth = write_squares(tmp_path / "old", 4)
    write_squares(tmp_path / "new", 2)
    with Project(tmp_path / "old") as old, Project(tmp_path / "new") as new:
        old.add_classes("mistake")
        old.folder.scan()
        for path, boxes in truth.items():
            old.save(path, boxes)
        old.delete_class("mistake")
        old.train(learner="rote")
        assert new.start_from(tmp_path / "old").name == "rote"
        assert new.classes == old.classes
        assert state(new)["images"] == []
        assert new.model().predict(tmp_path / "new" / "0.png").labels == ["red"]
        new.folder.scan()
        new.save("0.png", truth["0.png"])
        new.train()
        new.start_from(old.layout.root)  # as when the same command resumes
        assert len(state(new)["images"]) == 1


def test_a_project_with_other_classes_is_left_alone(project, photos):
    with Project(photos) as other:
        other.add_classes("blue")
        with pytest.raises(InputError, match="'blue' does not match"):
            other.start_from(project.layout.root)
        assert [item.name for item in other.classes] == ["blue"]
        assert not other.layout.weights("rote").exists()


def test_ap_counts_only_what_an_image_was_confirmed_for():
    here, there, crowd = (0, 0, 9, 9), (20, 0, 29, 9), (15, 0, 40, 40)

    def scores(covers, ignored=()):
        """Each class has an object here, and a surer box there. In a second image they have only the object."""
        ids, both = np.array([1, 2]), stack([here] * 2)
        examples = [Example(None, both, ids, stack(ignored), covers), Example(None, both, ids, stack([]), {1, 2})]
        wrong = Prediction(stack([there, there, here, here]), np.tile(ids, 2), np.array([0.9, 0.9, 0.5, 0.5]))
        return ap50_by_class(examples, [wrong, Prediction(both, ids, np.array([0.5, 0.5]))])

    assert scores({1, 2}) == pytest.approx({1: 2 / 3, 2: 2 / 3})
    assert scores({1}) == pytest.approx({1: 2 / 3, 2: 1})
    assert scores({1, 2}, [crowd]) == pytest.approx({1: 1, 2: 1})
    assert ap50_by_class([Example(None, stack([]), np.zeros(0, int), stack([]), {1})], [Prediction()]) == {}
