"""Jobs that make a million small objects."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

TURN_SECONDS, USUAL_TURN_SECONDS = 0.0005, sys.getswitchinterval()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Boxes form no cycles, yet the garbage collector would search them again and again as they pile up.

    Meanwhile threads take shorter turns: a save in the same server waits out one after each of its many queries.
    """
    was_on = gc.isenabled()
    gc.disable()
    sys.setswitchinterval(TURN_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(USUAL_TURN_SECONDS)
        if was_on:
            gc.enable()
