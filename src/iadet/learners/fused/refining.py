"""Training the refiner on jittered copies of the user's boxes, and passing boxes through it. Lengths are in patches.

The head sees each object in one or two ways and soon knows them by heart. Jitter gives the refiner endless
new cases, so it learns how this user draws.
"""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.ops import roi_align

from iadet.boxes import Floats, intersection, iou
from iadet.learners.fused.encoder import PIXELS_PER_PATCH, Encoder
from iadet.learners.fused.refiner import COMPONENTS, CONTEXT, CROP_CELLS, CROP_PIXELS, Refiner
from iadet.learners.fused.training import Trainee
from iadet.learners.fused.views import View
from iadet.learners.protocol import Example

NEAR_MISSES, STRAYS = 5, 1
"""Boxes made from each example in a batch."""
JITTER = 0.14
NEIGHBOURHOOD = 6
FEATURE_DROPOUT = 0.3
BASIS_VIEWS = (1, 2, 4, 8, 16)
"""The basis is fitted when this many views with objects have been seen."""
MIRROR = [2, 1, 0, 3], np.array([-1, 1, -1, 1], np.float32)


class Refining:
    def __init__(self, encoder: Encoder, device: torch.device, seed: int) -> None:
        self._encoder, self._chance = encoder, np.random.default_rng([abs(seed), 1])
        self.trainee = Trainee(lambda: Refiner(encoder.patch_channels), 3e-3, device, seed)
        self._samples: list[Tensor] = []
        self.views_seen = 0

    def admit(self, view: View, example: Example) -> None:
        if not len(example.boxes) or self.views_seen >= BASIS_VIEWS[-1]:
            return
        self.views_seen += 1
        around = np.zeros((view.rows, view.columns), bool)
        for x1, y1, x2, y2 in _with_context(view.to_grid(example.boxes)).clip(min=0).astype(int):
            around[y1 : y2 + 2, x1 : x2 + 2] = True
        patches = self._encoder.grid(view)[around][:, : self._encoder.patch_channels]
        self._samples.append(torch.tensor(self._chance.permutation(patches)[:300]).float())
        if self.views_seen in BASIS_VIEWS:
            self._fit_basis(torch.cat(self._samples))

    def train(self, batch: Sequence[tuple[View, Example]], class_ids: frozenset[int]) -> None:
        """One step. Each example must hold a box."""
        cases = [self._cases(view, example, example.covers >= class_ids) for view, example in batch]
        pixels, features, moves, fits, known = (torch.cat(column) for column in zip(*cases, strict=True))
        near = self.trainee.tensor(np.tile(np.arange(NEAR_MISSES + STRAYS) < NEAR_MISSES, len(batch))).bool()
        trust = self.trainee.tensor(self._chance.random((len(pixels), 1, 1, 1)) > FEATURE_DROPOUT)
        moved, logits = self.trainee.network(pixels, features, trust)
        fitting = F.binary_cross_entropy_with_logits(logits, fits, known)
        self.trainee.descend(F.smooth_l1_loss(moved[near], moves[near], beta=0.02) + 0.3 * fitting)

    @torch.no_grad()
    def refine(self, view: View, boxes: Floats, passes: int) -> tuple[Floats, Floats]:
        """From boxes in pixels: (N, passes, 4) after each pass, and (N, passes) how well each pass's input fitted."""
        boxes = boxes * view.scale
        refined, fits = np.repeat(boxes[:, None], passes, 1), np.full((len(boxes), passes), 0.5, np.float32)
        if len(boxes) and self.trainee.steps:
            window = self._window(view, np.array([[0, 0, view.columns, view.rows]], np.float32))
            for turn in range(passes):
                # Every other pass is mirrored, so that their errors differ.
                crops = [crop.flip(3) if turn % 2 else crop for crop in self._crops(window, boxes)]
                moves, logits = self.trainee.average(*crops)
                moves = moves.clamp(-0.4, 0.4).cpu().numpy()
                boxes = boxes + (moves[:, MIRROR[0]] * MIRROR[1] if turn % 2 else moves) * _sides(boxes)
                boxes = boxes.clip(0, np.array([view.columns, view.rows] * 2, np.float32))
                refined[:, turn], fits[:, turn] = boxes, logits.sigmoid().cpu().numpy()
        return refined / view.scale, fits

    def _cases(self, view: View, example: Example, complete: bool) -> tuple[Tensor, ...]:
        chance, truth, count = self._chance, view.to_grid(example.boxes), NEAR_MISSES + STRAYS
        # Objects near one another, so that only a small window is read.
        neighbours = truth[np.abs(truth - chance.choice(truth)).max(1) < NEIGHBOURHOOD]
        wanted = chance.choice(neighbours, count)
        jitter = (chance.normal(size=(count, 4)) * JITTER * chance.uniform(0.5, 1.5, (count, 1))).clip(-0.42, 0.42)
        jitter[NEAR_MISSES:] += np.tile(chance.normal(size=(STRAYS, 2)) * chance.choice([0.5, 1.5]), 2)
        boxes = (wanted + jitter * _sides(wanted)).astype(np.float32)
        crops, moves = self._crops(self._window(view, _with_context(boxes)), boxes), (wanted - boxes) / _sides(boxes)
        for _ in range(2):  # twice over gives all eight symmetries of a square
            if chance.random() < 0.5:
                crops, moves = [crop.flip(3) for crop in crops], moves[:, MIRROR[0]] * MIRROR[1]
            if chance.random() < 0.5:
                crops, moves = [crop.transpose(2, 3) for crop in crops], moves[:, [1, 0, 3, 2]]
        clear = complete & ~intersection(boxes, view.to_grid(example.ignored)).any(1)
        known = clear | (np.arange(count) < NEAR_MISSES)
        return *crops, *map(self.trainee.tensor, (moves, iou(boxes, truth).max(1), known))

    def _window(self, view: View, boxes: Floats) -> tuple[Tensor, Tensor, Floats]:
        """The pixels and reduced features of the part of `view` that holds `boxes`, and its corner."""
        last = np.array([view.columns, view.rows])
        left, top = corner = np.floor(boxes[:, :2].min(0)).astype(int).clip(0, last - 1)
        right, bottom = np.ceil(boxes[:, 2:].max(0)).astype(int).clip(corner + 1, last)
        rows, columns = slice(top, bottom), slice(left, right)
        pixels = self._encoder.pixels(view)[rows, :, columns].reshape((bottom - top) * PIXELS_PER_PATCH, -1, 3)
        patches = self.trainee.tensor(self._encoder.grid(view)[rows, columns, : self._encoder.patch_channels])
        reduced = patches.sub_(self.trainee.network.centre) @ self.trainee.network.basis
        planes = self.trainee.tensor(pixels.transpose(2, 0, 1))
        return planes[None], reduced.permute(2, 0, 1)[None], np.tile(corner, 2).astype(np.float32)

    def _crops(self, window: tuple[Tensor, Tensor, Floats], boxes: Floats) -> list[Tensor]:
        pixels, features, corner = window
        areas = [self.trainee.tensor(_with_context(boxes) - corner)]
        return [
            roi_align(pixels, areas, CROP_PIXELS, PIXELS_PER_PATCH, sampling_ratio=2, aligned=True),
            roi_align(features, areas, CROP_CELLS, sampling_ratio=1, aligned=True),
        ]

    def _fit_basis(self, samples: Tensor) -> None:
        centre = samples.mean(0)
        variances, directions = torch.linalg.eigh((samples - centre).T @ (samples - centre) / len(samples))
        basis = directions[:, -COMPONENTS:] / (variances[-COMPONENTS:] + 0.1) ** 0.25
        # Turned to lie as near the last basis as it can, so that what was learned still applies.
        left, _, right = torch.linalg.svd(basis.T @ self.trainee.network.basis.cpu())
        for network in self.trainee.both:
            network.centre.copy_(centre)
            network.basis.copy_(basis @ left @ right)


def _sides(boxes: Floats) -> Floats:
    return np.tile(boxes[:, 2:] - boxes[:, :2], 2)


def _with_context(boxes: Floats) -> Floats:
    return boxes + _sides(boxes) * np.array([-1, -1, 1, 1], np.float32) * np.float32((CONTEXT - 1) / 2)
