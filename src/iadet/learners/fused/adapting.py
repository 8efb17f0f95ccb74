"""Training the encoder's adapters together with a copy of the head. Nothing here is cached, so a step is dear."""

import copy
from collections.abc import Sequence

import torch
from torch import nn

from iadet.learners.fused.adapters import Adapters
from iadet.learners.fused.dense import DenseLearner
from iadet.learners.fused.frozen import as_pixels
from iadet.learners.fused.head import Head
from iadet.learners.fused.syllabus import Lesson
from iadet.learners.fused.training import Trainee

RATE = 1e-3


class _Trained(nn.Module):
    def __init__(self, head: Head, adapters: Adapters) -> None:
        super().__init__()
        self.head, self.adapters = copy.deepcopy(head), copy.deepcopy(adapters)


class Adapting:
    def __init__(self, start: DenseLearner, device: torch.device, seed: int) -> None:
        self._start, self._device, self._seed = start, device, seed
        adapters = start.encoder.adapters or start.encoder.neutral_adapters(seed)
        self.trainee = Trainee(lambda: _Trained(start.trainee.average, adapters), RATE, device, seed)
        self._encoder = start.encoder.with_adapters(self.trainee.network.adapters, trainable=True)

    def train(self, batch: Sequence[Lesson]) -> None:
        """One step."""
        losses = []
        for view, example in batch:
            grid = self._encoder.features(as_pixels(view.render(), self._device), training=True)
            targets = self._start.targets(example, view.rows, view.columns)
            losses.append(self._start.loss(self.trainee.network.head, grid[None], targets))
        self.trainee.descend(torch.stack(losses).mean())

    def result(self) -> DenseLearner:
        trained = self.trainee.average
        dense = DenseLearner(self._start.encoder.with_adapters(trained.adapters), self._device, self._seed)
        dense.restore(self._start.trainee.state() | trained.head.state_dict(), self._start.views_seen)
        return dense
