"""From a picture to its boxes: a head on its encoder, and the trials that say how far to trust them."""

import functools
from dataclasses import dataclass, field

import numpy as np
import torch

from iadet.boxes import Floats
from iadet.learners.fused import fusion, stacker
from iadet.learners.fused.candidates import Cells
from iadet.learners.fused.coco import CocoDetector
from iadet.learners.fused.dense import DenseLearner
from iadet.learners.fused.habits import Habits
from iadet.learners.fused.outlines import of_detector, of_head
from iadet.learners.fused.refiner import Refiner
from iadet.learners.fused.trials import Trial
from iadet.learners.fused.views import View
from iadet.learners.protocol import Aids, Example, Picture, Prediction

MOST_TRIALS = 200


@dataclass
class Common:
    """What the model in use and its challenger share."""

    detector: CocoDetector
    refiner: Refiner
    device: torch.device
    habits: Habits = field(default_factory=Habits)
    namesakes: dict[int, int | None] = field(default_factory=dict)
    """For each class, the COCO class of its name."""


class Proposer:
    def __init__(self, common: Common, dense: DenseLearner, trials: dict[int, Trial]) -> None:
        self.common, self.dense, self.trials = common, dense, trials
        self._fit: tuple[fusion.Policy, bool] | None = None

    def fitted(self) -> tuple[fusion.Policy, bool]:
        """The policy, and whether any class has a use for the detector."""
        if self._fit is None:
            common, verdicts = self.common, [trial.verdicts for trial in self.trials.values()]
            stackers = stacker.fit(verdicts, common.namesakes, common.detector.class_count, common.habits.enough)
            detecting = any(each.needs_detector for each in stackers.values())
            self._fit = stacker.policy(stackers, common.habits, common.device), detecting
        return self._fit

    def refit(self) -> None:
        """The classes, the habits or the trials have changed."""
        self._fit = None

    def predict(self, picture: Picture) -> Prediction:
        view = View.of(picture, self.common.habits.patches)
        found, cells, detections = self._look(view)
        outlines = of_head(cells) if self.dense.trainee.steps else of_detector(torch.from_numpy(detections), view)
        appearance = functools.partial(self.dense.encoder.appearance, view)
        return self._prediction(picture, found, Aids(outlines.view(2 * view.rows, -1, 5).cpu().numpy(), appearance))

    @torch.no_grad()
    def glance(self, picture: Picture) -> Prediction | None:
        policy, tensor = self.fitted()[0], self.dense.trainee.tensor
        if policy.recalls.max() < 0.5:
            return None
        size = tensor(np.array([picture.width, picture.height]))
        return self._prediction(picture, fusion.glance(policy, tensor(self.common.detector.rows(picture)), size))

    def try_on(self, image_id: int, picture: Picture) -> Prediction:
        """Keep as a trial what would be proposed for an image that nothing has trained on."""
        found, _, detections = self._look(View.of(picture, self.common.habits.patches))
        self.trials[image_id] = Trial.of(found, np.array(list(self.common.namesakes)), detections)
        if len(self.trials) > MOST_TRIALS:
            del self.trials[next(iter(self.trials))]
        return self._prediction(picture, found)

    def judge(self, image_id: int, example: Example | None) -> None:
        if trial := self.trials.get(image_id):
            trial.judge(example)

    @torch.no_grad()
    def _look(self, view: View) -> tuple[fusion.Candidates, Cells, Floats]:
        (policy, detecting), detector, refiner = self.fitted(), self.common.detector, self.common.refiner
        encoder, head = self.dense.encoder, self.dense.trainee
        detections = detector.rows(view.picture) if detecting else detector.nothing()
        grid = head.tensor(encoder.grid(view))
        cells = fusion.read_cells(policy, head.average, grid)
        planes = refiner.planes(head.tensor(encoder.pixels(view)), grid)
        return fusion.look(policy, cells, refiner, planes, head.tensor(detections)), cells, detections

    def _prediction(self, picture: Picture, found: fusion.Candidates, aids: Aids | None = None) -> Prediction:
        shares, chances, labels = (values.cpu().numpy() for values in found.best())
        boxes = shares * np.array([picture.width, picture.height] * 2, np.float32)
        class_ids = np.array(list(self.common.namesakes))[labels]
        return Prediction(boxes, class_ids, chances, chances > fusion.PROPOSE_ABOVE, aids)
