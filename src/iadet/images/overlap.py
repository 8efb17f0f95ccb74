"""Reading many small files from storage that is far away."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

SLOW_SECONDS, SLOW_IN_A_ROW = 0.002, 3
THREADS, AT_ONCE = 16, 128


def overlapping(read: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, in threads for as long as the reads prove slow. On a local disk, threads would only cost time."""
    done = slow = 0
    with ThreadPoolExecutor(THREADS) as threads:
        while done < len(items):
            start = time.monotonic()
            result = read(items[done])
            done, slow = done + 1, slow + 1 if time.monotonic() - start > SLOW_SECONDS else 0
            yield result
            if slow >= SLOW_IN_A_ROW:
                yield from threads.map(read, items[done : done + AT_ONCE])
                done += AT_ONCE
