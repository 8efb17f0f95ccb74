"""A view as a grid of frozen features: DINOv2 for what is there, early ResNet layers for where its edges are."""

import functools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from iadet.boxes import Floats
from iadet.learners.fused.adapters import Adapters
from iadet.learners.fused.appearance import appearance_of
from iadet.learners.fused.frozen import Outputs, as_input, as_pixels, choose_precision, freeze, running
from iadet.learners.fused.options import Options
from iadet.learners.fused.views import PIXELS_PER_PATCH, View
from iadet.learners.graph import resized
from iadet.learners.hub import fetch
from iadet.learners.pretrained import loading
from iadet.learners.protocol import Workplace
from iadet.learners.weights import digest

Grid = NDArray[np.float16]
"""(rows, columns, channels): a patch's own features, then those of its 2 x 2 cells."""

LARGEST_TILE_PATCHES = 1700
TILE_SIDE, TILE_MARGIN = 28, 2


def _semantic(folder: Path, device: torch.device, precision: str) -> Any:
    from transformers import AutoModel

    with loading(folder):
        return freeze(AutoModel.from_pretrained(folder), device, precision)


_shared_semantic = functools.cache(_semantic)


@functools.cache
def _edges(folder: Path, device: torch.device) -> Any:
    import timm

    with loading(folder):
        early = timm.create_model(f"local-dir:{folder}", pretrained=True, features_only=True, out_indices=(2,))
    return freeze(early, device, "float32")


class Encoder:
    def __init__(
        self, options: Options, workplace: Workplace, device: torch.device, adapters: Adapters | None = None
    ) -> None:
        semantic, edges = fetch(options.encoder, workplace), fetch(options.edges, workplace)
        self._options, self._workplace, self.adapters = options, workplace, adapters
        self._device, self._precision = device, choose_precision(options.precision, device)
        self._semantic = (_semantic if adapters else _shared_semantic)(semantic, device, self._precision)
        self._edges, name = _edges(edges, device), f"{options.encoder} {options.edges} {self._precision}"
        self.networks = [self._semantic, self._edges]
        if adapters:
            adapters.to(device).attach(self._semantic)
            self.networks.append(adapters)
            name += digest(adapters.state_dict())
        self._outputs = Outputs(workplace.cache, name)
        config = self._semantic.config
        self._layers = (config.num_hidden_layers * 2 // 3, config.num_hidden_layers)
        self.patch_channels: int = len(self._layers) * config.hidden_size
        self.cell_channels: int = self._edges.feature_info.channels()[0]

    def neutral_adapters(self, seed: int = 0) -> Adapters:
        return Adapters(self._semantic, seed)

    def with_adapters(self, adapters: Adapters, trainable: bool = False) -> "Encoder":
        exact = trainable and self._precision == "int8"  # no gradient passes through integers
        options = msgspec.structs.replace(self._options, precision="float32") if exact else self._options
        return Encoder(options, self._workplace, self._device, adapters)

    def grid(self, view: View) -> Grid:
        def compute() -> Grid:
            tiled = view.patches > LARGEST_TILE_PATCHES
            pixels = as_pixels(self.pixels(view), self._device)
            return (
                (self.encode_in_tiles(pixels, view.rows, view.columns) if tiled else self.encode(pixels)).cpu().numpy()
            )

        return self._outputs.get(view.key, compute)

    def pixels(self, view: View) -> NDArray[np.uint8]:
        """(height, width, 3), at PIXELS_PER_PATCH."""
        return self._outputs.get(f"{view.key}-pixels", lambda: np.asarray(view.render()))

    def tokens(self, image: Image.Image) -> Tensor:
        """(1 + patches, width): the last layer for the whole of `image`, then for each patch. Nothing is cached."""
        with running(self._device, self._precision):
            tokens: Tensor = self._semantic(as_input(as_pixels(image, self._device))).last_hidden_state
        return tokens[0].float().cpu()

    def appearance(self, view: View) -> Floats:
        patches, cells = torch.tensor(self.grid(view)).tensor_split([self.patch_channels], 2)
        cells = cells.unflatten(2, (2, 2, -1)).transpose(1, 2).reshape(2 * view.rows, 2 * view.columns, -1)
        return appearance_of(patches, cells)

    def encode(self, pixels: Tensor) -> Tensor:
        """A grid in float16."""
        return self.features(pixels, training=False).half()

    def features(self, pixels: Tensor, *, training: bool) -> Tensor:
        rows, columns = pixels.shape[0] // PIXELS_PER_PATCH, pixels.shape[1] // PIXELS_PER_PATCH
        side = self._semantic.config.patch_size
        smaller = as_input(resized(pixels, rows * side, columns * side))
        with running(self._device, self._precision), torch.set_grad_enabled(training):
            layers = self._semantic(smaller, output_hidden_states=True).hidden_states
            # The class token, and any registers, come before the patches.
            patches = [self._semantic.layernorm(layers[index][0, -rows * columns :]) for index in self._layers]
            cells = self._edges(as_input(pixels))[0].reshape(-1, rows, 2, columns, 2)
        by_patch = cells.permute(1, 3, 2, 4, 0).reshape(rows * columns, -1)
        return torch.cat([*patches, by_patch], 1).view(rows, columns, -1).float()

    def encode_in_tiles(self, pixels: Tensor, rows: int, columns: int) -> Tensor:
        """Attention costs the square of the patches, so a large view goes in overlapping tiles."""

        def tile(down: tuple[slice, slice], across: tuple[slice, slice]) -> Tensor:
            return self.encode(pixels[down[0], across[0]])[down[1], across[1]]

        return torch.cat([torch.cat([tile(down, across) for across in _spans(columns)], 1) for down in _spans(rows)])


def _spans(patches: int) -> Iterator[tuple[slice, slice]]:
    """Equal parts of a side: each one's pixels with a margin, and which of the patches in those are its own."""
    count = math.ceil(patches / TILE_SIDE)
    for index in range(count):
        start, stop = patches * index // count, patches * (index + 1) // count
        first, last = max(start - TILE_MARGIN, 0), min(stop + TILE_MARGIN, patches)
        yield slice(first * PIXELS_PER_PATCH, last * PIXELS_PER_PATCH), slice(start - first, stop - first)
