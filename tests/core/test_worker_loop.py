"""The worker's choices, with a learner that only records them. tests/learning runs the real one."""

import pytest

from iadet import Box
from iadet.learners.protocol import Prediction
from iadet.worker.loop import Worker

CAT = Box("cat", (1, 2, 30, 40))


class Recorder:
    device = "cpu"

    def __init__(self):
        self.version, self.owed, self.examples, self.seen = 0, 0, {}, {}

    def set_classes(self, classes):
        self.classes = classes

    def teach(self, image_id, example):
        self.examples[image_id] = example
        self.owed += 3

    def learn(self):
        if not self.owed:
            return 0
        self.owed, self.version = self.owed - 1, self.version + 1
        return 1

    def predict(self, picture):
        self.seen[picture.path.name] = self.version
        return Prediction()

    def save(self, path):
        path.write_text("half")
        raise OSError("the disk is full")


@pytest.fixture
def worker(project):
    made = Worker(project.layout, Recorder())
    yield made
    made.close()


def finish(worker):
    return [work.kind for work in iter(worker.step, None)]


def test_it_predicts_ahead_with_the_latest_model_and_then_rests(project, worker):
    project.save(project.next_image().id, [CAT])
    view = project.next_image()
    finish(worker)
    ahead = [project.image(image_id) for image_id in (view.id, *view.upcoming)]
    assert all(image.predicted for image in ahead)
    assert worker.learner.seen == {image.path: 3 for image in ahead}
    assert worker.step() is None


def test_a_quick_annotator_starves_neither_training_nor_prediction(project, worker):
    kinds = []
    while view := project.next_image():
        project.save(view.id, [CAT])
        kinds += [worker.step().kind for _ in range(2)]
    assert kinds.count("learn") >= len(kinds) // 8 and kinds.count("look") >= len(kinds) // 4


def test_a_worker_that_fell_behind_catches_up_before_it_trains(project, worker):
    project.save(project.next_image().id, [CAT])
    project.next_image()
    assert [kind for kind in finish(worker) if kind != "refresh"] == ["look"] * 3 + ["learn"] * 3 + ["look"] * 2


def test_it_follows_drafts_edits_and_deletions(project, worker):
    def taught(boxes, done):
        image_id = project.save("0.png", boxes, done=done).id
        finish(worker)
        example = worker.learner.examples[image_id]
        return example and (example.class_ids.tolist(), len(example.ignored), set(example.covers))

    assert taught([CAT], done=False) == ([1], 0, set())
    assert taught([], done=False) is None
    assert taught([Box("dog", CAT.box), Box("cat", CAT.box, difficult=True)], done=True) == ([2], 1, {1, 2})
    assert taught([], done=True) == ([], 0, {1, 2})


def test_it_follows_a_file_that_goes_and_comes_back(project, worker, photos, tmp_path):
    image_id = project.save("0.png", [CAT]).id
    finish(worker)
    for source, target, known in ((photos, tmp_path, False), (tmp_path, photos, True)):
        (source / "0.png").rename(target / "0.png")
        project.folder.scan()
        finish(worker)
        assert (worker.learner.examples[image_id] is not None) == known


def test_a_failed_publish_leaves_the_last_weights(project, worker):
    weights = project.layout.weights("default")
    weights.parent.mkdir()
    weights.write_text("whole")
    with pytest.raises(OSError, match="full"):
        worker.publish("default")
    assert [(path, path.read_text()) for path in weights.parent.iterdir()] == [(weights, "whole")]


class Glancer(Recorder):
    def glance(self, picture):
        return Prediction()


def test_glances_come_first_and_never_keep_training_from_its_turn(project):
    worker, kinds = Worker(project.layout, Glancer()), []
    while image := project.next_image():
        kinds.append(worker.step().kind)
        project.save(image.id, [CAT])
    worker.close()
    assert set(kinds[:8]) == {"glance"} and "learn" in kinds


def test_each_annotators_next_image_is_refreshed_while_training_goes_on(project, worker):
    names = ["a", "b"]
    upcoming = [project.next_image(name).upcoming[0] for name in names]
    finish(worker)
    worker.learner.owed = 100
    for _ in range(20):
        worker.step()
    assert all(worker.learner.version - worker.learner.seen[project.image(i).path] <= 2 for i in upcoming)
