import itertools
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iadet import Box, Proposal
from iadet.learners.protocol import Prediction
from iadet.project.finishing.estimates import Sample, estimate
from iadet.worker.examples import picture_of


def label(project, truth, count, proposals=lambda boxes: boxes):
    """`proposals` gives what the model showed for an image's boxes, or None if it had not looked."""
    for _ in range(count):
        view = project.next_image()
        shown = proposals(truth[view.path])
        if shown is not None:
            picture = picture_of(project.store.images.get(view.id), project.layout.images)
            project.mailbox.set_prediction(picture, Prediction())
        project.save(view.id, truth[view.path], shown=[Proposal(box.label, box.box, 0.9) for box in shown or []])


def holds(figure, value):
    return figure.low <= value <= figure.high


def test_too_few_samples_give_a_reason_and_no_number(project, truth):
    label(project, truth, 19)
    assert astuple(project.estimate()) == (19, 41, ["Too few random images are done: 19 of 20."], *[None] * 5)


def test_only_random_images_count(begun, truth):
    begun.queue.set_order("file")
    label(begun, truth, 25)
    assert begun.estimate().samples == 0


def test_the_figures_of_a_model_that_misses_one_object_an_image(project, truth):
    label(project, truth, 40, lambda boxes: boxes[1:])
    found, left = project.estimate(), [truth[image.path] for image in project.find_images("unseen").images]
    assert (found.samples, found.images_left, found.notes) == (40, 20, [])
    assert found.precision.value > 0.95 and holds(found.recall, 0.5)
    assert holds(found.objects_left, sum(map(len, left))) and holds(found.objects_missed, sum(map(bool, left)))


def test_the_time_leaves_out_breaks(project, truth, monkeypatch):
    clock = iter(np.cumsum([5] * 15 + [3600] + [5] * 14).tolist())
    monkeypatch.setattr("iadet.store.revisions.time", type("Clock", (), {"time": lambda: next(clock)}))
    label(project, truth, 30)
    assert project.estimate().seconds_left.value == pytest.approx(5 * 30, abs=2)


def test_images_that_the_model_had_not_looked_at_are_no_misses(project, truth):
    turns = itertools.cycle([True, False])
    label(project, truth, 20, lambda boxes: boxes if next(turns) else None)
    found = project.estimate()
    assert found.recall is None and found.objects_left and "looked at too few" in found.notes[0]
    label(project, truth, 24, lambda boxes: boxes if next(turns) else None)
    assert project.estimate().recall.value > 0.95


def test_a_deleted_cache_never_hides_misses(project, truth):
    turns = itertools.cycle([True, False])
    label(project, truth, 44, lambda boxes: boxes if next(turns) else [])
    before = project.estimate().recall
    project.mailbox.clear_predictions()
    assert before.value < 0.8 and project.estimate().recall.value == pytest.approx(before.value, abs=0.05)


def test_an_early_weak_model_is_forgotten(project, truth):
    label(project, truth, 20, lambda boxes: [Box("red", (30, 30, 40, 40))])
    assert project.estimate().precision.high < 0.2
    label(project, truth, 20)
    assert project.estimate().precision.low > 0.8


def test_merging_classes_or_confirming_again_changes_nothing(project, truth):
    label(project, truth, 30)
    before = project.estimate()
    project.merge_class("blue", "red")
    last = project.find_images("done", "red").images[-1].id
    project.save(last, project.reopen(last).boxes, shown=[])
    assert project.estimate() == before


def sample_of(counts, images_since, objects_since):
    counts = np.array(counts, float)
    trials = np.stack([counts // 2, counts, counts], 1)
    return Sample(counts, 1 + counts, images_since, objects_since, max(counts.max(), 1), trials)


def test_objects_that_another_order_took_since_are_not_left():
    counts, since = [1, 0, 0, 0] * 10, np.arange(40, 0, -1)
    untouched = estimate(sample_of(counts, since, since / 4), 1000).objects_left
    emptied = estimate(sample_of(counts, since + 200, since / 4 + 200), 800).objects_left
    assert holds(untouched, 250) and holds(emptied, 50) and not holds(untouched, 50)


def test_nine_intervals_in_ten_hold_the_number_of_objects():
    random, held = np.random.default_rng(0), 0
    for _ in range(200):
        counts, stop = random.geometric(0.4, 500) * (random.random(500) < 0.2), random.integers(20, 200)
        done, since = counts[:stop].astype(float), np.arange(stop, 0, -1)
        sample = Sample(done, done * np.nan, since, done[::-1].cumsum()[::-1], 4, np.zeros((0, 3)))
        held += holds(estimate(sample, 500 - stop).objects_left, counts[stop:].sum())
    assert 170 <= held <= 194


@settings(max_examples=25)
@given(st.lists(st.sampled_from([0, 0, 1, 5000]), min_size=20, max_size=40), st.sampled_from([1, 7, 10**7]))
def test_any_sample_gives_ordered_finite_figures(counts, left):
    found = estimate(sample_of(counts, np.arange(len(counts), 0, -1), np.cumsum(counts[::-1])[::-1]), left)
    for value, low, high in filter(None, astuple(found)[3:]):
        assert 0 <= low <= value <= high < np.inf
