"""What each part of a picture looks like, in few enough numbers to store with its prediction."""

import torch
import torch.nn.functional as F
from torch import Tensor

from iadet.boxes import Floats

FEATURES = 32


def appearance_of(patches: Tensor, cells: Tensor, pixels: Tensor) -> Floats:
    """`patches` is (rows, columns, two layers), `cells` twice as fine, and `pixels` uint8 and 16 times as fine."""
    last_layer = patches[..., patches.shape[2] // 2 :].float()
    meaning = F.interpolate(_components(last_layer).permute(2, 0, 1)[None], scale_factor=2, mode="bilinear")
    return F.normalize(torch.stack([meaning[0].permute(1, 2, 0), _components(cells.float())], 2), dim=3).numpy()


def _components(cells: Tensor) -> Tensor:
    """`cells` in the directions in which they differ most within their picture."""
    rows = cells.flatten(0, 1) - cells.mean((0, 1))
    variances, directions = torch.linalg.eigh(rows.T @ rows / len(rows))
    reduced: Tensor = rows @ directions[:, -FEATURES:] / (variances[-FEATURES:] + 1e-3) ** 0.25
    return reduced.view(*cells.shape[:2], -1)
