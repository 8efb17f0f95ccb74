"""A chore."""

from iadet.worker.chores import Bench, Work


class Jobs:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench

    def step(self, idle: bool) -> Work | None:
        return None
