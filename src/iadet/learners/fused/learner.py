"""The parts put together as a `Learner`."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torchvision.ops import nms

from iadet.boxes import Floats, area
from iadet.errors import UnreadableImageError
from iadet.learners.device import choose_device
from iadet.learners.fused import stacker
from iadet.learners.fused.candidates import DETECTOR_PASSES, HEAD_PASSES, Found, gather
from iadet.learners.fused.coco import CocoDetector
from iadet.learners.fused.dense import DenseLearner
from iadet.learners.fused.encoder import Encoder
from iadet.learners.fused.options import Options
from iadet.learners.fused.refining import Refining
from iadet.learners.fused.syllabus import Syllabus
from iadet.learners.fused.trials import RIGHT_IOU, Trial, pack_trials, unpack_trials
from iadet.learners.fused.views import START_PATCHES, View, choose_patches
from iadet.learners.options import parse_options
from iadet.learners.protocol import Example, LearnerSettings, Picture, Prediction, Workplace
from iadet.learners.weights import reading_weights, under_prefix, with_prefix, write_weights

PROPOSE_ABOVE = 1 / 3
"""A wrong box costs one click and a missing one two."""
KEEP_ABOVE = 0.002
SAME_OBJECT_IOU = 0.5
BATCH_SIZE, OBJECT_BATCH_SIZE, STEPS_PER_TURN = 2, 6, 10
NO_BOXES = np.zeros((0, 4), np.float32), np.zeros(0, np.float32)
MOST_CANDIDATES = 4000
MOST_TRIALS = 200
PATCHES_PER_TRAINING_IMAGE = 30
"""Encoding this many patches takes about as long as training on one image."""


class FusedLearner:
    def __init__(self, settings: LearnerSettings, workplace: Workplace) -> None:
        device, self._options = choose_device(settings), parse_options(settings, Options)
        self.device, self.version = str(device), 0
        self._batch_size = settings.batch_size or BATCH_SIZE
        self._encoder = Encoder(self._options, workplace, device)
        self._detector = CocoDetector(self._options, workplace, device)
        self._dense = DenseLearner(self._encoder, device, settings.seed)
        self._refining = Refining(self._encoder, device, settings.seed)
        self._syllabus = Syllabus(settings.seed)
        self._namesakes: dict[int, int | None] = {}
        self._trials: dict[int, Trial] = {}
        self._stackers: dict[int, stacker.Stacker] | None = None
        self._patches, self._enough = START_PATCHES, RIGHT_IOU
        self._usual_sides: dict[int, float] = {}
        """For each class that the head can tell from background, its median side as a share of the picture's."""
        self._just_took_up = self._withdrawn = False

    def set_classes(self, classes: Mapping[int, str]) -> None:
        self._namesakes = {class_id: self._detector.index_of(name) for class_id, name in classes.items()}
        self._dense.grow(max(classes, default=0))
        self._stackers = None
        self.version += 1

    def teach(self, image_id: int, example: Example | None) -> None:
        if example is None and image_id in self._syllabus.learned:
            self._trials.pop(image_id, None)
            self._stackers, self._withdrawn = None, True
        self._syllabus.teach(image_id, example)

    def learn(self) -> int:
        try:
            return self._learn()
        except UnreadableImageError as error:
            for image_id in [i for i, e in self._syllabus.examples.items() if e.picture.path == error.path]:
                self.teach(image_id, None)
            return 1

    def _learn(self) -> int:
        if self._withdrawn:
            self._measure_objects()
            self.version += 1
        changed = self._syllabus.newest_change()
        # A backlog of changes, as after an import, takes turns with training.
        self._just_took_up = changed is not None and not self._just_took_up
        if changed is not None and self._just_took_up:
            images = self._take_up(changed)
        elif self._syllabus.steps_owed and (spare := self._syllabus.spare_view(self._patches)):
            return self._admit(*spare)
        else:
            images = self._train() or int(changed is not None)
        self.version += images > 0
        return images

    def predict(self, picture: Picture) -> Prediction:
        trial, stackers = self._try(picture), self._fitted()
        if not trial.candidates:
            return Prediction()
        boxes = np.concatenate([found.boxes for found in trial.candidates.values()])
        chances = np.concatenate([stackers[c].chances(found) for c, found in trial.candidates.items()])
        class_ids = np.concatenate([np.full(len(found.evidence), c) for c, found in trial.candidates.items()])
        kept = nms(torch.from_numpy(boxes), torch.from_numpy(chances), SAME_OBJECT_IOU).numpy()
        kept = kept[chances[kept] > KEEP_ABOVE]
        appearance = self._encoder.appearance(View.of(picture, self._patches))
        return Prediction(boxes[kept], class_ids[kept], chances[kept], chances[kept] > PROPOSE_ABOVE, appearance)

    def save(self, path: Path) -> None:
        note = {
            "networks": self._networks(),
            "patches": self._patches,
            "usual_sides": list(self._usual_sides.items()),
            "enough": self._enough,
            "views_seen": [self._dense.views_seen, self._refining.views_seen],
            "syllabus": self._syllabus.state(),
        }
        tensors = with_prefix("head", self._dense.trainee.state()) | with_prefix(
            "refiner", self._refining.trainee.state()
        )
        write_weights(path, "default", tensors | {"trials": pack_trials(self._trials)}, note)

    def load(self, path: Path) -> None:
        with reading_weights(path, "default") as (tensors, note):
            if note["networks"] != self._networks():
                raise ValueError(f"trained on the features of {note['networks']}")
            self._dense.grow(len(tensors["head.class_bias"]))
            self._dense.trainee.restore(under_prefix("head", tensors))
            self._refining.trainee.restore(under_prefix("refiner", tensors))
            self._dense.views_seen, self._refining.views_seen = note["views_seen"]
            self._syllabus.restore(note["syllabus"])
            self._trials, self._stackers = unpack_trials(tensors["trials"]), None
            self._patches, self._usual_sides, self._enough = note["patches"], dict(note["usual_sides"]), note["enough"]

    def _networks(self) -> list[str]:
        """By their last names, so that a model copied to a folder of the same name still fits."""
        return [Path(name).name for name in (self._options.encoder, self._options.edges, self._options.detector)]

    def _fitted(self) -> dict[int, stacker.Stacker]:
        if self._stackers is None:
            verdicts = [trial.verdicts for trial in self._trials.values()]
            self._stackers = stacker.fit(verdicts, self._namesakes, self._detector.class_count, self._enough)
        return self._stackers

    def _try(self, picture: Picture) -> Trial:
        stackers = self._fitted()
        detecting = any(fitted.needs_detector for fitted in stackers.values())
        found = self._detector.detect(picture) if detecting else self._detector.nothing()
        view = View.of(picture, self._patches)
        head = self._dense.predict(view, [class_id for class_id in stackers if class_id in self._usual_sides])
        candidates = {}
        for class_id, fitted in stackers.items():
            ours = self._refined(view, *head.get(class_id, NO_BOXES), HEAD_PASSES)
            theirs = self._refined(view, *fitted.borrow(found), DETECTOR_PASSES)
            usual_side = self._usual_sides.get(class_id, 0) * (picture.width * picture.height) ** 0.5
            candidates[class_id] = gather(ours, theirs, fitted.blends, usual_side)
        sure = found.chances.max(1, initial=0) > 0.5
        return Trial(candidates, found.boxes[sure], found.chances[sure] * (found.chances[sure] > 0.5), detecting)

    def _refined(self, view: View, boxes: Floats, scores: Floats, passes: int) -> Found:
        boxes, scores = boxes[:MOST_CANDIDATES], scores[:MOST_CANDIDATES]
        refined, fits = self._refining.refine(view, boxes, passes)
        return Found(np.hstack([boxes[:, None], refined]), scores, fits[:, -2:].mean(1))

    def _take_up(self, image_id: int) -> int:
        """Judge what the model would have proposed for a changed example, and only then train on it."""
        example = self._syllabus.examples[image_id]
        if image_id not in self._syllabus.learned:
            self._trials[image_id] = self._try(example.picture)
        if trial := self._trials.get(image_id):
            trial.judge(example, stacker.PRIOR)
            self._stackers = None
        if len(self._trials) > MOST_TRIALS:
            del self._trials[next(iter(self._trials))]
        self._measure_objects()
        self._admit(image_id, View.of(example.picture, self._patches))
        return max(self._train(), 1)

    def _admit(self, image_id: int, view: View) -> int:
        self._dense.admit(view, self._syllabus.examples[image_id])
        self._refining.admit(view, self._syllabus.examples[image_id])
        self._syllabus.take_up(image_id, view)
        return 1 + view.patches // PATCHES_PER_TRAINING_IMAGE

    def _train(self) -> int:
        steps = self._syllabus.pay_steps(STEPS_PER_TURN)
        for batch in self._syllabus.batches(steps, self._batch_size):
            self._dense.train(batch)
        for batch in self._syllabus.object_batches(steps, OBJECT_BATCH_SIZE):
            self._refining.train(batch, frozenset(self._namesakes))
        return steps * self._batch_size

    def _measure_objects(self) -> None:
        self._withdrawn, examples = False, self._syllabus.examples.values()
        recent = list(islice((example for example in reversed(examples) if len(example.boxes)), 1000))
        if not recent:
            self._usual_sides = {}
            return
        sides, class_ids = np.concatenate([_sides(e) for e in recent]), np.concatenate([e.class_ids for e in recent])
        self._patches = choose_patches(sides, self._patches)
        self._enough, self._stackers = stacker.tight_enough(recent[:50]), None
        # Objects alone, with no finished image, would teach that everything is one.
        known = frozenset().union(*{example.covers for example in examples})
        known &= set(np.concatenate([example.class_ids for example in examples]).tolist())
        self._usual_sides |= {c: float(np.median(sides[class_ids == c])) for c in set(class_ids.tolist())}
        self._usual_sides = {c: side for c, side in self._usual_sides.items() if c in known}


def _sides(example: Example) -> Floats:
    sides: Floats = np.sqrt(area(example.boxes) / (example.picture.width * example.picture.height))
    return sides
