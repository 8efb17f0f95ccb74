"""Reading a detector of `transformers` from its folder."""

import json
from pathlib import Path
from typing import Any

from torch import nn
from transformers import MODEL_FOR_OBJECT_DETECTION_MAPPING, AutoConfig

from iadet.errors import ModelError
from iadet.learners.finetune.options import Options
from iadet.learners.finetune.starts import read_tensors
from iadet.learners.pretrained import IMAGENET_MEAN, IMAGENET_STD, loading

USUAL_SIDE = 800


def read_network(name: str, folder: Path, options: Options) -> Any:
    """The network with its own weights, those of the options' file, or for another start none."""
    with loading(options.file or name):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if type(config) not in MODEL_FOR_OBJECT_DETECTION_MAPPING:
            raise ModelError(f"{name}: a {config.model_type} model, which is not an object detector")
        architecture: Any = MODEL_FOR_OBJECT_DETECTION_MAPPING[type(config)]
        if options.start == "random":
            return _with_trainable_norms(architecture(config).float())
        if options.start == "imagenet":
            return architecture(config).float()
        tensors = read_tensors(options.file) if options.file else None
        network, report = architecture.from_pretrained(
            None if options.file else folder, config=config, state_dict=tensors, output_loading_info=True
        )
    if missing := sorted(report["missing_keys"]):
        raise ModelError(f"{options.file or name}: lacks {len(missing)} of the network's tensors, such as {missing[0]}")
    return network.float()


def read_input_format(folder: Path) -> tuple[int, list[float], list[float]]:
    """The side, mean and spread of the images that the network was trained on."""
    path = folder / "preprocessor_config.json"
    try:
        settings = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise ModelError(f"{path}: {error}") from error
    size = settings.get("size", USUAL_SIDE)
    side = size if isinstance(size, int) else size.get("height") or size.get("shortest_edge") or USUAL_SIDE
    if not settings.get("do_normalize", True):
        return side, [0.0], [1.0]
    return side, settings.get("image_mean", IMAGENET_MEAN), settings.get("image_std", IMAGENET_STD)


def _with_trainable_norms(network: nn.Module) -> nn.Module:
    """Frozen batch norms suit pretrained weights. In a new ResNet they hold each block's scale at zero for ever."""
    for name, layer in list(network.named_modules()):
        if type(layer).__name__.endswith("FrozenBatchNorm2d"):
            norm = nn.BatchNorm2d(len(layer.get_buffer("weight")))
            norm.load_state_dict(layer.state_dict(), strict=False)
            network.set_submodule(name, norm)
    return network
