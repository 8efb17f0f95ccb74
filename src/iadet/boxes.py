"""Box geometry. Arrays of boxes are (N, 4): x1, y1, x2, y2."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from iadet.records import Corners

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

RIGHT_IOU = 0.5
"""A box that overlaps an object this much counts as finding it."""


def stack(corners: Iterable[Corners]) -> Floats:
    return np.array(list(corners), np.float32).reshape(-1, 4)


def clamp(box: Corners, width: float, height: float) -> Corners | None:
    """The part of `box` inside the image, or None if that has no area."""
    x1, y1, x2, y2 = box
    x1, y1, x2, y2 = max(x1, 0.0), max(y1, 0.0), min(x2, width), min(y2, height)
    return (x1, y1, x2, y2) if x1 < x2 and y1 < y2 else None


def area(boxes: Floats) -> Floats:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def intersection(a: Floats, b: Floats) -> Floats:
    """(A, B) areas that each pair shares."""
    width = np.minimum(a[:, None, 2], b[:, 2]) - np.maximum(a[:, None, 0], b[:, 0])
    height = np.minimum(a[:, None, 3], b[:, 3]) - np.maximum(a[:, None, 1], b[:, 1])
    shared: Floats = width.clip(min=0) * height.clip(min=0)
    return shared


def iou(a: Floats, b: Floats) -> Floats:
    """(A, B) intersection over union."""
    shared = intersection(a, b)
    overlap: Floats = shared / (area(a)[:, None] + area(b) - shared).clip(min=1e-9)
    return overlap


def paired_iou(a: Floats, b: Floats) -> Floats:
    """(N,) the IoU of each box of `a` with the box of `b` in the same row."""
    shared = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).clip(min=0).prod(1)
    overlap: Floats = shared / (area(a) + area(b) - shared).clip(min=1e-9)
    return overlap


def best_overlap(a: Floats, b: Floats) -> Floats:
    """(A,) the highest IoU of each box of `a` with any of `b`, in bounded memory."""
    best = np.zeros(len(a), np.float32)
    for start in range(0, len(b), 1024):
        best = np.maximum(best, iou(a, b[start : start + 1024]).max(1))
    return best


def mostly_inside(boxes: Floats, regions: Floats) -> Flags:
    inside: Flags = intersection(boxes, regions).max(1, initial=0) > 0.5 * area(boxes)
    return inside


def claim(overlap: Floats) -> Ints:
    """From (boxes, objects) IoU, which it uses up: the free object that each box fits best, in turn, or -1."""
    owners = np.full(len(overlap), -1)
    for index in np.flatnonzero(overlap.max(1, initial=0) >= RIGHT_IOU):
        if overlap[index].max() >= RIGHT_IOU:
            owners[index] = overlap[index].argmax()
            overlap[:, owners[index]] = 0
    return owners


def suppress(boxes: Floats, scores: Floats, threshold: float) -> Ints:
    """Indices, best first, of the boxes that no better kept box overlaps by more than `threshold`."""
    left, kept = np.argsort(-scores, kind="stable"), []
    while len(left):
        kept.append(left[0])
        left = left[1:][iou(boxes[left[:1]], boxes[left[1:]])[0] <= threshold]
    return np.array(kept, np.int64)
