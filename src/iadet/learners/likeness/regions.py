import numpy as np
from scipy import ndimage

from iadet.boxes import Floats
from iadet.learners.likeness.sampling import sample, unit


def regions_at(grid: Floats, point: Floats) -> Floats:
    """Boxes around what looks like the point and touches it, by several measures of alike."""
    meaning = unit(grid[..., : grid.shape[2] // 2])
    alike = ndimage.gaussian_filter(meaning @ sample(meaning, point[:1], point[1:])[0], 0.7)
    row, column = np.minimum(point[::-1].astype(int), np.array(alike.shape) - 1)
    boxes = []
    for level in (0.35, 0.55, 0.15):
        parts, _ = ndimage.label(alike >= min(level, alike[row, column]))
        rows, columns = np.nonzero(parts == parts[row, column])
        boxes.append((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
    return np.array(boxes, np.float32)
