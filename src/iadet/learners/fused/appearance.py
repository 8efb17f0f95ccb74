"""What each part of a picture looks like, in few enough numbers to store with its prediction."""

import torch
import torch.nn.functional as F
from torch import Tensor

from iadet.boxes import Floats

FEATURES = 48
MEANING_WHITENING, TEXTURE_WHITENING = 0.1, 0.22
"""The power of its variance that each direction is divided by. Full whitening, 0.5, drowns objects in detail."""
TEXTURE_WEIGHT = 0.9
MOST_SAMPLES = 3072


def appearance_of(patches: Tensor, cells: Tensor) -> Floats:
    """(cell rows, cell columns, 2, FEATURES): what each cell shows, and its texture, against the picture's mean.

    `patches` is (rows, columns, two layers) and `cells` is twice as fine. The earlier layer finds no more objects.
    """
    meaning = _components(patches[..., patches.shape[2] // 2 :], MEANING_WHITENING)
    meaning = F.interpolate(meaning.permute(2, 0, 1)[None], scale_factor=2, mode="bilinear")[0].permute(1, 2, 0)
    return torch.stack([meaning, TEXTURE_WEIGHT * _components(cells, TEXTURE_WHITENING)], 2).cpu().numpy()


def _components(grid: Tensor, whitening: float) -> Tensor:
    """`grid` in the directions in which it varies most, with a mean squared length of 1."""
    rows = grid.flatten(0, 1).float()
    rows = rows - rows.mean(0)
    some = rows[:: 1 + (len(rows) - 1) // MOST_SAMPLES]
    variances, directions = torch.linalg.eigh(some.T @ some / len(some))
    reduced: Tensor = rows @ (directions[:, -FEATURES:] / variances[-FEATURES:].clamp(min=1e-6) ** whitening)
    return (reduced / (reduced.square().sum(1).mean().sqrt() + 1e-6)).view(*grid.shape[:2], -1)
