"""The default learner on its real pretrained networks, through the real worker step and project."""

import shutil

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

from iadet import Box, Project
from iadet.boxes import best_overlap, iou, paired_iou, stack
from iadet.errors import InputError, ModelError
from iadet.files import LONG_AGO
from iadet.images.samples import SAMPLE_CLASSES, write_samples
from iadet.learners import make_learner
from iadet.learners.hub import fetch
from iadet.learners.protocol import LearnerSettings, Picture, Workplace
from iadet.worker.loop import Worker


@pytest.fixture(scope="module")
def fruit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fruit")
    return folder, write_samples(folder, count=5), Workplace(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def loop(fruit, tmp_path):
    folder, _, workplace = fruit
    with Project(folder, tmp_path / "project") as project:
        project.folder.scan()
        project.add_classes(*SAMPLE_CLASSES)
        worker = Worker(project.layout, make_learner(LearnerSettings(), workplace))
        yield project, worker
        worker.close()


def train(worker, turns):
    worker.follow_labels()
    for _ in range(turns):
        worker.learner.learn()


def look(project, worker, path):
    """The image as it is served once the worker has seen it, with no more training."""
    project.queue.note_browsed(project.image(path).id)
    while (work := worker.step()) and work.kind in ("learn", "glance"):
        pass
    return project.image(path)


def overlaps(truth, found):
    return np.array([best_overlap(stack([t.box]), stack(f.box for f in found if f.label == t.label))[0] for t in truth])


def test_three_images_teach_two_classes_and_withdrawing_them_unteaches(fruit, loop):
    (project, worker), truth = loop, fruit[1]
    *taught, fourth, fifth = truth
    for path in taught:
        project.save(path, truth[path])
    train(worker, 16)
    view = look(project, worker, fourth)
    assert (overlaps(truth[fourth], view.proposals) > 0.7).mean() >= 0.75
    assert len(view.proposals) <= len(truth[fourth]) + 1

    for path in taught:
        project.save(path, [])
    train(worker, 6)
    assert look(project, worker, fifth).proposals == []


def test_objects_on_an_unfinished_image_do_not_make_everything_an_object(fruit, loop):
    (project, worker), truth = loop, fruit[1]
    first, second, *_ = truth
    project.save(first, [Box("thing", truth[first][0].box)], done=False)
    train(worker, 3)
    assert [p for p in look(project, worker, second).proposals if p.label == "thing"] == []


def test_a_click_and_an_example_give_boxes_before_any_training(fruit, loop):
    (project, worker), truth = loop, fruit[1]
    path = max(truth, key=lambda name: len(truth[name]))
    assert project.suggest(path, "thing", (5, 5)) == []
    look(project, worker, path)
    found = []
    for box in truth[path]:
        x1, y1, x2, y2 = box.box
        found += project.suggest(path, "thing", ((x1 + x2) / 2, (y1 + y2) / 2))[:3]
    wanted = [Box("thing", box.box) for box in truth[path]]
    assert (overlaps(wanted, found) > 0.5).mean() >= 0.5

    alike = project.similar(path, "thing", [wanted[0].box])
    assert overlaps(wanted[:1], alike)[0] < 0.3 and overlaps(wanted[1:], alike[:3]).max() > 0.5
    assert overlaps([alike[0]], project.similar(path, "thing", [wanted[0].box], [alike[0].box]))[0] < 0.3
    with pytest.raises(InputError, match="outside"):
        project.suggest(path, "thing", (-1, 5))


def test_one_seed_gives_one_model_and_its_file_gives_the_same_boxes(fruit, loop, tmp_path):
    (project, worker), (folder, truth, workplace) = loop, fruit
    first, second, *_ = truth
    project.save(first, truth[first])
    twin = Worker(project.layout, make_learner(LearnerSettings(), workplace))
    train(worker, 2)
    train(twin, 2)
    twin.close()
    worker.publish("default")
    loaded = make_learner(LearnerSettings(), workplace)
    loaded.load(project.layout.weights("default"))
    loaded.set_classes({c.id: c.name for c in project.classes})
    picture = Picture(folder / second, *Image.open(folder / second).size)
    expected = worker.learner.predict(picture)
    assert len(expected.boxes)
    for other in (twin.learner, loaded):
        assert np.array_equal(other.predict(picture).boxes, expected.boxes)

    whole = project.layout.weights("default").read_bytes()
    for damaged in (whole[:5000], whole[:400_000] + bytes(4096) + whole[404_096:]):
        (tmp_path / "damaged").write_bytes(damaged)
        with pytest.raises(ModelError, match="damaged or unfit"):
            loaded.load(tmp_path / "damaged")


@pytest.mark.parametrize("size", [(1, 1), (3, 9000)])
def test_pictures_of_odd_shapes_are_learned_from(fruit, tmp_path, size):
    Image.new("RGB", size, "red").save(tmp_path / "odd.png")
    with Project(tmp_path) as project:
        project.folder.scan()
        project.save("odd.png", [Box("thing", (0, 0, size[0], size[1] / 2))])
        worker = Worker(project.layout, make_learner(LearnerSettings(), fruit[2]))
        train(worker, 1)
        assert np.isfinite(worker.learner.predict(Picture(tmp_path / "odd.png", *size)).boxes).all()
        worker.close()


def test_a_model_loads_from_a_folder_and_a_wrong_folder_is_named(fruit, tmp_path):
    workplace = fruit[2]
    copy = shutil.copytree(fetch("timm/resnet18.a1_in1k", workplace), tmp_path / "copy")
    assert make_learner(LearnerSettings(options={"edges": str(copy)}), workplace).version == 0
    with pytest.raises(ModelError, match=f"{tmp_path}: cannot be loaded"):
        make_learner(LearnerSettings(options={"encoder": str(tmp_path)}), workplace)
    with pytest.raises(ModelError, match="abacus"):
        make_learner(LearnerSettings(device="abacus"), workplace)


def adapt_at_random(learner):
    dense, chance = learner._model.dense, torch.Generator().manual_seed(0)
    for weights in (adapters := dense.encoder.neutral_adapters()).parameters():
        torch.nn.init.normal_(weights, std=0.04, generator=chance)
    dense.encoder = learner._refining.encoder = dense.encoder.with_adapters(adapters)


@pytest.mark.parametrize(("patches", "adapted"), [(768, True), (1800, False)])
def test_the_exported_graph_gives_the_learners_boxes(fruit, loop, tmp_path, patches, adapted):
    (project, worker), (folder, truth, _) = loop, fruit
    if adapted:
        adapt_at_random(worker.learner)
    *taught, last = truth
    for path in taught[:2]:
        project.save(path, truth[path])
    train(worker, 8)
    worker.learner._habits.patches = patches
    exported = worker.learner.export_onnx(tmp_path / "model.onnx")
    image = Image.open(folder / last).convert("RGB")
    expected = worker.learner.predict(Picture(folder / last, *image.size))
    boxes, scores, labels = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"image": np.array(image)})
    sure = expected.scores > 0.5 * expected.scores[0]
    twins = iou(expected.boxes[sure], boxes).argmax(1)
    assert paired_iou(expected.boxes[sure], boxes[twins]).mean() > 0.85
    assert np.abs(expected.scores[sure] - scores[twins]).mean() < 0.1
    assert (np.array(exported.class_ids)[labels[twins]] == expected.class_ids[sure]).mean() > 0.8


def test_weights_that_lack_many_labels_are_published_as_outdated(fruit, loop):
    (project, worker), truth = loop, fruit[1]
    for path in list(truth)[:2]:
        project.save(path, truth[path])
    ages = []
    for turns in (1, 2):
        train(worker, turns)
        worker.publish("default")
        ages.append(project.layout.weights("default").stat().st_mtime)
    assert ages[0] == LONG_AGO < ages[1]


def test_images_that_were_looked_at_are_taken_up_in_one_turn(fruit, loop):
    (project, worker), truth = loop, fruit[1]
    project.next_image()
    list(iter(worker.step, None))
    for path in truth:
        project.save(path, truth[path])
    train(worker, 1)
    assert worker.learner.backlog() == 0


def test_a_model_that_left_its_project_keeps_proposing_every_class(fruit, loop):
    (project, worker), (folder, truth, _) = loop, fruit
    first, second, *_ = truth
    project.save(first, truth[first])
    train(worker, 3)
    picture = Picture(folder / second, *Image.open(folder / second).size)
    before = worker.learner.predict(picture)
    worker.learner.leave_project()
    worker.learner.teach(project.image(first).id, None)
    assert worker.learner.learn() == 0
    assert np.array_equal(worker.learner.predict(picture).scores, before.scores)
