"""What to propose. Torch is imported only when a learner is built."""

from pathlib import Path

from iadet import plugins
from iadet.errors import InputError
from iadet.learners.protocol import Learner, LearnerSettings, Workplace

NO_LEARNER = "none"
LEARNERS = {
    "default": "iadet.learners.fused.learner:FusedLearner",
    "fixed": "iadet.learners.fused.fixed:FixedDetector",
    "ssd300": "iadet.learners.finetune:ssd300",
    "fasterrcnn": "iadet.learners.finetune:fasterrcnn",
    "transformers": "iadet.learners.finetune:transformers_detector",
}


def resolve(name: str) -> str:
    """The table's entry for `name`. A hub name or a folder stands for a detector of `transformers`."""
    known = [*plugins.find("iadet.learners", LEARNERS), NO_LEARNER]
    if name in known:
        return name
    if "/" in name or Path(name).is_dir():
        return "transformers"
    raise InputError(f"there is no learner {name!r}; choose from {', '.join(known)}, a hub name or a model's folder")


def make_learner(settings: LearnerSettings, workplace: Workplace) -> Learner:
    build = plugins.find("iadet.learners", LEARNERS)[resolve(settings.name)].load()
    learner: Learner = build(settings, workplace)
    return learner
