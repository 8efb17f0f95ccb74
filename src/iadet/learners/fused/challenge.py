"""A model with adapted features is trained in spare time, tried on new images, and takes over if it saves clicks."""

import copy
import logging
from collections.abc import Mapping

import numpy as np

from iadet.boxes import claim, iou, mostly_inside
from iadet.learners.fused.adapting import Adapting
from iadet.learners.fused.proposer import Proposer
from iadet.learners.fused.syllabus import Syllabus
from iadet.learners.fused.views import View
from iadet.learners.protocol import Example, Prediction

FIRST_AT = 30
"""Images with objects. Each later challenge waits until they have doubled."""
KNOWN_RECALL = 0.8
"""If the COCO detector finds this share of every class, the pictures are of the kind that the encoder knows."""
STEPS, STEPS_PER_EXAMPLE, MOST_STEPS = 400, 4, 3000
BATCH_SIZE = 2
STEPS_PER_CHANGE, MOST_STEPS_EARNED = 30, 60
"""Only new labels can judge a challenger, so it rests soon after the annotator does."""
JUDGED_ON = 20
"""Images with objects, and the empty ones among them."""
LEAST_SAVING = 0.02
ENCODED_AHEAD = 100


class Challenge:
    """One at a time: training, then trials, then encoding, so that the winner needs no pause to take over."""

    def __init__(self, syllabus: Syllabus, seed: int) -> None:
        self.due_at = FIRST_AT
        self.rival: Proposer | None = None
        """The challenger, once it is trained."""
        self._syllabus, self._seed = syllabus, seed
        self._adapting: Adapting | None = None
        self._steps_left = self._steps_earned = 0
        self._proposals: dict[int, tuple[Prediction, Prediction]] = {}
        self._encoded: dict[int, View] | None = None
        """None until the challenger has won."""

    def call_off(self) -> None:
        self.rival, self._adapting, self._proposals, self._encoded = None, None, {}, None

    def note_new_image(self, image_id: int, example: Example, proposed: Prediction) -> None:
        """Before anything trains on it. `proposed` is the answer of the model in use."""
        self._steps_earned = min(self._steps_earned + STEPS_PER_CHANGE, MOST_STEPS_EARNED)
        if self.rival and self._encoded is None:
            self._proposals[image_id] = proposed, self.rival.try_on(image_id, example.picture)

    def decide(self, enough: float) -> None:
        """If enough of the images that were tried are done. A box is right from an IoU of `enough`."""
        examples = self._syllabus.examples
        done = {i: examples[i] for i in self._proposals if i in examples and examples[i].covers}
        if _with_objects(done) < JUDGED_ON:
            return
        ours, theirs = (sum(_clicks(self._proposals[i][side], done[i], enough) for i in done) for side in (0, 1))
        logging.getLogger(__name__).info(
            "Clicks on %d new images: %d, and %d with adapted features", len(done), ours, theirs
        )
        self.due_at, self._proposals = 2 * _with_objects(examples), {}
        if theirs < (1 - LEAST_SAVING) * ours:
            self._encoded = {}
        else:
            self.call_off()

    def work(self, champion: Proposer) -> int:
        """One turn of spare time. Returns how many patches' worth of encoding it took."""
        if self.rival:
            return self._encode_ahead(self.rival)
        if not self._steps_earned or not (self._adapting or self._begin(champion)):
            return 0
        batch = self._syllabus.fresh_lessons(BATCH_SIZE, champion.common.habits.patches)
        if not self._adapting or not batch:
            return 0
        self._adapting.train(batch)
        self._steps_left, self._steps_earned = self._steps_left - 1, self._steps_earned - 1
        if not self._steps_left:
            trials = {image_id: copy.copy(trial) for image_id, trial in champion.trials.items()}
            self.rival, self._adapting = Proposer(champion.common, self._adapting.result(), trials), None
        return 3 * sum(view.patches for view, _ in batch)

    def winner(self) -> Proposer | None:
        """The challenger, if it has won and is ready. Training then goes on from the views that it has encoded."""
        if not self.rival or self._encoded is None or self._next_to_encode() is not None:
            return None
        winner = self.rival
        self._syllabus.start_over(self._encoded)
        self.call_off()
        return winner

    def _begin(self, champion: Proposer) -> bool:
        count = _with_objects(self._syllabus.examples)
        if count < self.due_at or champion.fitted()[0].habits[:, 2].min() >= KNOWN_RECALL:
            return False
        self._adapting = Adapting(champion.dense, champion.common.device, self._seed)
        self._steps_left = min(max(STEPS, STEPS_PER_EXAMPLE * count), MOST_STEPS)
        return True

    def _next_to_encode(self) -> int | None:
        encoded = self._encoded
        if encoded is None or len(encoded) >= ENCODED_AHEAD:
            return None
        return next((i for i in reversed(self._syllabus.examples) if i not in encoded), None)

    def _encode_ahead(self, winner: Proposer) -> int:
        if self._encoded is None or (image_id := self._next_to_encode()) is None:
            return 0
        view = View.of(self._syllabus.examples[image_id].picture, winner.common.habits.patches)
        winner.dense.encoder.grid(view)
        self._encoded[image_id] = view
        return view.patches


def _with_objects(examples: Mapping[int, Example]) -> int:
    return sum(len(example.boxes) > 0 for example in examples.values())


def _clicks(prediction: Prediction, example: Example, enough: float) -> int:
    """One for each wrong box, and two for each missing one."""
    boxes, class_ids = prediction.boxes[prediction.proposed], prediction.class_ids[prediction.proposed]
    overlap = iou(boxes, example.boxes) * (class_ids[:, None] == example.class_ids)
    right = claim(np.where(overlap >= enough, overlap, 0)) >= 0
    return int((~right & ~mostly_inside(boxes, example.ignored)).sum() + 2 * (len(example.boxes) - right.sum()))
