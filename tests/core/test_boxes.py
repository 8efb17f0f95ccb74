import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from iadet.boxes import best_overlap, clamp, iou, stack, suppress

corner = st.integers(0, 12)
box = st.builds(lambda x, y, w, h: (x, y, x + w + 1, y + h + 1), corner, corner, corner, corner)


def pixels(corners):
    x1, y1, x2, y2 = corners
    return {(x, y) for x in range(x1, x2) for y in range(y1, y2)}


@given(box, box)
def test_iou_agrees_with_counting_pixels(a, b):
    assert np.isclose(iou(stack([a]), stack([b]))[0, 0], len(pixels(a) & pixels(b)) / len(pixels(a) | pixels(b)))


@given(box)
def test_clamp_keeps_the_pixels_inside(corners):
    inside = clamp(corners, 8, 6)
    assert (pixels(map(int, inside)) if inside else set()) == pixels(corners) & pixels((0, 0, 8, 6))


@given(st.lists(box, max_size=12))
def test_suppression_keeps_boxes_apart_and_drops_only_covered_ones(corners):
    boxes = stack(corners)
    kept = suppress(boxes, np.linspace(1, 0, len(boxes)), 0.4)
    assert (np.triu(iou(boxes[kept], boxes[kept]), 1) <= 0.4).all()
    assert (best_overlap(boxes, boxes[kept]) > 0.4).all()
