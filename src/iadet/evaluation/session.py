"""A scratch project on a run's pool, and the robot's way through it."""

import math
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from iadet import cache
from iadet.evaluation.clocks import Clock, RealClock, VirtualClock
from iadet.evaluation.records import Run, Step
from iadet.evaluation.robot import judge
from iadet.evaluation.stopwatch import Stopwatch
from iadet.learners import NO_LEARNER, make_learner
from iadet.learners.protocol import Learner, Workplace
from iadet.project import Project
from iadet.records import Box
from iadet.store.scratch import set_shuffle, skip_syncing
from iadet.worker.supervisor import supervised

OnProgress = Callable[[str, float], None]
"""Told what a run is doing, and the share of that which is done."""


@dataclass(frozen=True)
class Checkpoint:
    """A model to be scored later. If `weights` does not exist, it is the untrained one."""

    t: float
    labelled: int
    weights: Path


def checkpoint_shares(count: int) -> list[float]:
    """Where checkpoints fall, as shares of a whole. They are closer at the start, where AP moves most."""
    return [(number / count) ** 2 for number in range(1, count + 1)]


class Session:
    """The project starts with the pool's files and the class names. A box enters it only by a save."""

    def __init__(self, run: Run, project: Project, on_progress: OnProgress) -> None:
        self.run, self.project, self.on_progress = run, project, on_progress
        self.steps: list[Step] = []
        self.checkpoints = [self.checkpoint(0.0, 0, "untrained")]
        hidden = run.settings.hide_names
        self._names = {name: f"class{number}" if hidden else name for number, name in enumerate(run.classes)}
        self._truth = {image.path: image.objects for image in run.pool}
        project.add_classes(*self._names.values())
        project.folder.add(self._truth)
        set_shuffle(project.store.db, self._truth)
        project.queue.set_order(run.settings.order)

    def class_ids(self) -> dict[str, int]:
        """The project's id of each class, by the dataset's name for it."""
        ids = self.project.store.classes.ids()
        return {name: ids[alias] for name, alias in self._names.items()}

    def checkpoint(self, t: float, labelled: int, name: str) -> Checkpoint:
        return Checkpoint(t, labelled, self.project.layout.root / f"{name}.safetensors")

    def new_learner(self, weights: Path | None = None) -> Learner:
        self.run.cache.mkdir(parents=True, exist_ok=True)
        workplace = Workplace(self.run.cache, lambda name, share: self.on_progress(f"downloading {name}", share))
        learner = (self.run.factory or make_learner)(self.run.learner, workplace)
        if weights and weights.exists():
            learner.load(weights)
        return learner

    def save_truth(self, paths: Sequence[str]) -> None:
        """Label these images as an annotator with no help would."""
        for path in paths:
            self.project.save(path, self._true_boxes(path))

    def annotate(self) -> dict[str, float]:
        """Let the robot label the pool. Returns the seconds that the learner took of this process."""
        if self.run.settings.clock == "real":
            real = RealClock(self.project, self.run.learner)
            with supervised(self.project.layout, self.run.learner):
                self._label_all(real)
            self._keep_checkpoint(real)  # the worker publishes once more as it ends
            return {}
        started = time.perf_counter()
        watch = None if self.run.learner.name == NO_LEARNER else Stopwatch(self.new_learner())
        loading = time.perf_counter() - started
        learner = cast(Learner | None, watch)
        with closing(VirtualClock(self.project.layout, learner, self.run.settings, self.run.learner)) as virtual:
            self._label_all(virtual)
            self._keep_checkpoint(virtual)
        return {"learner_load_seconds": loading, "learner_seconds": watch.seconds if watch else 0.0}

    def _label_all(self, clock: Clock) -> None:
        settings = self.run.settings
        count = min(settings.stop or len(self._truth), len(self._truth))
        due = {math.ceil(share * count) for share in checkpoint_shares(settings.checkpoints)} - {count}
        asked, taught, trimmer = clock.now(), False, cache.Trimmer(self.run.cache)
        while len(self.steps) < count and (view := self.project.next_image()):
            wait, boxes = clock.now() - asked, self._true_boxes(view.path)
            has_model = bool(view.proposals) or (view.predicted and taught)
            verdict = judge(view.proposals, boxes, settings.iou, has_model=has_model)
            if settings.keep_accepted:
                for index, (proposal, _) in verdict.accepted.items():
                    boxes[index] = Box(proposal.label, proposal.box)
            self.on_progress("annotating", len(self.steps) / count)
            clock.spend(settings.pause(verdict.interactions, first=not self.steps))
            self.steps.append(
                Step(
                    path=view.path,
                    objects=len(boxes),
                    predicted=view.predicted,
                    shown=len(view.proposals),
                    matched=verdict.matched,
                    interactions=verdict.interactions,
                    wait=wait,
                    accepted_ious=[overlap for _, overlap in verdict.accepted.values()],
                    lost=verdict.lost | {"waiting": wait * settings.rate},
                )
            )
            if len(self.steps) in due:
                self._keep_checkpoint(clock)
            trimmer.tick()
            asked, taught = clock.now(), taught or bool(boxes)
            self.project.save(view.id, boxes, revision=view.revision)

    def _keep_checkpoint(self, clock: Clock) -> None:
        if self.run.test:
            t = sum(step.interactions / self.run.settings.rate + step.wait for step in self.steps)
            self.checkpoints.append(self.checkpoint(t, len(self.steps), f"after-{len(self.steps)}"))
            clock.keep_weights(self.checkpoints[-1].weights)

    def _true_boxes(self, path: str) -> list[Box]:
        return [Box(self._names[box.label], box.box) for box in self._truth[path]]


@contextmanager
def open_session(run: Run, on_progress: OnProgress) -> Iterator[Session]:
    """The images stay where they are, so that what a learner cached of them serves every run."""
    with (
        tempfile.TemporaryDirectory(prefix="iadet-simulation-") as scratch,
        Project(run.folder, scratch, seed=run.learner.seed) as project,
    ):
        if run.settings.clock == "virtual":
            skip_syncing(project.store.db)
        yield Session(run, project, on_progress)
