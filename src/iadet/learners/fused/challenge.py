"""A model with adapted features is trained in spare time, tried on new images, and takes over if it saves clicks."""

import copy
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from iadet.boxes import claim, iou, mostly_inside
from iadet.learners.fused.adapting import Adapting
from iadet.learners.fused.proposer import Proposer
from iadet.learners.fused.syllabus import MOST_PATCHES_HELD, Syllabus
from iadet.learners.fused.views import View
from iadet.learners.protocol import Example, Prediction

_log = logging.getLogger(__name__)

FIRST_AT = 30
"""Images with objects. Each later challenge waits until they have doubled."""
KNOWN_RECALL = 0.8
"""If the COCO detector finds this share of every class, the pictures are of the kind that the encoder knows."""
STEPS, STEPS_PER_EXAMPLE, MOST_STEPS = 400, 4, 3000
BATCH_SIZE, PASSES_PER_STEP = 2, 3
STEPS_PER_NEW_IMAGE, MOST_STEPS_EARNED = 30, 200
"""Only new labels can judge a challenger, so it rests within minutes of the annotator."""
JUDGED_ON = 20
"""Images with objects, and the empty ones among them."""
LEAST_SAVING = 0.02
ENCODED_AHEAD = 100
STALE_GROWTH = 1.5
"""A winner that finds no time to take over before the examples have grown this much is dropped."""


@dataclass
class Training:
    adapting: Adapting
    steps_left: int


@dataclass
class Trying:
    rival: Proposer
    proposals: dict[int, tuple[Prediction, Prediction]] = field(default_factory=dict)
    """By image: those of the model in use, and the rival's."""


@dataclass
class Won:
    """It encodes the latest images first, so that taking over needs no pause."""

    rival: Proposer
    examples: int
    encoded: dict[int, View] = field(default_factory=dict)


class Challenge:
    def __init__(self, syllabus: Syllabus, seed: int) -> None:
        self.due_at = FIRST_AT
        self._syllabus, self._seed, self._steps_earned = syllabus, seed, 0
        self._stage: Training | Trying | Won | None = None

    @property
    def rival(self) -> Proposer | None:
        return self._stage.rival if isinstance(self._stage, Trying | Won) else None

    def call_off(self) -> None:
        self._stage = None

    def note_new_image(self, image_id: int, example: Example, proposed: Prediction) -> None:
        """Before anything trains on it. `proposed` is the answer of the model in use."""
        self._steps_earned = min(self._steps_earned + STEPS_PER_NEW_IMAGE, MOST_STEPS_EARNED)
        if isinstance(stage := self._stage, Trying):
            stage.proposals[image_id] = proposed, stage.rival.try_on(image_id, example.picture)

    def decide(self, enough: float) -> None:
        """If enough of the images that were tried are done. A box is right from an IoU of `enough`."""
        stage, examples = self._stage, self._syllabus.examples
        if isinstance(stage, Won) and len(examples) > STALE_GROWTH * stage.examples:
            self.call_off()
        if not isinstance(stage, Trying):
            return
        done = {i: examples[i] for i in stage.proposals if i in examples and examples[i].covers}
        if _with_objects(done) < JUDGED_ON:
            return
        ours, theirs = (sum(_clicks(stage.proposals[i][side], done[i], enough) for i in done) for side in (0, 1))
        _log.info("Corrections on %d new images: %d clicks, or %d with adapted features", len(done), ours, theirs)
        if theirs < (1 - LEAST_SAVING) * ours:
            self._stage = Won(stage.rival, len(examples))
        else:
            self._conclude()

    def work(self, champion: Proposer) -> tuple[Proposer, int]:
        """One turn of spare time. Returns the model to use from now on, and the work as so many patches encoded."""
        if self._stage is None and self._steps_earned:
            self._begin(champion)
        match self._stage:
            case Training() as stage if self._steps_earned:
                return champion, self._train(stage, champion)
            case Won() as stage:
                if patches := self._encode_ahead(stage):
                    return champion, patches
                self._syllabus.start_over(stage.encoded)
                self._conclude()
                return stage.rival, 1
        return champion, 0

    def _begin(self, champion: Proposer) -> None:
        count, policy = _with_objects(self._syllabus.examples), champion.fitted()[0]
        if count >= self.due_at and (policy.known * (policy.recalls < KNOWN_RECALL)).any():
            adapting = Adapting(champion.dense, champion.common.device, self._seed)
            self._stage = Training(adapting, min(max(STEPS, STEPS_PER_EXAMPLE * count), MOST_STEPS))
        else:
            self._steps_earned = 0

    def _train(self, stage: Training, champion: Proposer) -> int:
        self._steps_earned -= 1
        if not (batch := self._syllabus.fresh_lessons(BATCH_SIZE, champion.common.habits.patches)):
            return 0
        stage.adapting.train(batch)
        stage.steps_left -= 1
        if not stage.steps_left:
            trials = {image_id: copy.copy(trial) for image_id, trial in champion.trials.items()}
            self._stage = Trying(Proposer(champion.common, stage.adapting.result(), trials))
        return PASSES_PER_STEP * sum(view.patches for view, _ in batch)

    def _encode_ahead(self, stage: Won) -> int:
        examples, held = self._syllabus.examples, sum(view.patches for view in stage.encoded.values())
        image_id = next((i for i in reversed(examples) if i not in stage.encoded), None)
        # The cache must hold these beside the features that are in use.
        if image_id is None or len(stage.encoded) >= ENCODED_AHEAD or held > MOST_PATCHES_HELD / 3:
            return 0
        view = View.of(examples[image_id].picture, stage.rival.common.habits.patches)
        stage.rival.dense.encoder.grid(view)
        stage.encoded[image_id] = view
        return view.patches

    def _conclude(self) -> None:
        self._stage, self.due_at = None, 2 * _with_objects(self._syllabus.examples)


def _with_objects(examples: Mapping[int, Example]) -> int:
    return sum(len(example.boxes) > 0 for example in examples.values())


def _clicks(prediction: Prediction, example: Example, enough: float) -> int:
    """One for each wrong box, and two for each missing one."""
    boxes, class_ids = prediction.boxes[prediction.proposed], prediction.class_ids[prediction.proposed]
    overlap = iou(boxes, example.boxes) * (class_ids[:, None] == example.class_ids)
    right = claim(np.where(overlap >= enough, overlap, 0)) >= 0
    return int((~right & ~mostly_inside(boxes, example.ignored)).sum() + 2 * (len(example.boxes) - right.sum()))
