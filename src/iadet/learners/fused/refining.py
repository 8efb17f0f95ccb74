"""Training the refiner on jittered copies of the user's boxes. Lengths are in patches.

The head sees each object in one or two ways and soon knows them by heart. Jitter gives the refiner endless
new cases, so it learns how this user draws.
"""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from iadet.boxes import intersection, iou
from iadet.learners.fused.encoder import Encoder
from iadet.learners.fused.refiner import COMPONENTS, Refiner, crops, mirrored, sides, with_context
from iadet.learners.fused.training import Trainee
from iadet.learners.fused.views import PIXELS_PER_PATCH, View
from iadet.learners.protocol import Example

NEAR_MISSES, STRAYS = 5, 1
"""Boxes made from each example in a batch."""
RATE = 3e-3
JITTER = 0.14
NEIGHBOURHOOD = 6
FEATURE_DROPOUT = 0.3
BASIS_VIEWS = (1, 2, 4, 8, 16)
"""The basis is fitted when this many views with objects have been seen."""


class Refining:
    def __init__(self, encoder: Encoder, device: torch.device, seed: int) -> None:
        self.encoder, self._chance = encoder, np.random.default_rng([abs(seed), 1])
        self.trainee = Trainee(lambda: Refiner(encoder.patch_channels), RATE, device, seed)
        self._samples: list[Tensor] = []
        self.views_seen = 0

    def admit(self, view: View, example: Example) -> None:
        if not len(example.boxes) or self.views_seen >= BASIS_VIEWS[-1]:
            return
        self.views_seen += 1
        around = np.zeros((view.rows, view.columns), bool)
        for x1, y1, x2, y2 in with_context(torch.tensor(example.boxes)).numpy().clip(min=0).astype(int):
            around[y1 : y2 + 2, x1 : x2 + 2] = True
        patches = self.encoder.grid(view)[around][:, : self.encoder.patch_channels]
        self._samples.append(torch.tensor(self._chance.permutation(patches)[:300]).float())
        if self.views_seen in BASIS_VIEWS:
            self._fit_basis(torch.cat(self._samples))

    def train(self, batch: Sequence[tuple[View, Example]], class_ids: frozenset[int]) -> None:
        """One step. Each example must hold a box."""
        cases = [self._cases(view, example, example.covers >= class_ids) for view, example in batch]
        pixels, features, moves, fits, known = (torch.cat(column) for column in zip(*cases, strict=True))
        # With each case's own mirroring, these give all eight symmetries of a square.
        for mirror in (False, True, False):
            if self._chance.random() < 0.5:
                pixels, features = (part.flip(3) if mirror else part.transpose(2, 3) for part in (pixels, features))
                moves = mirrored(moves) if mirror else moves[:, [1, 0, 3, 2]]
        near = self.trainee.tensor(np.tile(np.arange(NEAR_MISSES + STRAYS) < NEAR_MISSES, len(batch))).bool()
        trust = self.trainee.tensor(self._chance.random((len(pixels), 1, 1, 1)) > FEATURE_DROPOUT)
        moved, logits = self.trainee.network(pixels, features, trust)
        fitting = F.binary_cross_entropy_with_logits(logits, fits, known)
        self.trainee.descend(F.smooth_l1_loss(moved[near], moves[near], beta=0.02) + 0.3 * fitting)

    def _cases(self, view: View, example: Example, complete: bool) -> tuple[Tensor, ...]:
        chance, truth, count = self._chance, example.boxes, NEAR_MISSES + STRAYS
        # Objects near one another, so that only a small window is read.
        neighbours = truth[np.abs(truth - chance.choice(truth)).max(1) < NEIGHBOURHOOD]
        wanted = chance.choice(neighbours, count)
        jitter = (chance.normal(size=(count, 4)) * JITTER * chance.uniform(0.5, 1.5, (count, 1))).clip(-0.42, 0.42)
        jitter[NEAR_MISSES:] += np.tile(chance.normal(size=(STRAYS, 2)) * chance.choice([0.5, 1.5]), 2)
        boxes = (wanted + jitter * np.tile(wanted[:, 2:] - wanted[:, :2], 2)).astype(np.float32)
        clear = complete & ~intersection(boxes, example.ignored).any(1)
        known = clear | (np.arange(count) < NEAR_MISSES)
        given, fits, known_fits = map(self.trainee.tensor, (boxes, iou(boxes, truth).max(1), known))
        seen, moves = self._crops(view, given), (self.trainee.tensor(wanted) - given) / sides(given)
        if chance.random() < 0.5:
            seen, moves = [crop.flip(3) for crop in seen], mirrored(moves)
        return *seen, moves, fits, known_fits

    def _crops(self, view: View, boxes: Tensor) -> list[Tensor]:
        """Only the part of `view` that holds the boxes is read."""
        reach, last = with_context(boxes).cpu().numpy(), np.array([view.columns, view.rows])
        left, top = corner = np.floor(reach[:, :2].min(0)).astype(int).clip(0, last - 1)
        right, bottom = np.ceil(reach[:, 2:].max(0)).astype(int).clip(corner + 1, last)
        x1, y1, x2, y2 = (side * PIXELS_PER_PATCH for side in (left, top, right, bottom))
        pixels = self.encoder.pixels(view)[y1:y2, x1:x2]
        grid = self.encoder.grid(view)[top:bottom, left:right, : self.encoder.patch_channels]
        planes = self.trainee.network.planes(*(torch.tensor(part, device=boxes.device) for part in (pixels, grid)))
        return crops(planes, boxes - self.trainee.tensor(np.tile(corner, 2)))

    def _fit_basis(self, samples: Tensor) -> None:
        centre = samples.mean(0)
        variances, directions = torch.linalg.eigh((samples - centre).T @ (samples - centre) / len(samples))
        basis = directions[:, -COMPONENTS:] / (variances[-COMPONENTS:] + 0.1) ** 0.25
        # Turned to lie as near the last basis as it can, so that what was learned still applies.
        left, _, right = torch.linalg.svd(basis.T @ self.trainee.network.basis.cpu())
        for network in self.trainee.both:
            network.centre.copy_(centre)
            network.basis.copy_(basis @ left @ right)
