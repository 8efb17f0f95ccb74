"""The weights that training starts from. A start that cannot be had is an error, never a random start."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models import WeightsEnum

from iadet.errors import ModelError
from iadet.learners.finetune.options import Options
from iadet.learners.hub import fetch
from iadet.learners.protocol import Workplace

RESNET50 = "timm/resnet50.a1_in1k"
VGG16 = "timm/vgg16.tv_in1k"


def read_tensors(path: Path) -> dict[str, Tensor]:
    """A state dict from safetensors or `torch.save`, read without running code."""
    try:
        found = load_file(path) if path.suffix.lower() == ".safetensors" else torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # unpickling a damaged file can raise nearly anything
        raise ModelError(f"{path}: not a file of plain tensors ({type(error).__name__})") from error
    if not isinstance(found, dict) or not all(isinstance(tensor, Tensor) for tensor in found.values()):
        raise ModelError(f"{path}: holds something other than a state dict")
    return found


def detector_tensors(options: Options, coco: WeightsEnum, workplace: Workplace) -> dict[str, Tensor] | None:
    """A torchvision detector's state dict, or None if the start is not a whole detector."""
    if options.file:
        return read_tensors(options.file)
    if options.start != "coco":
        return None
    workplace.on_download(str(coco), 0.0)
    try:
        tensors: dict[str, Tensor] = coco.get_state_dict(progress=False, check_hash=True, weights_only=True)
    except Exception as error:  # the network's errors, a wrong hash, or a damaged file in torch's cache
        raise ModelError(
            f"the COCO weights could not be downloaded ({error}). Fetch {coco.url} on another machine and give "
            "--set start=FILE, or start from an ImageNet backbone with --set start=imagenet"
        ) from error
    return tensors


def imagenet_tensors(name: str, workplace: Workplace) -> dict[str, Tensor]:
    return read_tensors(fetch(name, workplace) / "model.safetensors")


def fill(module: nn.Module, tensors: Mapping[str, Tensor], source: str) -> None:
    """Set every weight of `module`. Spare tensors, such as a classifier's, are left out."""
    try:
        missing = module.load_state_dict(tensors, strict=False).missing_keys
    except RuntimeError as error:
        raise ModelError(f"{source}: does not fit this network: {str(error).splitlines()[1].strip()}") from error
    if missing:
        raise ModelError(f"{source}: does not fit this network: it lacks {len(missing)} tensors, such as {missing[0]}")


def column_count(tensors: Mapping[str, Tensor] | None, bias: str, anchors: int = 1) -> int:
    """How many classes a torchvision detector scores, with the background, going by this bias of its head."""
    return max(tensors[bias].numel() // anchors, 1) if tensors and bias in tensors else 1


def coco_names(options: Options, coco: WeightsEnum, columns: int) -> dict[int, str]:
    """A state dict holds no names, so only one with COCO's number of classes can be said to have any."""
    names = coco.meta["categories"]
    if options.head == "named" and columns != len(names):
        raise ModelError(f"{options.start}: head=named needs COCO's {len(names)} outputs, and this file has {columns}")
    return dict(enumerate(names))
