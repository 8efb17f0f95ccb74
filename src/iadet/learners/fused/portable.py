"""The whole way from an image to its boxes as one module, which can be written as ONNX."""

import copy
from dataclasses import fields
from pathlib import Path

import torch
from torch import Tensor, nn

from iadet.learners.fused import fusion
from iadet.learners.fused.coco import CocoDetector
from iadet.learners.fused.encoder import LARGEST_TILE_PATCHES, Encoder
from iadet.learners.fused.proposer import Proposer
from iadet.learners.fused.views import PIXELS_PER_PATCH, View, grid_shape
from iadet.learners.graph import resized, sides
from iadet.learners.protocol import Picture


class Portable(nn.Module):
    def __init__(self, encoder: Encoder, detector: CocoDetector, model: Proposer) -> None:
        """`encoder` and `detector` are those of `model` in float32, on the CPU."""
        super().__init__()
        (policy, self._detecting), habits = model.fitted(), model.common.habits
        self._encoder, self._detector = encoder, detector
        self.frozen = nn.ModuleList([*encoder.networks, detector.network])
        self.head = copy.deepcopy(model.dense.trainee.average).cpu()
        self.refiner = copy.deepcopy(model.common.refiner).cpu()
        self._policy = fusion.Policy(*(getattr(policy, field.name).cpu() for field in fields(policy)))
        self._patches, self._usual = habits.patches, View.of(Picture(Path(), *habits.usual_size), habits.patches)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        height, width = sides(image)
        if self._usual.patches <= LARGEST_TILE_PATCHES:
            rows, columns = grid_shape(height, width, min(self._patches, LARGEST_TILE_PATCHES))
            pixels = resized(image, rows * PIXELS_PER_PATCH, columns * PIXELS_PER_PATCH)
            grid = self._encoder.encode(pixels)
        else:  # a graph holds a fixed number of tiles
            down, across = self._usual.rows, self._usual.columns
            pixels = resized(image, down * PIXELS_PER_PATCH, across * PIXELS_PER_PATCH)
            grid = self._encoder.encode_in_tiles(pixels, down, across)
        detections = self._detector.run(image) if self._detecting else torch.from_numpy(self._detector.nothing())
        cells, planes = fusion.read_cells(self._policy, self.head, grid.float()), self.refiner.planes(pixels, grid)
        boxes, chances, labels = fusion.look(self._policy, cells, self.refiner, planes, detections).best()
        return boxes * torch.stack([width, height] * 2), chances, labels
