from pathlib import Path

import numpy as np
import pytest

from iadet import Box
from iadet.evaluation.records import Labelled
from iadet.evaluation.scoring import average_precision
from iadet.learners.protocol import Picture, Prediction


def at(place):
    return (place * 20, 0, place * 20 + 10, 10)


def score(boxes, places):
    count = len(places)
    found = Prediction(
        np.array([at(place) for place in places], np.float32).reshape(-1, 4),
        np.full(count, 7),
        np.linspace(1, 0.1, count, dtype=np.float32),
        np.ones(count, bool),
    )
    image = Labelled("a.png", Picture(Path("a.png"), 20_000, 10), boxes)
    return average_precision([image], [found], {"a": 7, "absent": 8})


def test_a_perfect_prediction_of_500_objects_scores_1():
    assert score([Box("a", at(place)) for place in range(500)], range(500)) == (1, 1)


def test_no_prediction_scores_0():
    assert score([Box("a", at(0))], []) == (0, 0)


def test_both_interpolations_agree_with_a_count_by_hand():
    # Precision is 1 up to recall 1/2, then 2/3.
    coco, voc = score([Box("a", at(0)), Box("a", at(1))], [0, 9, 1])
    assert coco == pytest.approx((51 + 50 * 2 / 3) / 101, abs=1e-4)
    assert voc == pytest.approx((6 + 5 * 2 / 3) / 11, abs=1e-4)


def test_a_recall_that_lands_on_one_of_the_11_points_reaches_it():
    assert score([Box("a", at(place)) for place in range(10)], range(7))[1] == pytest.approx(8 / 11, abs=1e-4)


@pytest.mark.parametrize("places", [[0], [1, 0]])
def test_a_difficult_box_counts_neither_way(places):
    assert score([Box("a", at(0)), Box("a", at(1), difficult=True)], places) == (1, 1)
