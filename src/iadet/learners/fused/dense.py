"""Training the head on windows of cached grids. Examples are in patches."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from iadet.boxes import area
from iadet.learners.fused.encoder import Encoder, Grid
from iadet.learners.fused.head import Head, cell_centres
from iadet.learners.fused.targets import Targets
from iadet.learners.fused.training import Trainee
from iadet.learners.fused.views import View
from iadet.learners.protocol import Example

RATE = 2e-3
WINDOW = 20
"""Side of a training window, in patches."""
AROUND_AN_OBJECT = 0.7
DROPOUT = 0.1
SETTLING_VIEWS = 20


class DenseLearner:
    """Class `id` has output `id - 1`."""

    def __init__(self, encoder: Encoder, device: torch.device, seed: int) -> None:
        self.encoder, self._chance = encoder, np.random.default_rng([abs(seed), 0])
        self.trainee = Trainee(lambda: Head(encoder.patch_channels, encoder.cell_channels), RATE, device, seed)
        self.views_seen = 0

    def grow(self, highest_class_id: int) -> None:
        if highest_class_id > len(self.trainee.network.class_bias):
            for head in self.trainee.both:
                head.grow(highest_class_id)
            self.trainee.restart_optimizer()

    def restore(self, state: Mapping[str, Tensor], views_seen: int) -> None:
        self.grow(len(state["class_bias"]))
        self.trainee.restore(state)
        self.views_seen = views_seen

    def admit(self, view: View, example: Example) -> None:
        """The first few views set the scale of each feature, and the size that boxes start from."""
        grid = self.encoder.grid(view)
        if not self.trainee.steps and len(example.boxes):
            half_side = np.sqrt(np.median(area(example.boxes))) / 2
            nn.init.constant_(self.trainee.network.reach.bias, float(np.log(half_side).clip(-2, 4)))
        if self.views_seen < SETTLING_VIEWS:
            self.views_seen += 1
            features = self.trainee.tensor(grid.reshape(view.patches, -1)[:: 1 + view.patches // 1000])
            spread = (features - features.mean(0)).square().mean(0).sqrt()
            spread += 0.1 * spread.mean() + 0.02
            for head in self.trainee.both:
                head.mean.lerp_(features.mean(0), 1 / self.views_seen)
                head.gain.reciprocal_().lerp_(spread, 1 / self.views_seen).reciprocal_()

    def train(self, batch: Sequence[tuple[View, Example]]) -> None:
        """One step, on a window of each view."""
        rows, columns = min(WINDOW, *(v.rows for v, _ in batch)), min(WINDOW, *(v.columns for v, _ in batch))
        windows, targets = zip(*(self._window(*pair, rows, columns) for pair in batch), strict=True)
        grids = self.trainee.tensor(np.stack(windows))
        self.trainee.descend(self.loss(self.trainee.network, grids, Targets.joined(list(targets))))

    def loss(self, head: Head, grids: Tensor, targets: Targets) -> Tensor:
        kept = self.trainee.tensor(self._chance.random((len(grids), 1, 1, grids.shape[3])) > DROPOUT) / (1 - DROPOUT)
        return targets.loss(*head(grids, kept))

    def targets(self, example: Example, rows: int, columns: int, left: int = 0, top: int = 0) -> Targets:
        centres, corner = (
            cell_centres(rows, columns, torch.device("cpu")).numpy(),
            np.array([left, top] * 2, np.float32),
        )
        covered = np.array([index + 1 in example.covers for index in range(len(self.trainee.network.class_bias))])
        return Targets.of(centres, example.boxes - corner, example.class_ids - 1, example.ignored - corner, covered)

    def _window(self, view: View, example: Example, rows: int, columns: int) -> tuple[Grid, Targets]:
        boxes, chance = example.boxes, self._chance
        if len(boxes) and (chance.random() < AROUND_AN_OBJECT or not example.covers):
            x1, y1, x2, y2 = chance.choice(boxes).tolist()
            x, y = (x1 + x2) / 2 + chance.uniform(-0.4, 0.4) * columns, (y1 + y2) / 2 + chance.uniform(-0.4, 0.4) * rows
        else:
            x, y = chance.uniform(0, view.columns), chance.uniform(0, view.rows)
        left = min(max(round(x - columns / 2), 0), view.columns - columns)
        top = min(max(round(y - rows / 2), 0), view.rows - rows)
        window = self.encoder.grid(view)[top : top + rows, left : left + columns]
        return window, self.targets(example, rows, columns, left, top)
