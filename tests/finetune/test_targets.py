"""What a network is taught, and what is made of its scores."""

from dataclasses import replace
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from finetune.finetune_inputs import BLUE, HEIGHT, RED, WIDTH, example
from hypothesis import given, settings
from hypothesis import strategies as st

from iadet.boxes import stack
from iadet.learners.finetune.detector import class_losses
from iadet.learners.finetune.prediction import predict
from iadet.learners.finetune.samples import sample_of

COLUMNS, CPU = {RED: 1, BLUE: 2}, torch.device("cpu")


@given(st.integers(0, 10_000))
@settings(derandomize=True, deadline=None, max_examples=60)
def test_an_augmented_box_stays_on_its_object(tmp_path_factory, seed):
    pixels, target = sample_of(example(tmp_path_factory.getbasetemp(), seed), COLUMNS, 128, CPU, Random(seed))
    rows, columns = (pixels[0].int() - pixels[2].int() > 40).numpy().nonzero()
    shown = torch.cat([target.boxes, target.ignored]).tolist()
    if len(rows):
        assert shown == [pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=2.5)]
    else:
        assert not len(target.boxes)


def test_a_box_without_area_is_not_an_object(tmp_path):
    flat = replace(example(tmp_path, 0), boxes=stack([(5, 5, 5, 20)]))
    assert not len(sample_of(flat, COLUMNS, 64, CPU, None)[1].boxes)


@pytest.mark.parametrize(
    ("covers", "lowered"), [({RED, BLUE}, [False, True, True]), ({RED}, [False, True, False]), (set(), [False] * 3)]
)
def test_only_what_was_ruled_out_is_taught_as_background(tmp_path, covers, lowered):
    taught = replace(example(tmp_path, 0, None, covers), ignored=stack([(0, 0, WIDTH / 2, HEIGHT / 2)]))
    _, target = sample_of(taught, COLUMNS, 64, CPU, None)
    places = torch.tensor([[40.0, 40, 60, 60], [5, 5, 25, 25], [5, 5, 25, 25]])
    logits = torch.zeros(3, 3, requires_grad=True)
    class_losses(logits, torch.tensor([0, 0, 1]), places, target).sum().backward()
    outside, ignored, labelled = logits.grad
    assert (outside > 0).tolist() == lowered
    assert not ignored.any()
    assert (labelled > 0).tolist() == [True, False, True]


def predicted(tmp_path, scores):
    """From a network that gives these scores to boxes that do not touch."""
    corners = torch.cartesian_prod(torch.arange(30.0), torch.arange(30.0))[: len(scores)] * 3
    boxes = torch.cat([corners, corners + 2], 1)[:, None].expand(-1, 2, -1)
    logits = torch.tensor([[1 - score, score] for score in scores]).log()
    detector = SimpleNamespace(size=90, suppression_iou=0.5, normalise=list, detect=lambda _: (logits, boxes))
    return predict(detector, example(tmp_path, 0).picture, {RED: 1})


def test_the_threshold_is_the_lower_of_0_7_and_the_top_score(tmp_path):
    assert predicted(tmp_path, [0.69, 0.9, 0.71, 0.1]).proposed.tolist() == [True, True, False, False]
    weak = predicted(tmp_path, [0.01, 0.03, 0.02])
    assert weak.proposed.tolist() == [True, False, False]
    assert np.allclose(weak.boxes[0], [0, 3, 2 * WIDTH / 90, 5])


def test_there_is_no_cap_on_boxes(tmp_path):
    assert predicted(tmp_path, [0.9] * 900).proposed.sum() == 900
