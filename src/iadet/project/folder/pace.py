"""Background work shares the interpreter and the store with the annotator, who comes first."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from iadet.images.overlap import overlapping

Item = TypeVar("Item")
Result = TypeVar("Result")

BURST_SECONDS = 0.004
LONGEST_REST_SECONDS = 0.25
REST_AFTER_WRITING = 3
"""As a multiple of the time for which the store was held."""


class StoppedError(Exception):
    """The server is ending. All that was written so far is sound."""


class Pace:
    """Full speed, for a caller who is waiting."""

    batch = 20_000

    def pause(self) -> None:
        """Called between small steps."""

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Encloses each transaction."""
        yield

    def map(self, read: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        return overlapping(read, items)

    def batches(self, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
        return (items[start : start + self.batch] for start in range(0, len(items), self.batch))


class Gentle(Pace):
    batch = 250

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._due = time.monotonic() + BURST_SECONDS
        self.rested = 0.0

    def pause(self) -> None:
        if time.monotonic() > self._due:
            self._rest(BURST_SECONDS / 2)

    @contextmanager
    def writing(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        self._rest(min(REST_AFTER_WRITING * (time.monotonic() - start), LONGEST_REST_SECONDS))

    def map(self, read: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        for item in items:
            self.pause()
            yield read(item)

    def _rest(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise StoppedError
        self.rested += seconds
        self._due = time.monotonic() + BURST_SECONDS
