"""Jobs that make a million small objects."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

TURN_SECONDS = 0.0005


@contextmanager
def collector_paused() -> Iterator[None]:
    """Boxes form no cycles, yet the garbage collector would search them again and again as they pile up.

    Meanwhile threads take shorter turns: a save in the same server waits out one after each of its many queries.
    """
    was_on, usual_turn = gc.isenabled(), sys.getswitchinterval()
    gc.disable()
    sys.setswitchinterval(TURN_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual_turn)
        if was_on:
            gc.enable()
