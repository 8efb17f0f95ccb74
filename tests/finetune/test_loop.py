"""The training loop, on a tiny DETR."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from finetune.finetune_inputs import BLUE, CLASSES, RED, example, learner_of, same, teach, train
from safetensors.torch import load_file

from iadet.errors import InputError, ModelError, UnreadableImageError
from iadet.learners.finetune.queries import QueryDetector


def weights(learner, folder):
    learner.save(folder / "weights.safetensors")
    return {name: tensor.clone() for name, tensor in load_file(folder / "weights.safetensors").items()}


def changed(before, after):
    return {name for name in before if not torch.equal(before[name], after[name])}


def test_an_epoch_is_published_whole_and_new_labels_wait_for_the_next(tiny, tmp_path, examples):
    learner, picture = teach(learner_of(tiny, tmp_path), examples[:3]), examples[4].picture
    assert (learner.learn(), learner.version, len(learner.predict(picture).boxes)) == (2, 0, 0)
    learner.teach(3, examples[3])
    assert (learner.learn(), learner.version) == (1, 1)
    first, saved = learner.predict(picture), weights(learner, tmp_path)
    assert (learner.learn(), learner.version) == (2, 1)
    assert same(learner.predict(picture), first)
    assert not changed(saved, weights(learner, tmp_path))
    assert (learner.learn(), learner.version) == (2, 2)
    assert not same(learner.predict(picture), first)


def test_it_goes_idle_until_a_label_changes(tiny, tmp_path, examples):
    learner = learner_of(tiny, tmp_path, epochs=2)
    assert learner.learn() == 0
    assert train(teach(learner, examples[:3])) == [2, 1, 2, 1]
    assert train(teach(learner, examples[:3])) == []
    learner.teach(0, replace(examples[0], boxes=examples[0].boxes + 1))
    assert train(learner) == [2, 1, 2, 1]
    learner.teach(0, None)
    assert train(learner) == [2, 2]


def test_a_label_withdrawn_during_an_epoch_is_not_trained_on(tiny, tmp_path, examples):
    learner = teach(learner_of(tiny, tmp_path), examples)
    learner.learn()
    assert train(teach(learner, [None] * 5)) == []


def test_saved_weights_go_on_where_they_were(tiny, tmp_path, examples):
    def resumed():
        learner.save(tmp_path / "saved")
        other = learner_of(tiny, tmp_path, epochs=3)
        other.load(tmp_path / "saved")
        assert same(other.predict(examples[4].picture), learner.predict(examples[4].picture))
        assert other.learn() == 0
        return teach(other, examples[:2])

    learner = teach(learner_of(tiny, tmp_path, epochs=3), examples[:2])
    learner.learn()
    assert train(resumed()) == [2, 2]
    train(learner)
    assert train(resumed()) == []
    assert train(teach(resumed(), examples[:3])) == [2, 1] * 3


def test_weights_of_another_start_or_a_damaged_file_are_refused(tiny, tmp_path):
    learner_of(tiny, tmp_path, start="random").save(tmp_path / "saved")
    with pytest.raises(ModelError, match="start=random"):
        learner_of(tiny, tmp_path).load(tmp_path / "saved")
    (tmp_path / "saved").write_bytes(b"cut")
    with pytest.raises(ModelError, match="damaged"):
        learner_of(tiny, tmp_path).load(tmp_path / "saved")


def test_the_seed_alone_decides_and_global_random_state_is_left_alone(tiny, tmp_path, examples):
    def run(seed, noise):
        torch.manual_seed(noise)
        learner = teach(learner_of(tiny, tmp_path, seed=seed, start="random", repeats=2, epochs=1), examples[:2])
        while learner.learn():
            torch.rand(noise)
        torch.manual_seed(noise)
        state = torch.get_rng_state()
        teach(learner, examples[:3]).learn()
        assert torch.equal(state, torch.get_rng_state())
        return learner.predict(examples[4].picture)

    assert same(run(0, noise=1), run(0, noise=2))
    assert not same(run(0, noise=1), run(1, noise=1))


def test_classes_come_go_and_are_renamed_without_loss(tiny, tmp_path, examples):
    learner, picture = teach(learner_of(tiny, tmp_path, epochs=2), examples[:2]), examples[4].picture
    train(learner)
    before = learner.predict(picture)
    for classes in ({RED: "crimson", BLUE: "blue"}, {1: "new", RED: "crimson"}, CLASSES):
        learner.set_classes(classes)
        assert np.allclose(learner.predict(picture).scores, before.scores, atol=1e-6)
        assert set(learner.predict(picture).class_ids) == {RED}
    learner.teach(9, example(tmp_path, 9, BLUE))
    train(learner)
    assert set(learner.predict(picture).class_ids) == {RED, BLUE}
    version = learner.version
    learner.set_classes({BLUE: "blue"})
    assert learner.version > version
    assert set(learner.predict(picture).class_ids) == {BLUE}


def test_an_unreadable_image_is_dropped(tiny, tmp_path, examples):
    examples[0].picture.path.write_bytes(b"not a picture")
    assert train(teach(learner_of(tiny, tmp_path, batch_size=1), examples[:1])) == []
    learner = teach(learner_of(tiny, tmp_path, batch_size=1, epochs=2), examples[:3])
    assert (train(learner), learner.version) == ([1] * 4, 2)
    with pytest.raises(UnreadableImageError):
        learner.predict(examples[0].picture)


def test_a_loss_that_is_not_a_number_changes_nothing(tiny, tmp_path, examples, monkeypatch):
    learner = teach(learner_of(tiny, tmp_path, start="random"), examples[:2])
    learner.learn()
    before, loss = weights(learner, tmp_path), QueryDetector.loss
    monkeypatch.setattr(QueryDetector, "loss", lambda self, images, targets: loss(self, images * torch.nan, targets))
    learner.learn()
    assert not changed(before, weights(learner, tmp_path))
    with pytest.raises(ModelError, match="lr_scale"):
        train(learner)


def test_the_switches_of_table_4(tiny, tmp_path, examples):
    def step(**options):
        learner = teach(learner_of(tiny, tmp_path, epochs=1, **options), examples[:2])
        before = weights(learner, tmp_path)
        return before, train(learner), weights(learner, tmp_path)

    before, batches, after = step(repeats=10)
    assert batches == [2] * 10
    assert any("backbone" in name for name in changed(before, after))
    frozen = changed(before, step(repeats=10, frozen="true")[2])
    assert any("decoder" in name for name in frozen)
    assert not any("backbone" in name for name in frozen)
    name = f"scorer.weights.{RED}"
    assert torch.allclose(step(lr_scale=0.1)[2][name] * 10, step()[2][name])
    assert step()[2][name].any()
    random, _, trained = step(start="random")
    assert changed(before, random)
    assert any("running_mean" in name for name in changed(random, trained))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speed": 2}, "speed.*The options are start, head, lr_scale, frozen, repeats, size"),
        ({"lr_scale": "nan"}, "lr_scale"),
        ({"repeats": 0}, "repeats"),
        ({"frozen": "perhaps"}, "frozen"),
        ({"size": 100}, "multiple of 32"),
        ({"start": "voc"}, "no such file"),
        ({"start": "random", "head": "named"}, "trained detector"),
        ({"batch_size": 0}, "batch size"),
    ],
)
def test_bad_options(tiny, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        learner_of(tiny, tmp_path, **options)
