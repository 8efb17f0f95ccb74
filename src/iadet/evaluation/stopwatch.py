"""How much of a run's time is the learner's."""

import time
from typing import Any, cast

from iadet.learners.protocol import Glancing, Learner


class Stopwatch:
    """Stands in for a learner, and adds up the seconds spent in its methods."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self.seconds = 0.0
        if isinstance(learner, Glancing):  # from Python 3.12, that check does not ask `__getattr__`
            self.glance = self.__getattr__("glance")

    def as_learner(self) -> Learner:
        return cast(Learner, self)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._learner, name)

        def timed(*args: Any, **options: Any) -> Any:
            started = time.perf_counter()
            try:
                return member(*args, **options)
            finally:
                self.seconds += time.perf_counter() - started

        return timed if callable(member) else member
