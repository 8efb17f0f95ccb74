"""The paper's loop: reload the annotations, train one epoch, publish the weights."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from random import Random

import msgspec
import torch
from torch import Tensor

from iadet.errors import InputError, ModelError, UnreadableImageError
from iadet.learners.device import choose_device
from iadet.learners.finetune.detector import Detector
from iadet.learners.finetune.epochs import Epochs, Progress
from iadet.learners.finetune.options import Options, checked_options
from iadet.learners.finetune.prediction import THRESHOLD, export, predict
from iadet.learners.finetune.samples import Target, sample_of
from iadet.learners.protocol import Example, Exported, LearnerSettings, Picture, Prediction, Workplace
from iadet.learners.weights import reading_weights, write_weights

KIND = "finetune"
WARM_UP_STEPS = 10
MAX_FAILED_STEPS = 10


class Note(msgspec.Struct):
    """What is saved beside the weights."""

    start: str
    classes: list[tuple[int, str]]
    known: list[int]
    progress: Progress
    version: int
    size: int | None = None


class FineTuner:
    """Trains one copy of a detector, and predicts with another that changes only at an epoch's end."""

    threshold = THRESHOLD

    def __init__(
        self, build: Callable[[Options, Workplace], Detector], settings: LearnerSettings, workplace: Workplace
    ) -> None:
        self._options, self._seed = checked_options(settings), settings.seed
        if settings.batch_size is not None and settings.batch_size < 1:
            raise InputError(f"the batch size must be at least 1, not {settings.batch_size}")
        self._device = choose_device(settings)
        self.device, self.version = str(self._device), 0
        self._build, self._workplace = build, workplace
        self._start()
        self._batch_size = settings.batch_size or self._training.batch_size

    def _start(self) -> None:
        with self._seeded("start"):
            self._training = self._build(self._options, self._workplace).to(self._device)
        self._published = copy.deepcopy(self._training).eval()
        self._training.start_training()
        self._epochs = Epochs(self._options, self._seed)
        self._classes: dict[int, str] = {}
        self._known: set[int] = set()
        """Classes that the published weights have an idea of. Only they are predicted."""
        self._seen: set[int] = set()
        """Classes with a box in this epoch's batches."""
        self._optimiser: torch.optim.Optimizer | None = None
        self._steps = self._batches = self._failures = 0

    def set_classes(self, classes: Mapping[int, str]) -> None:
        classes, added = dict(sorted(classes.items())), classes.keys() - self._classes.keys()
        if classes.keys() != self._classes.keys():
            self._training.set_classes(classes)
            known = self._known & classes.keys() | self._published.set_classes(classes) & added
            self.version += known != self._known
            self._known, self._optimiser = known, None
            self._seen &= classes.keys()
        self._classes = classes

    def teach(self, image_id: int, example: Example | None) -> None:
        self._epochs.set(image_id, example)

    def learn(self) -> int:
        images = 0
        while not images and self._classes and (self._batches or self._epochs.start()):
            with self._seeded(f"{self._epochs.progress.epochs} {self._batches}") as random:
                if batch := self._next_batch(random):
                    self._step([pixels for pixels, _ in batch], [target for _, target in batch])
                    images, self._batches = len(batch), self._batches + 1
            if self._batches and not self._epochs.running():
                self._publish()
        return images

    def predict(self, picture: Picture) -> Prediction:
        return predict(self._published, picture, self._known_columns()) if self._known else Prediction()

    def export_onnx(self, path: Path) -> Exported:
        if not self._known:
            raise ModelError("the model has not finished an epoch, so it finds nothing yet; run `iadet train` first")
        return export(self._published, self._known_columns(), list(self._classes), path)

    def save(self, path: Path) -> None:
        classes, known = list(self._classes.items()), sorted(self._known)
        note = Note(self._options.start, classes, known, self._epochs.progress, self.version, self._options.size)
        write_weights(path, KIND, self._published.state_dict(), msgspec.to_builtins(note))

    def load(self, path: Path) -> None:
        classes = self._classes
        with reading_weights(path, KIND) as (tensors, saved):
            note = msgspec.convert(saved, Note)
            if Path(note.start).name != Path(self._options.start).name:  # a start's file may have moved
                raise ModelError(f"{path}: was trained with start={note.start}, not start={self._options.start}")
            if note.size and not self._options.size:
                self._options = msgspec.structs.replace(self._options, size=note.size)
                self._start()
            self.set_classes(dict(note.classes))
            self._training.load_state_dict(tensors)
            self._published.load_state_dict(tensors)
        self._known, self._epochs.progress, self.version = set(note.known), note.progress, note.version
        if classes:
            self.set_classes(classes)

    def _columns(self) -> dict[int, int]:
        return {class_id: column for column, class_id in enumerate(self._classes, 1)}

    def _known_columns(self) -> dict[int, int]:
        return {class_id: column for class_id, column in self._columns().items() if class_id in self._known}

    def _next_batch(self, random: Random) -> list[tuple[Tensor, Target]]:
        batch: list[tuple[Tensor, Target]] = []
        columns, augment = self._columns(), random if self._options.repeats > 1 else None
        while len(batch) < self._batch_size and self._epochs.running():
            image_id, example = self._epochs.take()
            try:
                batch.append(sample_of(example, columns, self._training.size, self._device, augment))
            except UnreadableImageError:
                self._epochs.drop(image_id)
        return batch

    def _step(self, pixels: list[Tensor], targets: list[Target]) -> None:
        """One update, or none at all if the loss or its gradient is not finite."""
        detector, optimiser = self._training, self._warmed_optimiser()
        statistics = [buffer.clone() for buffer in detector.buffers()]
        loss = detector.loss(detector.normalise(pixels), targets)
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(detector.parameters(), detector.max_gradient_norm)
        if (loss + norm).isfinite():
            optimiser.step()
            class_ids = list(self._classes)
            self._seen.update(class_ids[column - 1] for target in targets for column in target.columns.tolist())
            self._failures = 0
        else:
            for buffer, before in zip(detector.buffers(), statistics, strict=True):
                buffer.copy_(before)
            self._failures += 1
        optimiser.zero_grad()
        if self._failures >= MAX_FAILED_STEPS:
            raise ModelError(f"the loss was not finite {self._failures} times in a row; try a smaller lr_scale")

    def _warmed_optimiser(self) -> torch.optim.Optimizer:
        """The optimiser, with its rates set for the coming step."""
        if self._optimiser is None:
            self._optimiser, self._steps = self._training.optimiser(), 0
        self._steps += 1
        scale = self._options.lr_scale * min(self._steps / WARM_UP_STEPS, 1)
        for group in self._optimiser.param_groups:
            group["lr"] = group.setdefault("full_lr", group["lr"]) * scale
        return self._optimiser

    def _publish(self) -> None:
        self._published.load_state_dict(self._training.state_dict())
        self._epochs.finish()
        self._known |= self._seen
        self._seen, self._batches = set(), 0
        self.version += 1

    @contextmanager
    def _seeded(self, moment: str) -> Iterator[Random]:
        """Dropout and torchvision's samplers draw from torch's global state, so it is set here and put back after."""
        random, on_cpu = Random(f"{self._seed} {moment}"), self._device.type == "cpu"
        with torch.random.fork_rng([] if on_cpu else [self._device], device_type=self._device.type):
            torch.manual_seed(random.getrandbits(63))
            yield random
