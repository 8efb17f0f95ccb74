"""The parts put together as a `Learner`."""

import copy
import functools
import math
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec
import torch

from iadet.errors import ModelError, UnreadableImageError
from iadet.learners.device import choose_device
from iadet.learners.fused.challenge import FIRST_AT, Challenge
from iadet.learners.fused.coco import INPUT_PIXELS, CocoDetector
from iadet.learners.fused.dense import DenseLearner
from iadet.learners.fused.encoder import Encoder
from iadet.learners.fused.fusion import PROPOSE_ABOVE
from iadet.learners.fused.options import Options
from iadet.learners.fused.portable import Portable
from iadet.learners.fused.proposer import Common, Proposer
from iadet.learners.fused.refining import Refining
from iadet.learners.fused.syllabus import Syllabus
from iadet.learners.fused.training import SideBySide
from iadet.learners.fused.trials import first_trials, pack_trials, unpack_trials
from iadet.learners.fused.views import PIXELS_PER_PATCH, View
from iadet.learners.graph import write_graph
from iadet.learners.options import parse_options
from iadet.learners.protocol import Example, Exported, LearnerSettings, Picture, Prediction, Workplace
from iadet.learners.weights import reading_weights, under_prefix, with_prefix, write_weights

BATCH_SIZE, OBJECT_BATCH_SIZE, STEPS_PER_TURN = 2, 6, 10
MOST_REMEMBERED = 128
PATCHES_PER_TRAINING_IMAGE = 30
"""Encoding this many patches takes about as long as training on one image."""


class FusedLearner:
    def __init__(self, settings: LearnerSettings, workplace: Workplace) -> None:
        device, self._options = choose_device(settings), parse_options(settings, Options)
        self.device, self.version, self._workplace = str(device), 0, workplace
        self._batch_size = settings.batch_size or BATCH_SIZE
        encoder = Encoder(self._options, workplace, device)
        self._refining = Refining(encoder, device, settings.seed)
        self._common = Common(CocoDetector(self._options, workplace, device), self._refining.trainee.average, device)
        self._model = Proposer(self._common, DenseLearner(encoder, device, settings.seed), {})
        self._syllabus, self._habits, self._side_by_side = Syllabus(settings.seed), self._common.habits, SideBySide()
        self._challenge = Challenge(self._syllabus, settings.seed)
        self._predicted: deque[Picture] = deque(maxlen=MOST_REMEMBERED)
        self._withdrawn = False

    def set_classes(self, classes: Mapping[int, str]) -> None:
        if classes.keys() != self._common.namesakes.keys():
            self._challenge.call_off()
        self._common.namesakes = {class_id: self._common.detector.index_of(name) for class_id, name in classes.items()}
        self._model.dense.grow(max(classes, default=1))
        self._refit()
        self.version += 1

    def teach(self, image_id: int, example: Example | None) -> None:
        if example is None and image_id in self._syllabus.learned:
            self._judge(image_id, None)
            self._refit()
            self._withdrawn = True
        self._syllabus.teach(image_id, example)

    def learn(self) -> int:
        return self._skipping_unreadable(self._learn)

    def adapt(self) -> int:
        return self._skipping_unreadable(self._adapt)

    def backlog(self) -> int:
        return self._syllabus.backlog

    def rehearse(self) -> None:
        self._syllabus.rehearse()

    def leave_project(self) -> None:
        self._syllabus.forget_images()
        self._challenge.call_off()
        self._challenge.due_at = FIRST_AT
        self._habits.inherited = dict(self._habits.usual_sides)
        # No image has such an id.
        self._model.trials = {-place: trial for place, trial in enumerate(self._model.trials.values(), 1)}

    def predict(self, picture: Picture) -> Prediction:
        if not self._common.namesakes:
            return Prediction()
        if picture not in self._predicted:
            self._predicted.append(picture)
        return self._model.predict(picture)

    def glance(self, picture: Picture) -> Prediction | None:
        return self._model.glance(picture) if self._common.namesakes else None

    def save(self, path: Path) -> None:
        dense, refining = self._model.dense, self._refining
        note = {
            "networks": self._networks(),
            "views_seen": [dense.views_seen, refining.views_seen],
            "syllabus": self._syllabus.state(),
            "challenge_at": self._challenge.due_at,
        }
        tensors = with_prefix("head", dense.trainee.state()) | with_prefix("refiner", refining.trainee.state())
        tensors |= with_prefix("adapters", dense.encoder.adapters.state_dict() if dense.encoder.adapters else {})
        write_weights(
            path, "default", tensors | {"judged": pack_trials(self._model.trials)}, note | self._habits.state()
        )

    def load(self, path: Path) -> None:
        with reading_weights(path, "default") as (tensors, note):
            if note["networks"] != self._networks():
                raise ValueError(f"trained on the features of {note['networks']}")
            dense, (views_seen, self._refining.views_seen) = self._model.dense, note["views_seen"]
            if state := under_prefix("adapters", tensors):
                (adapters := dense.encoder.neutral_adapters()).load_state_dict(state)
                dense.encoder = self._refining.encoder = dense.encoder.with_adapters(adapters)
            dense.restore(under_prefix("head", tensors), views_seen)
            self._refining.trainee.restore(under_prefix("refiner", tensors))
            self._syllabus.restore(note["syllabus"])
            self._habits.restore(note)
            self._challenge.due_at = note.get("challenge_at", FIRST_AT)
            trials = unpack_trials(tensors["judged"]) if "judged" in tensors else first_trials(tensors["trials"])
            self._model = Proposer(self._common, dense, trials)

    def export_onnx(self, path: Path) -> Exported:
        if not self._common.namesakes:
            raise ModelError("the project has no class yet, so there is no model to export")
        exact = msgspec.structs.replace(self._options, precision="float32"), self._workplace, torch.device("cpu")
        encoder = Encoder(*exact, copy.deepcopy(self._model.dense.encoder.adapters))
        write_graph(Portable(encoder, CocoDetector(*exact), self._model), path)
        side = math.sqrt(max(self._habits.patches * PIXELS_PER_PATCH**2, INPUT_PIXELS))
        return Exported(list(self._common.namesakes), round(2 * side), PROPOSE_ABOVE)

    def _networks(self) -> list[str]:
        """By their last names, so that a model copied to a folder of the same name still fits."""
        return [Path(name).name for name in (self._options.encoder, self._options.edges, self._options.detector)]

    def _skipping_unreadable(self, turn: Callable[[], int]) -> int:
        try:
            return turn()
        except UnreadableImageError as error:
            for image_id in [i for i, e in self._syllabus.examples.items() if e.picture.path == error.path]:
                self.teach(image_id, None)
            return 1

    def _adapt(self) -> int:
        model, patches = self._challenge.work(self._model)
        self.version += model is not self._model
        self._model, self._refining.encoder = model, model.dense.encoder
        return math.ceil(patches / PATCHES_PER_TRAINING_IMAGE)

    def _learn(self) -> int:
        for image_id in self._syllabus.orphans():
            self.teach(image_id, None)
        if self._withdrawn:
            self._measure_habits()
            self.version += 1
        if changed := self._syllabus.changes(self._predicted):
            self._take_up(changed)
        elif self._syllabus.steps_owed and (waiting := self._syllabus.waiting(self._habits.patches)) is not None:
            return self._admit(waiting)
        images = self._train() or len(changed)
        self.version += images > 0
        return images

    def _take_up(self, image_ids: list[int]) -> None:
        """Judge what would have been proposed for changed examples, and only then train on them."""
        for image_id in image_ids:
            example = self._syllabus.examples[image_id]
            if image_id not in self._syllabus.ever_learned and self._common.namesakes:
                self._challenge.note_new_image(image_id, example, self._model.try_on(image_id, example.picture))
            self._judge(image_id, example)
        self._measure_habits()
        self._challenge.decide(self._habits.enough)
        for image_id in image_ids:
            self._admit(image_id)

    def _proposers(self) -> list[Proposer]:
        return [proposer for proposer in (self._model, self._challenge.rival) if proposer]

    def _judge(self, image_id: int, example: Example | None) -> None:
        for proposer in self._proposers():
            proposer.judge(image_id, example)

    def _refit(self) -> None:
        for proposer in self._proposers():
            proposer.refit()

    def _measure_habits(self) -> None:
        self._habits.measure(self._syllabus.examples.values())
        self._refit()
        self._withdrawn = False

    def _admit(self, image_id: int) -> int:
        view = View.of(self._syllabus.examples[image_id].picture, self._habits.patches)
        self._model.dense.encoder.grid(view)
        lesson = self._syllabus.take_up(image_id, view)
        self._model.dense.admit(*lesson)
        self._refining.admit(*lesson)
        return 1 + view.patches // PATCHES_PER_TRAINING_IMAGE

    def _train(self) -> int:
        dense, steps, encoded = self._model.dense, self._syllabus.pay_steps(STEPS_PER_TURN), 0
        if steps and (excerpt := self._syllabus.new_excerpt(self._habits.patches)):
            dense.encoder.grid(excerpt)
            encoded = excerpt.patches // PATCHES_PER_TRAINING_IMAGE
        windows = self._syllabus.batches(steps, self._batch_size)
        objects = self._syllabus.object_batches(steps, OBJECT_BATCH_SIZE)
        refine = functools.partial(self._refining.train, class_ids=frozenset(self._common.namesakes))
        self._side_by_side.run(map(dense.train, windows), map(refine, objects))
        return steps * self._batch_size + encoded
