"""A network with its optimiser and the moving average of its weights, which is what predicts."""

import copy
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

Network = TypeVar("Network", bound=nn.Module)


class Trainee(Generic[Network]):
    def __init__(self, build: Callable[[], Network], rate: float, device: torch.device, seed: int) -> None:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            self.network = build().to(device)
        self.average = copy.deepcopy(self.network).eval()
        self.steps, self._rate, self._device = 0, rate, device
        self.restart_optimizer()

    @property
    def both(self) -> tuple[Network, Network]:
        return self.network, self.average

    def restart_optimizer(self) -> None:
        self._optimizer = torch.optim.AdamW(self.network.parameters(), self._rate, weight_decay=0.05, fused=True)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array).to(self._device).float()

    def descend(self, loss: Tensor) -> None:
        """One step, unless the gradient is not finite."""
        self._optimizer.zero_grad()
        loss.backward()
        if not nn.utils.clip_grad_norm_(self.network.parameters(), 2, foreach=True).isfinite():
            return
        self._optimizer.step()
        self.steps += 1
        for mean, now in zip(self.average.state_dict().values(), self.network.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(now, max(0.02, 5 / (self.steps + 5)))

    def state(self) -> dict[str, Tensor]:
        return self.average.state_dict() | {"steps": torch.tensor(self.steps)}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        weights = dict(state)
        self.steps = int(weights.pop("steps"))
        for network in self.both:
            network.load_state_dict(weights)


class SideBySide:
    """Runs two jobs at once, on half the threads each: networks this small gain little from more threads."""

    def __init__(self) -> None:
        threads = torch.get_num_threads()
        self._pool = ThreadPoolExecutor(min(threads, 2), initializer=_take_threads, initargs=(max(threads // 2, 1),))

    def run(self, *jobs: Iterator[None]) -> None:
        """Each job is worked off by going through it."""
        started = [self._pool.submit(list, job) for job in jobs]
        wait(started)
        for job in started:
            job.result()


def _take_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call sets its count, and would undo ours
    torch.set_num_threads(count)
