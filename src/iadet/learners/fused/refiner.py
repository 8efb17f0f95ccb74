"""The network that looks closely at one box: how to move its sides, and how well it fits an object."""

import torch
from torch import Tensor, nn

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
