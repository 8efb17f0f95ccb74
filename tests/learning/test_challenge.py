"""The challenger with adapted features, on the real networks, with every stage cut to a step or two."""

import numpy as np
import pytest
import torch
from PIL import Image

from iadet.boxes import stack
from iadet.images.samples import write_samples
from iadet.learners import make_learner
from iadet.learners.fused import challenge, syllabus
from iadet.learners.protocol import Example, LearnerSettings, Picture, Workplace


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fruit")
    return [
        Example(
            Picture(folder / name, *Image.open(folder / name).size),
            stack(box.box for box in boxes),
            np.ones(len(boxes), np.int64),
            stack([]),
            frozenset({1}),
        )
        for name, boxes in write_samples(folder, count=3).items()
    ]


@pytest.fixture
def new_learner(examples, monkeypatch):
    for name, value in {"FIRST_AT": 2, "STEPS": 2, "STEPS_PER_EXAMPLE": 0, "JUDGED_ON": 1, "KNOWN_RECALL": 2}.items():
        monkeypatch.setattr(challenge, name, value)
    monkeypatch.setattr(syllabus, "STEPS_PER_CHANGE", 30)

    def make():
        learner = make_learner(LearnerSettings(), Workplace(examples[0].picture.path.parent / "cache"))
        learner.set_classes({1: "thing"})
        return learner

    return make


def spare_turns(learner):
    return len(list(iter(learner.adapt, 0)))


def label(learner, examples, image_id):
    learner.teach(image_id, examples[image_id])
    list(iter(learner.learn, 0))


def blind(proposer):
    for head in proposer.dense.trainee.both:
        torch.nn.init.constant_(head.class_bias, -50)
    proposer.fitted()[0].stand_ins.zero_()


@pytest.mark.parametrize("better", [True, False])
def test_a_challenger_takes_over_only_if_it_saves_clicks_on_a_new_image(new_learner, examples, tmp_path, better):
    learner, picture = new_learner(), examples[2].picture
    label(learner, examples, 0)
    assert spare_turns(learner) == 0
    label(learner, examples, 1)
    before = learner.predict(picture)
    assert spare_turns(learner) == 2
    assert np.array_equal(learner.predict(picture).scores, before.scores)

    champion, rival = learner._model, learner._challenge.rival
    assert not np.array_equal(rival.predict(picture).scores, before.scores)
    blind(champion if better else rival)
    label(learner, examples, 2)
    spare_turns(learner)
    assert learner._model is (rival if better else champion)
    assert (learner.learn() > 0) == better
    assert learner.predict(picture).proposed.any()

    learner.save(tmp_path / "weights")
    loaded = new_learner()
    loaded.load(tmp_path / "weights")
    assert np.array_equal(loaded.predict(picture).scores, learner.predict(picture).scores)
    assert loaded._challenge.due_at == 6
