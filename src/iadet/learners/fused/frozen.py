"""What the pretrained networks share: freezing, input, precision, and outputs kept on disk."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from iadet.cache import make_folder_of
from iadet.errors import ModelError
from iadet.files import replacing
from iadet.learners.device import has_bfloat16
from iadet.learners.pretrained import IMAGENET_MEAN, IMAGENET_STD

MOST_OPEN = 64
"""Each mapped file holds a descriptor."""


def choose_precision(name: str, device: torch.device, exact: bool = False) -> str:
    """The one named, or else the quickest that the hardware has; if `exact`, the quickest in floating point."""
    integers = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))
    if name == "int8" and not integers:
        raise ModelError("precision=int8 needs the device cpu, on an x86 processor with AVX2")
    if name != "auto":
        return name
    if integers and not exact:
        return "int8"
    return "bfloat16" if has_bfloat16(device) else "float32"


@torch.no_grad()
def freeze(network: nn.Module, device: torch.device, precision: str) -> Any:
    """`network` made quick to run: each batch norm is folded into the convolution before it."""
    from iadet.learners.fused.int8 import quantise  # timm is slow to import, and a download should start first

    for parent in list(network.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and type(norm).__name__.endswith("BatchNorm2d"):
                state = norm.state_dict()
                statistics = state["running_mean"], state["running_var"], getattr(norm, "eps", 1e-5)
                conv.weight, conv.bias = fuse_conv_bn_weights(
                    conv.weight, conv.bias, *statistics, state["weight"], state["bias"]
                )
                setattr(parent, name, nn.Identity())
    network.eval().requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if precision == "int8":
        quantise(network, lambda image: network(as_input(as_pixels(image, device))))
    return network


@contextmanager
def running(device: torch.device, precision: str) -> Iterator[None]:
    with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16"):
        yield


def as_pixels(image: Image.Image | NDArray[np.uint8], device: torch.device) -> Tensor:
    return torch.from_numpy(np.array(image)).to(device)


def as_input(pixels: Tensor) -> Tensor:
    """From (height, width, 3) between 0 and 255 to (1, 3, height, width), normalised as for ImageNet."""
    shares = pixels[None] / 255
    return ((shares - shares.new_tensor(IMAGENET_MEAN)) / shares.new_tensor(IMAGENET_STD)).permute(0, 3, 1, 2)


class Outputs:
    """One network's arrays, computed once and then memory-mapped."""

    def __init__(self, cache: Path, network: str) -> None:
        self._folder = cache / f"features-{hashlib.sha256(network.encode()).hexdigest()[:8]}"
        self._open: dict[str, NDArray[Any]] = {}
        self._lock, self._began = threading.RLock(), time.time()

    def get(self, name: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        with self._lock:
            array = self._open.pop(name, None)
            self._open[name] = self._load(name, compute) if array is None else array
            if len(self._open) > MOST_OPEN:
                del self._open[next(iter(self._open))]
            return self._open[name]

    def _load(self, name: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        path = self._folder / f"{name}.npy"
        with suppress(OSError, ValueError, EOFError):
            kept = np.asarray(np.load(path, mmap_mode="r"))
            # One NaN would spread into the weights. A file is searched once, since using it renews its date.
            if path.stat().st_mtime > self._began or np.isfinite(kept).all():
                os.utime(path)  # the cache drops what has gone unused longest
                return kept
            del kept  # Windows replaces no file that is mapped
        computed = compute()
        with suppress(OSError):  # a full disk costs time, not proposals
            make_folder_of(path, self._folder.parent)
            with replacing(path, durable=False) as partial, partial.open("wb") as file:
                np.save(file, np.ascontiguousarray(computed))
            return np.asarray(np.load(path, mmap_mode="r"))
        return computed
