"""A folder of derived files with a cap on its size. Deleting any of them loses time, never work."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from iadet.limits import LEAST_FREE_BYTES, MAX_CACHE_BYTES

TRIM_SECONDS = 20
TRIMMED_BYTES = int(0.9 * MAX_CACHE_BYTES)
"""This leaves room for what is written before the next trim."""
MESSAGES = "job"
"""The folder whose few files are not derived from anything, so trimming leaves it alone."""


def make_folder_of(file: Path, cache: Path) -> None:
    """Create the folder of `file`, but none above `cache`: a drive that has gone must not come back empty."""
    cache.mkdir(exist_ok=True)
    file.parent.mkdir(exist_ok=True)


def trim(folder: Path, most_bytes: int = TRIMMED_BYTES) -> None:
    """Delete the files that were written or touched longest ago, until the rest fit and labels have room."""
    files = []
    for path in (path for path in folder.glob("*/*") if path.parent.name != MESSAGES):
        with suppress(FileNotFoundError):
            stat = path.stat()
            files.append((stat.st_mtime_ns, stat.st_size, path))
    if not files:
        return
    excess = max(sum(size for _, size, _ in files) - most_bytes, LEAST_FREE_BYTES - shutil.disk_usage(folder).free)
    for _, size, path in sorted(files):
        if excess <= 0:
            break
        with suppress(OSError):  # Windows refuses while the file is mapped
            path.unlink()
            excess -= size


class Trimmer:
    """For a long job to call as it goes."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._trimmed_at = folder, time.monotonic()

    def tick(self) -> None:
        if time.monotonic() - self._trimmed_at > TRIM_SECONDS:
            trim(self._folder)
            self._trimmed_at = time.monotonic()
