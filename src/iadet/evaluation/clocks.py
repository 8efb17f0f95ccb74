"""The two ways in which the worker gets time while the robot is busy with an image."""

import time
from pathlib import Path
from typing import Protocol

from iadet.errors import ModelError
from iadet.evaluation.settings import Settings
from iadet.layout import Layout
from iadet.learners.protocol import Learner, LearnerSettings
from iadet.project import Project
from iadet.worker.chores import Work
from iadet.worker.loop import Worker
from iadet.worker.mailbox import Mailbox

FAILURE_POLL_SECONDS = 1.0
SHARES_OF_A_LOOK = {"glance": 0.55, "second look": 0.45, "sketch": 0.05}


class Clock(Protocol):
    def now(self) -> float:
        """Seconds from any fixed moment."""

    def spend(self, seconds: float) -> None:
        """Return when the worker has had this long."""

    def keep_weights(self, target: Path) -> None:
        """Copy the model as it stands, without changing the run. Writes nothing if there is none yet."""


def virtual_seconds(work: Work, settings: Settings) -> float:
    per_image = {"look": settings.look_seconds, "refresh": settings.refresh_seconds, "learn": 1 / settings.speed}
    per_image |= {kind: share * settings.look_seconds for kind, share in SHARES_OF_A_LOOK.items()}
    return work.images * per_image[work.kind]


class _HeldMailbox(Mailbox):
    """Delivers what it is told only on `release`."""

    def __init__(self, cache: Path) -> None:
        super().__init__(cache)
        self._held: dict[str, object] = {}

    def _write(self, name: str, value: object) -> None:
        self._held[name] = value

    def release(self) -> None:
        for name, value in self._held.items():
            super()._write(name, value)
        self._held.clear()


class VirtualClock:
    """Runs the worker's steps in turn with the robot. A step sees the labels of its start, and shows at its end."""

    def __init__(
        self, layout: Layout, learner: Learner | None, settings: Settings, named: LearnerSettings | None = None
    ) -> None:
        self._outbox = _HeldMailbox(layout.cache)
        self._worker = Worker(layout, learner, self._outbox, named) if learner else None
        self._settings = settings
        self._now = self._step_ends = 0.0

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def now(self) -> float:
        return self._now

    def spend(self, seconds: float) -> None:
        self._now += seconds
        while self._worker and self._step_ends <= self._now:
            self._outbox.release()
            if self._step_ends == self._now:
                return
            work = self._worker.step()
            self._step_ends = self._step_ends + virtual_seconds(work, self._settings) if work else self._now

    def keep_weights(self, target: Path) -> None:
        if self._worker:
            self._worker.learner.save(target)


class RealClock:
    """Sleeps while the worker's own process runs, as it does for the editor."""

    def __init__(self, project: Project, learner: LearnerSettings) -> None:
        self._project, self._learner = project, learner

    def now(self) -> float:
        return time.perf_counter()

    def spend(self, seconds: float) -> None:
        until = self.now() + seconds
        while (left := until - self.now()) > 0:
            time.sleep(min(left, FAILURE_POLL_SECONDS))
            # The editor goes on without a model; a measurement of that would be mistaken for the learner's.
            if (status := self._project.model_status()).phase == "failed":
                raise ModelError(status.message)

    def keep_weights(self, target: Path) -> None:
        published = self._project.layout.weights(self._learner.name)
        if published.exists():
            target.hardlink_to(published)  # the worker replaces the file whole, so a link keeps this version
