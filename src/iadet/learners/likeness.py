"""Help inside one image, from a stored map of what each part of it looks like. It needs no torch and no training."""

import numpy as np
from scipy import ndimage
from scipy.special import expit

from iadet.boxes import Floats, suppress

SAMPLES = np.array([(x, y) for y in np.linspace(-0.6, 0.6, 5) for x in np.linspace(-0.6, 0.6, 5)], np.float32)
"""Where a box is compared, in sides from its centre: inside it, and just around."""
SCALES = (0.85, 1.0, 1.15)
MOST_EXAMPLES, MOST_FOUND = 12, 3000
EVEN_CHANCE_MATCH = 0.27
REGION_LEVELS = (0.35, 0.55, 0.15)


class Likeness:
    def __init__(self, appearance: Floats, width: int, height: int) -> None:
        """`appearance` is a `Prediction`'s. Boxes are in pixels."""
        self._meaning, self._texture = appearance[..., 0, :], appearance[..., 1, :]
        self._scale = np.array([appearance.shape[1] / width, appearance.shape[0] / height] * 2, np.float32)

    def regions(self, x: float, y: float) -> Floats:
        """Boxes around what looks like the point and touches it, by several measures of alike."""
        point = np.array([[x, y]], np.float32) * self._scale[:2]
        alike = ndimage.gaussian_filter(self._meaning @ _sample(self._meaning, point)[0], 0.7)
        row, column = np.minimum(point[0, ::-1].astype(int), np.array(alike.shape) - 1)
        boxes = []
        for level in REGION_LEVELS:
            parts, _ = ndimage.label(alike >= min(level, alike[row, column]))
            rows, columns = np.nonzero(parts == parts[row, column])
            boxes.append((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
        return np.array(boxes, np.float32) / self._scale

    def look_alikes(self, examples: Floats, rejected: Floats) -> tuple[Floats, Floats]:
        """Boxes that look like `examples` and unlike `rejected`, with a rough chance for each."""
        examples, rejected = examples[-MOST_EXAMPLES:] * self._scale, rejected[-MOST_EXAMPLES:] * self._scale
        template = self._describe(examples).mean(0)
        size = np.exp(np.log(examples[:, 2:] - examples[:, :2]).mean(0))
        responses = self._texture @ (template / np.linalg.norm(template).clip(min=1e-6)).T
        boxes, scores = map(np.concatenate, zip(*(_peaks(responses, size * s) for s in SCALES), strict=True))
        kept = suppress(boxes, scores, 0.3)[:MOST_FOUND]
        boxes, scores = boxes[kept], scores[kept] / np.sqrt(len(SAMPLES))
        if len(rejected) and len(boxes):
            found = self._describe(boxes).reshape(len(boxes), -1) / len(SAMPLES)
            nearest = [(found @ self._describe(b).reshape(len(b), -1).T).max(1) for b in (rejected, examples)]
            scores -= 2 * (nearest[0] - nearest[1]).clip(min=0)
        return boxes / self._scale, expit(15 * (scores - EVEN_CHANCE_MATCH)).astype(np.float32)

    def _describe(self, boxes: Floats) -> Floats:
        """(N, SAMPLES, features)."""
        points = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2 + SAMPLES * (boxes[:, None, 2:] - boxes[:, None, :2])
        return _sample(self._texture, points.reshape(-1, 2)).reshape(len(boxes), len(SAMPLES), -1)


def _sample(cells: Floats, points: Floats) -> Floats:
    where, planes = points[:, ::-1].T - 0.5, np.moveaxis(cells, 2, 0)
    return np.stack([ndimage.map_coordinates(plane, where, order=1, mode="nearest") for plane in planes], 1)


def _peaks(responses: Floats, size: Floats) -> tuple[Floats, Floats]:
    """The boxes of `size` that match the template better than their neighbours, and how well."""
    match = np.zeros((2 * responses.shape[0], 2 * responses.shape[1]), np.float32)  # in half cells
    for index, offset in enumerate(SAMPLES):
        start = (offset * size)[::-1] - 0.25
        match += ndimage.affine_transform(
            responses[..., index], [0.5, 0.5], start, match.shape, order=1, mode="nearest"
        )
    rows, columns = np.nonzero((match == ndimage.maximum_filter(match, 3)) & (match > 0))
    best = np.argsort(-match[rows, columns])[:MOST_FOUND]
    centres = np.stack([columns[best], rows[best]], 1) / 2 + 0.25
    return np.hstack([centres - size / 2, centres + size / 2]).astype(np.float32), match[rows[best], columns[best]]
