import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from iadet import Box, Project
from iadet.boxes import iou, stack
from iadet.learners import clicking

NONE = stack([])
SMALL, LARGE = (0.45, 0.45, 0.55, 0.55), (0.2, 0.2, 0.8, 0.8)
MIDDLE = np.array([0.5, 0.5], np.float32)


def test_the_alternatives_cover_different_readings_of_the_click():
    belief = clicking.guessed(MIDDLE, stack([SMALL, LARGE]), np.array([0.3, 0.05], np.float32))
    boxes, gains = clicking.boxes_at(MIDDLE, [belief], NONE, 2)
    assert (iou(boxes, stack([SMALL, LARGE])).diagonal() > 0.7).all() and gains[0] > gains[1]


def test_a_box_that_is_on_screen_is_not_what_a_click_means():
    belief = clicking.guessed(MIDDLE, stack([SMALL, LARGE]), np.array([0.3, 0.2], np.float32))
    boxes, _ = clicking.boxes_at(MIDDLE, [belief], stack([SMALL]), 1)
    assert iou(boxes, stack([LARGE]))[0, 0] > 0.7


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0.001, 1), st.floats(0, 1))
def test_any_click_gives_boxes_inside_the_picture(x, y, side, score):
    point = np.array([x, y], np.float32)
    outlines = np.tile(np.array([0, 0, side, side, score], np.float32), (4, 6, 1))
    boxes, gains = clicking.boxes_at(point, [clicking.outlined(point, outlines)], NONE, 5)
    assert ((boxes >= 0) & (boxes <= 1.0001)).all() and 0 < gains.sum() <= 1.0001


def test_without_a_model_a_click_gives_a_box_of_the_usual_size(photos):
    with Project(photos) as project:
        project.save("0.png", [Box("cell", (10, 10, 30, 20)), Box("wall", (0, 0, 110, 70))])
        best = project.suggest("1.png", "cell", (60, 40))[0]
    assert iou(stack([best.box]), stack([(50, 35, 70, 45)]))[0, 0] > 0.75
