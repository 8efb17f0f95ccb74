"""The network that looks closely at one box: how to move its sides, and how well it fits an object."""

import torch
from torch import Tensor, nn
from torchvision.ops import roi_align

from iadet.learners.fused.views import PIXELS_PER_PATCH

CROP_PIXELS, CROP_CELLS = 24, 6
CONTEXT = 1.8
"""A crop's side, in sides of its box."""
COMPONENTS = 32
WIDTH = 16


def _layer(inputs: int, outputs: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]


class Refiner(nn.Module):
    centre: Tensor
    basis: Tensor
    """Reduces a patch's features to the components in which the user's objects and their surroundings vary."""

    def __init__(self, patch_channels: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(patch_channels))
        self.register_buffer("basis", torch.zeros(patch_channels, COMPONENTS))
        self.pixels = nn.Sequential(*_layer(3, WIDTH, 2), *_layer(WIDTH, 2 * WIDTH), *_layer(2 * WIDTH, 3 * WIDTH, 2))
        self.features = nn.Sequential(nn.Conv2d(COMPONENTS, 3 * WIDTH, 1), nn.BatchNorm2d(3 * WIDTH))
        self.joint = nn.Sequential(*_layer(3 * WIDTH, 3 * WIDTH), nn.Conv2d(3 * WIDTH, WIDTH, 1), nn.ReLU())
        self.out = nn.Linear(WIDTH * CROP_CELLS**2, 5)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)

    def forward(self, pixels: Tensor, features: Tensor, trust: Tensor | float = 1.0) -> tuple[Tensor, Tensor]:
        """Crops to (N, 4) moves, in sides of the box, and (N,) logits of its IoU with an object."""
        pixels = pixels - pixels.mean((2, 3), keepdim=True)
        pixels = pixels / (pixels.square().mean((1, 2, 3), keepdim=True).sqrt() + 6)
        x = self.pixels(pixels.contiguous(memory_format=torch.channels_last)) + self.features(features) * trust
        answer = self.out(self.joint(x).flatten(1))
        return answer[:, :4] * 0.2, answer[:, 4]

    def planes(self, pixels: Tensor, grid: Tensor) -> tuple[Tensor, Tensor]:
        """What crops are cut from: a picture's (height, width, 3) pixels, and its grid reduced to COMPONENTS."""
        reduced = grid[..., : len(self.centre)].float() @ self.basis - self.centre @ self.basis
        return pixels.permute(2, 0, 1)[None].contiguous().float(), reduced.permute(2, 0, 1)[None]

    def refine(self, planes: tuple[Tensor, Tensor], boxes: Tensor, size: Tensor, passes: int) -> tuple[Tensor, Tensor]:
        """(N, 1 + passes, 4): each box, in patches, and where each pass moves it. And (N,) how well it fits."""
        versions, fits = [boxes], []
        for turn in range(passes):
            # Every other pass is mirrored, so that their errors differ.
            moves, logits = self(*(crop.flip(3) if turn % 2 else crop for crop in crops(planes, boxes)))
            moves = (mirrored(moves) if turn % 2 else moves).clamp(-0.4, 0.4)
            boxes = (boxes + moves * sides(boxes)).clamp(min=0).minimum(size.repeat(2))
            versions.append(boxes)
            fits.append(logits.sigmoid())
        return torch.stack(versions, 1), torch.stack(fits[-2:]).mean(0)


def crops(planes: tuple[Tensor, Tensor], boxes: Tensor) -> list[Tensor]:
    areas = torch.cat([torch.zeros_like(boxes[:, :1]), with_context(boxes)], 1)
    return [
        roi_align(planes[0], areas, CROP_PIXELS, PIXELS_PER_PATCH, sampling_ratio=2, aligned=True),
        roi_align(planes[1], areas, CROP_CELLS, sampling_ratio=1, aligned=True),
    ]


def sides(boxes: Tensor) -> Tensor:
    return (boxes[:, 2:] - boxes[:, :2]).repeat(1, 2)


def with_context(boxes: Tensor) -> Tensor:
    return boxes + sides(boxes) * boxes.new_tensor([-1, -1, 1, 1]) * ((CONTEXT - 1) / 2)


def mirrored(moves: Tensor) -> Tensor:
    return moves[:, [2, 1, 0, 3]] * moves.new_tensor([-1, 1, -1, 1])
