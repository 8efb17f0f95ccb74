"""The network that learns: for each cell of a grid, a box and a score for each class. Lengths are in patches."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

PATCH_WIDTH, CELL_WIDTH = 64, 32
UNSEEN_LOGIT = -3.0


class Block(nn.Module):
    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        return x + F.gelu(self.norm(self.conv(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)))


class Head(nn.Module):
    mean: Tensor
    gain: Tensor

    def __init__(self, patch_channels: int, cell_channels: int) -> None:
        super().__init__()
        self._split = [patch_channels, 4 * cell_channels]
        self.register_buffer("mean", torch.zeros(sum(self._split)))
        self.register_buffer("gain", torch.ones(sum(self._split)))
        self.patches = nn.Sequential(
            nn.Linear(patch_channels, PATCH_WIDTH),
            nn.LayerNorm(PATCH_WIDTH),
            nn.GELU(),
            Block(PATCH_WIDTH),
            Block(PATCH_WIDTH, dilation=2),
            nn.Linear(PATCH_WIDTH, 4 * CELL_WIDTH),
        )
        self.edges = nn.Linear(cell_channels, CELL_WIDTH)
        self.cells = nn.Sequential(nn.LayerNorm(CELL_WIDTH), nn.GELU(), Block(CELL_WIDTH))
        self.reach = nn.Linear(CELL_WIDTH, 4)
        nn.init.zeros_(self.reach.weight)
        self.class_weight = nn.Parameter(torch.zeros(0, CELL_WIDTH))
        self.class_bias = nn.Parameter(torch.zeros(0))

    def grow(self, classes: int) -> None:
        """Add outputs until there are `classes`; those that exist keep their weights."""
        more = classes - len(self.class_bias)
        self.class_weight = nn.Parameter(F.pad(self.class_weight.data, (0, 0, 0, more)))
        self.class_bias = nn.Parameter(F.pad(self.class_bias.data, (0, more), value=UNSEEN_LOGIT))

    def forward(self, grids: Tensor, channel_weights: Tensor | float = 1.0) -> tuple[Tensor, Tensor]:
        """(batch, rows, columns, channels) to logits (batch, cells, classes) and boxes (batch, cells, 4)."""
        batch, rows, columns, _ = grids.shape
        patches, edges = (grids - self.mean).mul_(self.gain * channel_weights).split(self._split, 3)
        x = self.patches(patches) + self.edges(edges.reshape(batch, rows, columns, 4, -1)).flatten(3)
        x = x.view(batch, rows, columns, 2, 2, -1).transpose(2, 3).reshape(batch, 2 * rows, 2 * columns, -1)
        x = self.cells(x).flatten(1, 2)
        reach, centres = self.reach(x).clamp(-3, 5).exp(), cell_centres(rows, columns, grids.device)
        boxes = torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], 2)
        return F.linear(x, self.class_weight, self.class_bias), boxes


def cell_centres(rows: int, columns: int, device: torch.device) -> Tensor:
    """(cells, 2): x and y, row by row."""
    y, x = (torch.arange(2 * length, device=device) / 2 + 0.25 for length in (rows, columns))
    return torch.stack(torch.meshgrid(y, x, indexing="ij")[::-1], 2).view(-1, 2)
