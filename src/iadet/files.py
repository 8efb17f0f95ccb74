"""Writes that a reader or a crash never sees half done."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(target: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a path to write; it becomes `target` if the block succeeds.

    A `durable` file reaches the disk first, so a power cut leaves the old or the new one.
    """
    partial = target.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        yield partial
        if durable:
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
