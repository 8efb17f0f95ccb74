"""Writes that a reader or a crash never sees half done."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

ABANDONED_SECONDS = 3600
RETRY_SECONDS = (0.002, 0.01, 0.05)
LONG_AGO = 315_792_000
"""Early in 1980, where the dates of a memory card's file system begin."""

T = TypeVar("T")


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
        _replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def write_json(target: Path, value: object, *, durable: bool = True) -> None:
    with replacing(target, durable=durable) as partial:
        partial.write_bytes(msgspec.json.encode(value))


def read_json(path: Path, shape: type[T]) -> T | None:
    """Of a file that can be made again. None if it is missing or damaged."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except (OSError, msgspec.DecodeError):
        return None


def sweep(folder: Path) -> None:
    """Delete what `replacing` left in `folder` when its process was killed."""
    for partial in folder.glob(".*.partial"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > ABANDONED_SECONDS:
                partial.unlink()


def _replace(partial: Path, target: Path) -> None:
    """Windows refuses for as long as a reader or a virus scanner has either file open."""
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):
            partial.replace(target)
            return
        time.sleep(seconds)
    partial.replace(target)


def mark_outdated(weights: Path) -> None:
    """Whether weights are behind the labels is told by their age, so these are made older than any label."""
    os.utime(weights, (LONG_AGO, LONG_AGO))
