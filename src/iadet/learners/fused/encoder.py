"""A view as a grid of frozen features: DINOv2 for what is there, early ResNet layers for where its edges are."""

import functools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from iadet.boxes import Floats
from iadet.images.decode import load
from iadet.learners.fused.frozen import Outputs, as_input, choose_precision, freeze, running
from iadet.learners.fused.options import Options
from iadet.learners.fused.views import View
from iadet.learners.hub import fetch
from iadet.learners.pretrained import loading
from iadet.learners.protocol import Workplace

Grid = NDArray[np.float16]
"""(rows, columns, channels): a patch's own features, then those of its 2 x 2 cells."""

PIXELS_PER_PATCH = 16
"""For the ResNet, whose stride of 8 then gives 2 x 2 cells, and for the refiner."""
APPEARANCE_FEATURES = 32
LARGEST_TILE_PATCHES = 1700
TILE_SIDE, TILE_MARGIN = 28, 2


@functools.cache
def _networks(encoder: Path, edges: Path, device: torch.device) -> tuple[Any, Any]:
    import timm
    from transformers import AutoModel

    with loading(encoder):
        semantic = AutoModel.from_pretrained(encoder)
    with loading(edges):
        early = timm.create_model(f"local-dir:{edges}", pretrained=True, features_only=True, out_indices=(2,))
    return freeze(semantic, device), freeze(early, device)


class Encoder:
    def __init__(self, options: Options, workplace: Workplace, device: torch.device) -> None:
        folders = fetch(options.encoder, workplace), fetch(options.edges, workplace)
        self._semantic, self._edges = _networks(*folders, device)
        self._device, self._precision = device, choose_precision(options.precision, device)
        self._outputs = Outputs(workplace.cache, f"{options.encoder} {options.edges}")
        config = self._semantic.config
        self._layers = (config.num_hidden_layers * 2 // 3, config.num_hidden_layers)
        self.patch_channels: int = len(self._layers) * config.hidden_size
        self.cell_channels: int = self._edges.feature_info.channels()[0]

    def grid(self, view: View) -> Grid:
        return self._outputs.get(view.key, lambda: self._encode(view))

    def tokens(self, image: Image.Image) -> Tensor:
        """(1 + patches, width): the last layer for the whole of `image`, then for each patch. Nothing is cached."""
        with running(self._device, self._precision):
            tokens: Tensor = self._semantic(as_input(image, self._device)).last_hidden_state[0].float().cpu()
        return tokens

    def pixels(self, view: View) -> NDArray[np.uint8]:
        """(rows, PIXELS_PER_PATCH, columns, PIXELS_PER_PATCH, 3)."""

        def resize() -> NDArray[np.uint8]:
            size = PIXELS_PER_PATCH * view.columns, PIXELS_PER_PATCH * view.rows
            pixels = np.asarray(load(view.picture.path, size).resize(size, Image.Resampling.BICUBIC))
            pixels = pixels[:, ::-1] if view.mirrored else pixels
            return pixels.reshape(view.rows, PIXELS_PER_PATCH, view.columns, PIXELS_PER_PATCH, 3)

        return self._outputs.get(f"{view.key}-pixels", resize)

    def appearance(self, view: View) -> Floats:
        """The grid in a few numbers a cell, as a `Prediction` carries it."""

        def reduce() -> Floats:
            patches, cells = torch.tensor(self.grid(view)).float().tensor_split([self.patch_channels], 2)
            patches = patches[..., self.patch_channels // 2 :]  # the last layer says enough
            meaning = F.interpolate(_components(patches).permute(2, 0, 1)[None], scale_factor=2, mode="bilinear")
            cells = cells.unflatten(2, (2, 2, -1)).transpose(1, 2).reshape(2 * view.rows, 2 * view.columns, -1)
            return F.normalize(torch.stack([meaning[0].permute(1, 2, 0), _components(cells)], 2), dim=3).numpy()

        return self._outputs.get(f"{view.key}-appearance", reduce)

    def _encode(self, view: View) -> Grid:
        image = Image.fromarray(self.pixels(view).reshape(view.rows * PIXELS_PER_PATCH, -1, 3))
        grid = np.empty((view.rows, view.columns, self.patch_channels + 4 * self.cell_channels), np.float16)
        # Attention costs the square of the patches, so a large view goes in overlapping tiles.
        side = TILE_SIDE if view.patches > LARGEST_TILE_PATCHES else LARGEST_TILE_PATCHES
        for rows, top, bottom in _spans(view.rows, side):
            for columns, left, right in _spans(view.columns, side):
                x1, y1, x2, y2 = (side * PIXELS_PER_PATCH for side in (left, top, right, bottom))
                tile = self._encode_tile(image.crop((x1, y1, x2, y2)), right - left, bottom - top)
                inner = tile[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
                grid[rows, columns] = inner.half().cpu().numpy()
        return grid

    def _encode_tile(self, image: Image.Image, columns: int, rows: int) -> Tensor:
        def pixels(per_patch: int) -> Tensor:
            resized = image.resize((columns * per_patch, rows * per_patch), Image.Resampling.BICUBIC)
            return as_input(resized, self._device)

        with running(self._device, self._precision):
            layers = self._semantic(pixels(self._semantic.config.patch_size), output_hidden_states=True).hidden_states
            # The class token, and any registers, come before the patches.
            patches = [self._semantic.layernorm(layers[index][0, -rows * columns :]) for index in self._layers]
            cells = self._edges(pixels(PIXELS_PER_PATCH))[0][0].unflatten(2, (columns, 2)).unflatten(1, (rows, 2))
        by_patch = cells.permute(1, 3, 2, 4, 0).reshape(rows * columns, -1)
        return torch.cat([*patches, by_patch], 1).view(rows, columns, -1)


def _components(cells: Tensor) -> Tensor:
    """`cells` in the directions in which they differ most within their picture."""
    rows = cells.flatten(0, 1) - cells.mean((0, 1))
    variances, directions = torch.linalg.eigh(rows.T @ rows / len(rows))
    reduced: Tensor = rows @ directions[:, -APPEARANCE_FEATURES:] / (variances[-APPEARANCE_FEATURES:] + 1e-3) ** 0.25
    return reduced.view(*cells.shape[:2], -1)


def _spans(length: int, most: int) -> Iterator[tuple[slice, int, int]]:
    """Equal parts of `length`, each with its start and end once a margin is added."""
    count = math.ceil(length / most)
    for index in range(count):
        start, stop = length * index // count, length * (index + 1) // count
        yield slice(start, stop), max(start - TILE_MARGIN, 0), min(stop + TILE_MARGIN, length)
