"""One training loop, three kinds of network."""

from functools import partial

from iadet.learners.finetune.faster_rcnn import FasterRcnn
from iadet.learners.finetune.learner import FineTuner
from iadet.learners.finetune.ssd import Ssd300
from iadet.learners.protocol import Learner, LearnerSettings, Workplace


def ssd300(settings: LearnerSettings, workplace: Workplace) -> Learner:
    return FineTuner(Ssd300, settings, workplace)


def fasterrcnn(settings: LearnerSettings, workplace: Workplace) -> Learner:
    return FineTuner(FasterRcnn, settings, workplace)


def transformers_detector(settings: LearnerSettings, workplace: Workplace) -> Learner:
    """`settings.name` is the detector's hub name or folder."""
    from iadet.learners.finetune.queries import QueryDetector  # transformers takes seconds to import

    return FineTuner(partial(QueryDetector, settings.name), settings, workplace)
