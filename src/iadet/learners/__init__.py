"""What to propose. Torch is imported only when a learner is built."""

from importlib.metadata import EntryPoint
from pathlib import Path

from iadet import plugins
from iadet.errors import InputError
from iadet.learners.finetune.options import checked_options
from iadet.learners.fused.options import Options
from iadet.learners.options import parse_options
from iadet.learners.protocol import Learner, LearnerSettings, Workplace

GROUP, NO_LEARNER = "iadet.learners", "none"
LEARNERS = {
    "default": "iadet.learners.fused.learner:FusedLearner",
    "fixed": "iadet.learners.fused.fixed:FixedDetector",
    "ssd300": "iadet.learners.finetune.kinds:ssd300",
    "fasterrcnn": "iadet.learners.finetune.kinds:fasterrcnn",
}
ANY_DETECTOR = EntryPoint("transformers", "iadet.learners.finetune.kinds:transformers_detector", GROUP)
"""What a hub name or a folder stands for."""


def installed() -> dict[str, EntryPoint]:
    return plugins.find(GROUP, LEARNERS)


def resolve(name: str) -> str:
    """The name of the entry that builds the learner `name`."""
    known = [*installed(), NO_LEARNER]
    if name in known:
        return name
    if "/" in name or Path(name).is_dir():
        return ANY_DETECTOR.name
    raise InputError(f"there is no learner {name!r}; choose from {', '.join(known)}, a hub name or a model's folder")


def check(settings: LearnerSettings) -> None:
    """Refuse a mistyped name, or option of a built-in learner, without the wait for torch."""
    name = resolve(settings.name)
    if name in ("default", "fixed"):
        parse_options(settings, Options)
    elif name in (*LEARNERS, ANY_DETECTOR.name):
        checked_options(settings)


def make_learner(settings: LearnerSettings, workplace: Workplace) -> Learner:
    build = installed().get(resolve(settings.name), ANY_DETECTOR).load()
    learner: Learner = build(settings, workplace)
    return learner
