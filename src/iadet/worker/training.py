"""The project's model for a command, which has no worker process."""

from collections.abc import Callable
from contextlib import closing

from iadet import cache
from iadet.layout import Layout
from iadet.learners import make_learner
from iadet.learners.protocol import Learner, LearnerSettings, Workplace
from iadet.limits import MAX_CACHE_BYTES
from iadet.worker.loop import Worker

TURNS_BETWEEN_PUBLISHING = 50


def trained(layout: Layout, settings: LearnerSettings, progress: Callable[[str, int, int], None]) -> Learner:
    """The stored model, after it has learned the labels that it had not yet."""
    learner, turns = make_learner(settings, Workplace(layout.cache)), 0
    if (weights := layout.weights(settings.name)).exists():
        learner.load(weights)
    with closing(Worker(layout, learner)) as worker:
        worker.follow_labels()
        while learner.learn():
            progress("Learning", turns := turns + 1, 0)
            if turns % TURNS_BETWEEN_PUBLISHING == 0:
                worker.publish(settings.name)
                cache.trim(layout.cache, MAX_CACHE_BYTES)
        if turns:
            worker.publish(settings.name)
    return learner
