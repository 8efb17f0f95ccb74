"""The search and the click on made-up grids, in which every object's place is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from iadet.boxes import area, best_overlap, paired_iou, stack
from iadet.learners.likeness import Likeness
from iadet.project.finding import find_rest

CELL = 10
NONE = stack([])
GROUND, APPLE, STONE, OTHER = np.linalg.qr(np.random.default_rng(0).normal(size=(24, 4)))[0].T


def squares(side, *corners):
    return stack((x, y, x + side, y + side) for x, y in corners) * CELL


def scene(*kinds, rows=48, columns=64):
    """`kinds` are pairs of a look and the boxes that have it."""
    grid = GROUND + np.random.default_rng(1).normal(0, 0.12, (rows, columns, 2, 24))
    for look, boxes in kinds:
        for x1, y1, x2, y2 in (boxes / CELL).astype(int):
            grid[y1:y2, x1:x2] += 2 * look - GROUND
    grid = ndimage.gaussian_filter(grid, 0.7, axes=(0, 1))  # a network's features have no sharp edges
    return Likeness((grid - grid.mean((0, 1))).astype(np.float32), columns * CELL, rows * CELL)


def shown(likeness, examples, rejected=NONE):
    boxes, chances = likeness.look_alikes(examples, rejected)
    return boxes[chances > 1 / 3]


@pytest.mark.parametrize("side", [2, 5, 12, 25])
def test_two_examples_give_the_others_of_their_kind_and_nothing_else(side):
    places = [(side * (1 + 2 * column), side * (1 + 2 * row)) for row in range(2) for column in range(4)]
    apples, stones = squares(side, *places[:6]), squares(side, *places[6:])
    found = shown(scene((APPLE, apples), (STONE, stones), rows=5 * side + 11, columns=9 * side + 7), apples[:2])
    assert len(found) == 4 and best_overlap(apples[2:], found).min() > 0.6


def test_a_rejected_box_counts_against_its_look_alikes_alone():
    apples, unripe = squares(5, (3, 3), (20, 5), (40, 4), (52, 20)), squares(5, (5, 30), (22, 35), (42, 36))
    likeness = scene((APPLE, apples), (0.8 * APPLE + 0.6 * OTHER, unripe))
    assert best_overlap(unripe, shown(likeness, apples[:2])).min() > 0.5
    found = shown(likeness, apples[:2], unripe[:1])
    assert len(found) == 2 and best_overlap(apples[2:], found).min() > 0.6


def test_a_box_follows_the_size_of_its_object():
    examples, small, large = squares(8, (3, 3), (20, 5)), squares(6, (40, 6)), squares(10, (30, 30))
    boxes, _ = scene((APPLE, np.concatenate([examples, small, large]))).look_alikes(examples, NONE)
    for_small, for_large = (area(boxes)[best_overlap(boxes, one).argmax()] for one in (small, large))
    assert for_small < 0.8 * for_large


def test_an_example_cut_by_the_border_does_not_shrink_the_rest():
    apples = np.concatenate([stack([(0, 100, 20, 160)]), squares(6, (10, 30), (30, 10), (45, 30))])
    assert best_overlap(apples[2:], shown(scene((APPLE, apples)), apples[:2])).min() > 0.7


@pytest.mark.parametrize("box", [(100, 100, 130, 130), (200, 150, 360, 230), (1800, 1300, 1900, 1400)])
def test_one_of_the_boxes_for_a_click_is_the_object_under_it(box):
    wanted = stack([box])
    likeness = scene((APPLE, wanted), (STONE, squares(6, (50, 30))), rows=150, columns=200)
    regions = likeness.regions(0.6 * box[0] + 0.4 * box[2], 0.35 * box[1] + 0.65 * box[3])
    assert best_overlap(wanted, regions)[0] > 0.5


@settings(max_examples=60)
@given(st.integers(1, 20), st.integers(1, 20), st.sampled_from([0, 1]), st.data())
@pytest.mark.filterwarnings("error")
def test_any_box_or_point_on_any_picture_gets_a_sound_answer(rows, columns, noise, data):
    grid = np.random.default_rng(0).normal(0, 0.2 * noise, (rows, columns, 2, 8)).astype(np.float32)
    likeness, side = Likeness(grid, 300, 200), st.sampled_from([0.01, 1, 40, 300])
    x, y = data.draw(st.integers(0, 300)), data.draw(st.integers(0, 200))
    regions = likeness.regions(x, y)
    assert regions.shape == (3, 4) and (regions[:, :2] <= (x, y)).all() and (regions[:, 2:] >= (x, y)).all()

    x, y = min(x, 299), min(y, 199)
    example = stack([(x, y, min(x + data.draw(side), 300), min(y + data.draw(side), 200))])
    boxes, chances = likeness.look_alikes(example, data.draw(st.sampled_from([NONE, example])))
    assert len(boxes) == len(chances) and ((chances > 0) & (chances <= 1)).all()
    assert (boxes >= 0).all() and (boxes[:, 2:] <= (300.01, 200.01)).all() and (area(boxes) > 0).all()


def test_the_model_gives_the_outline_and_its_doubt_hides_no_look_alike():
    apples, elsewhere = squares(5, (3, 3), (20, 5), (40, 4), (52, 20)), squares(5, (10, 35))
    predicted, scores = np.concatenate([apples[1:3] + 3, elsewhere]), np.array([0.9, 0.15, 0.5], np.float32)
    boxes, scores = find_rest(scene((APPLE, apples)), predicted, scores, apples[:2], NONE)
    found = boxes[scores > 1 / 3]
    assert len(found) == 3 and (found[:2] == predicted[1:]).all() and paired_iou(found[2:], apples[3:])[0] > 0.6
