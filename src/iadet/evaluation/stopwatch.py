"""How much of a run's time is the learner's."""

import time
from inspect import getmembers, isfunction
from typing import Any

from iadet.learners.protocol import Learner


class Stopwatch:
    """Stands in for a learner, and adds up the seconds spent in its methods."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self.seconds = 0.0
        # From Python 3.12, the check for an optional protocol does not ask `__getattr__`.
        for name, _ in getmembers(type(learner), isfunction):
            if not name.startswith("_"):
                setattr(self, name, self.__getattr__(name))

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._learner, name)

        def timed(*args: Any, **options: Any) -> Any:
            started = time.perf_counter()
            try:
                return member(*args, **options)
            finally:
                self.seconds += time.perf_counter() - started

        return timed if callable(member) else member
