"""The parts put together as a `Learner`."""

import functools
import math
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor

from iadet.boxes import Floats
from iadet.errors import ModelError, UnreadableImageError
from iadet.learners.device import choose_device
from iadet.learners.fused import fusion, stacker
from iadet.learners.fused.candidates import Cells
from iadet.learners.fused.coco import INPUT_PIXELS, CocoDetector
from iadet.learners.fused.dense import DenseLearner
from iadet.learners.fused.encoder import Encoder
from iadet.learners.fused.habits import Habits
from iadet.learners.fused.options import Options
from iadet.learners.fused.outlines import of_detector, of_head
from iadet.learners.fused.portable import Portable
from iadet.learners.fused.refining import Refining
from iadet.learners.fused.syllabus import Syllabus
from iadet.learners.fused.training import SideBySide
from iadet.learners.fused.trials import Trial, first_trials, pack_trials, unpack_trials
from iadet.learners.fused.views import PIXELS_PER_PATCH, View
from iadet.learners.graph import write_graph
from iadet.learners.options import parse_options
from iadet.learners.protocol import Aids, Example, Exported, LearnerSettings, Picture, Prediction, Workplace
from iadet.learners.weights import reading_weights, under_prefix, with_prefix, write_weights

BATCH_SIZE, OBJECT_BATCH_SIZE, STEPS_PER_TURN = 2, 6, 10
MOST_TRIALS = 200
PATCHES_PER_TRAINING_IMAGE = 30
"""Encoding this many patches takes about as long as training on one image."""


class FusedLearner:
    def __init__(self, settings: LearnerSettings, workplace: Workplace) -> None:
        self._device, self._options = choose_device(settings), parse_options(settings, Options)
        self.device, self.version, self._workplace = str(self._device), 0, workplace
        self._batch_size = settings.batch_size or BATCH_SIZE
        self._encoder = Encoder(self._options, workplace, self._device)
        self._detector = CocoDetector(self._options, workplace, self._device)
        self._dense = DenseLearner(self._encoder, self._device, settings.seed)
        self._refining = Refining(self._encoder, self._device, settings.seed)
        self._syllabus, self._habits, self._side_by_side = Syllabus(settings.seed), Habits(), SideBySide()
        self._namesakes: dict[int, int | None] = {}
        self._trials: dict[int, Trial] = {}
        self._fit: tuple[fusion.Policy, bool] | None = None
        self._just_took_up = self._withdrawn = False

    def set_classes(self, classes: Mapping[int, str]) -> None:
        self._namesakes = {class_id: self._detector.index_of(name) for class_id, name in classes.items()}
        self._dense.grow(max(classes, default=1))
        self._fit = None
        self.version += 1

    def teach(self, image_id: int, example: Example | None) -> None:
        if example is None and image_id in self._syllabus.learned:
            self._trials.pop(image_id, None)
            self._fit, self._withdrawn = None, True
        self._syllabus.teach(image_id, example)

    def learn(self) -> int:
        try:
            return self._learn()
        except UnreadableImageError as error:
            for image_id in [i for i, e in self._syllabus.examples.items() if e.picture.path == error.path]:
                self.teach(image_id, None)
            return 1

    def backlog(self) -> int:
        return self._syllabus.backlog

    def rehearse(self) -> None:
        self._syllabus.rehearse()

    def leave_project(self) -> None:
        self._syllabus.forget_images()
        self._habits.inherited = dict(self._habits.usual_sides)
        self._trials = {
            -place: trial for place, trial in enumerate(self._trials.values(), 1)
        }  # no image has such an id

    def predict(self, picture: Picture) -> Prediction:
        if not self._namesakes:
            return Prediction()
        view = View.of(picture, self._habits.patches)
        found, cells, detections = self._look(view)
        outlines = of_head(cells) if self._dense.trainee.steps else of_detector(torch.from_numpy(detections), view)
        appearance = functools.partial(self._encoder.appearance, view)
        return self._prediction(picture, found, Aids(outlines.view(2 * view.rows, -1, 5).cpu().numpy(), appearance))

    @torch.no_grad()
    def glance(self, picture: Picture) -> Prediction | None:
        if not self._namesakes or self._fitted()[0].habits[:, 2].max() < 0.5:
            return None
        size = torch.tensor([picture.width, picture.height], device=self._device).float()
        return self._prediction(
            picture, fusion.glance(self._fitted()[0], self._tensor(self._detector.rows(picture)), size)
        )

    def save(self, path: Path) -> None:
        note = {
            "networks": self._networks(),
            "views_seen": [self._dense.views_seen, self._refining.views_seen],
            "syllabus": self._syllabus.state(),
        }
        tensors = with_prefix("head", self._dense.trainee.state()) | with_prefix(
            "refiner", self._refining.trainee.state()
        )
        write_weights(path, "default", tensors | {"judged": pack_trials(self._trials)}, note | self._habits.state())

    def load(self, path: Path) -> None:
        with reading_weights(path, "default") as (tensors, note):
            if note["networks"] != self._networks():
                raise ValueError(f"trained on the features of {note['networks']}")
            self._dense.grow(len(tensors["head.class_bias"]))
            self._dense.trainee.restore(under_prefix("head", tensors))
            self._refining.trainee.restore(under_prefix("refiner", tensors))
            self._dense.views_seen, self._refining.views_seen = note["views_seen"]
            self._syllabus.restore(note["syllabus"])
            self._habits.restore(note)
            self._trials = unpack_trials(tensors["judged"]) if "judged" in tensors else first_trials(tensors["trials"])
            self._fit = None

    def export_onnx(self, path: Path) -> Exported:
        if not self._namesakes:
            raise ModelError("the project has no class yet, so there is no model to export")
        exact = msgspec.structs.replace(self._options, precision="float32"), self._workplace, torch.device("cpu")
        (policy, detecting), patches = self._fitted(), self._habits.patches
        trained = self._dense.trainee.average, self._refining.trainee.average
        write_graph(
            Portable(
                Encoder(*exact), CocoDetector(*exact), detecting, *trained, policy, patches, self._habits.usual_size
            ),
            path,
        )
        side = math.sqrt(max(patches * PIXELS_PER_PATCH**2, INPUT_PIXELS))
        return Exported(list(self._namesakes), round(2 * side), fusion.PROPOSE_ABOVE)

    def _networks(self) -> list[str]:
        """By their last names, so that a model copied to a folder of the same name still fits."""
        return [Path(name).name for name in (self._options.encoder, self._options.edges, self._options.detector)]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return self._dense.trainee.tensor(array)

    def _fitted(self) -> tuple[fusion.Policy, bool]:
        """The policy, and whether any class has a use for the detector."""
        if self._fit is None:
            verdicts = [trial.verdicts for trial in self._trials.values()]
            stackers = stacker.fit(verdicts, self._namesakes, self._detector.class_count, self._habits.enough)
            self._fit = (
                stacker.policy(stackers, self._habits, self._device),
                any(s.needs_detector for s in stackers.values()),
            )
        return self._fit

    @torch.no_grad()
    def _look(self, view: View) -> tuple[fusion.Candidates, Cells, Floats]:
        (policy, detecting), refiner = self._fitted(), self._refining.trainee.average
        detections = self._detector.rows(view.picture) if detecting else self._detector.nothing()
        grid = self._tensor(self._encoder.grid(view))
        cells = fusion.read_cells(policy, self._dense.trainee.average, grid)
        planes = refiner.planes(self._tensor(self._encoder.pixels(view)), grid)
        return fusion.look(policy, cells, refiner, planes, self._tensor(detections)), cells, detections

    def _prediction(self, picture: Picture, found: fusion.Candidates, aids: Aids | None = None) -> Prediction:
        shares, chances, labels = (values.cpu().numpy() for values in found.best())
        boxes = shares * np.array([picture.width, picture.height] * 2, np.float32)
        return Prediction(boxes, np.array(list(self._namesakes))[labels], chances, chances > fusion.PROPOSE_ABOVE, aids)

    def _learn(self) -> int:
        for image_id in self._syllabus.learned.keys() - self._syllabus.examples.keys():  # as after a restore
            self.teach(image_id, None)
        if self._withdrawn:
            self._measure_habits()
            self.version += 1
        changed = self._syllabus.newest_change()
        # A backlog of changes, as after an import, takes turns with training.
        self._just_took_up = changed is not None and not self._just_took_up
        if changed is not None and self._just_took_up:
            images = self._take_up(changed)
        elif self._syllabus.steps_owed and (waiting := self._syllabus.waiting(self._habits.patches)) is not None:
            return self._admit(waiting)
        else:
            images = self._train() or int(changed is not None)
        self.version += images > 0
        return images

    def _take_up(self, image_id: int) -> int:
        """Judge what the model would have proposed for a changed example, and only then train on it."""
        example = self._syllabus.examples[image_id]
        if image_id not in self._syllabus.learned and self._namesakes:
            found, _, detections = self._look(View.of(example.picture, self._habits.patches))
            self._trials[image_id] = Trial.of(found, np.array(list(self._namesakes)), detections)
        if trial := self._trials.get(image_id):
            trial.judge(example)
        if len(self._trials) > MOST_TRIALS:
            del self._trials[next(iter(self._trials))]
        self._measure_habits()
        self._admit(image_id)
        return max(self._train(), 1)

    def _measure_habits(self) -> None:
        self._habits.measure(self._syllabus.examples.values())
        self._fit, self._withdrawn = None, False

    def _admit(self, image_id: int) -> int:
        view = View.of(self._syllabus.examples[image_id].picture, self._habits.patches)
        self._encoder.grid(view)
        lesson = self._syllabus.take_up(image_id, view)
        self._dense.admit(*lesson)
        self._refining.admit(*lesson)
        return 1 + view.patches // PATCHES_PER_TRAINING_IMAGE

    def _train(self) -> int:
        steps, encoded = self._syllabus.pay_steps(STEPS_PER_TURN), 0
        if steps and (excerpt := self._syllabus.new_excerpt(self._habits.patches)):
            self._encoder.grid(excerpt)
            encoded = excerpt.patches // PATCHES_PER_TRAINING_IMAGE
        windows = self._syllabus.batches(steps, self._batch_size)
        objects, class_ids = self._syllabus.object_batches(steps, OBJECT_BATCH_SIZE), frozenset(self._namesakes)
        self._side_by_side.run(
            map(self._dense.train, windows), map(functools.partial(self._refining.train, class_ids=class_ids), objects)
        )
        return steps * self._batch_size + encoded
