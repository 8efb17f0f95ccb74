"""Reading many small files from storage that is far away."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

SLOW_SECONDS, SLOW_IN_A_ROW = 0.002, 3
THREADS, AT_ONCE = 16, 64


def overlapping(read: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, which turns to threads once the reads prove slow. On a local disk, threads would only cost time."""
    done = slow = 0
    while done < len(items) and slow < SLOW_IN_A_ROW:
        start = time.monotonic()
        result = read(items[done])
        done, slow = done + 1, slow + 1 if time.monotonic() - start > SLOW_SECONDS else 0
        yield result
    with ThreadPoolExecutor(THREADS) as threads:
        for first in range(done, len(items), AT_ONCE):
            yield from threads.map(read, items[first : first + AT_ONCE])
