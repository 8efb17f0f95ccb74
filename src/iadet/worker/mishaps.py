"""Why a worker ended, told by its exit code, which needs no room on a disk; and what the next one does differently."""

import errno
from dataclasses import replace
from enum import IntEnum

from iadet.errors import is_out_of_memory
from iadet.layout import Layout
from iadet.learners.protocol import LearnerSettings


class Mishap(IntEnum):
    OUT_OF_MEMORY = 71
    DISK_FULL = 72
    FOLDER_GONE = 73


def mishap_of(error: Exception, layout: Layout) -> Mishap | None:
    if not is_in_place(layout):
        return Mishap.FOLDER_GONE
    if is_out_of_memory(error):
        return Mishap.OUT_OF_MEMORY
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return Mishap.DISK_FULL
    return None


def is_in_place(layout: Layout) -> bool:
    try:
        return layout.store.exists() and layout.images.is_dir()
    except OSError:  # a network drive that has stopped answering
        return False


def with_less_memory(settings: LearnerSettings) -> tuple[LearnerSettings, str]:
    """The settings to try next, and what to tell the user."""
    if settings.batch_size != 1:
        return replace(settings, batch_size=1), "the model ran out of memory; it starts again with one image a batch"
    if settings.device != "cpu":
        return replace(settings, device="cpu"), "the model ran out of memory again; it starts again on the CPU"
    return settings, "the model runs out of memory; close other programs, or choose a smaller --learner"
