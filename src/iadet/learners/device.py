"""Where a learner computes."""

import ctypes
import platform
import sys
from contextlib import suppress

import torch

from iadet.errors import ModelError, first_line
from iadet.learners.protocol import LearnerSettings


def choose_device(settings: LearnerSettings) -> torch.device:
    """The device that `settings` names, or the best one present. Also applies its thread count."""
    _keep_freed_memory()
    _allow_open_files()
    if settings.threads:
        torch.set_num_threads(settings.threads)
    if settings.device == "auto":
        return torch.device(
            "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        )
    try:
        return torch.zeros(1, device=settings.device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelError(f"the device {settings.device!r} cannot be used: {first_line(error)}") from error


def has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _keep_freed_memory() -> None:
    """glibc gives each large tensor back to the system and faults the next one in, which costs a tenth of the time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 * 2**20)
        ctypes.CDLL(None).mallopt(trim_threshold, 128 * 2**20)


def _allow_open_files() -> None:
    """Each mapped feature file holds a descriptor, and macOS starts a process with room for 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
