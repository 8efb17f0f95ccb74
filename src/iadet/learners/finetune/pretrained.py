"""Reading a detector of `transformers` from its folder."""

import json
from pathlib import Path
from typing import Any

from transformers import MODEL_FOR_OBJECT_DETECTION_MAPPING, AutoConfig
from transformers.utils import logging

from iadet.errors import ModelError
from iadet.learners.finetune.detector import IMAGENET_MEAN, IMAGENET_STD
from iadet.learners.finetune.options import Options
from iadet.learners.finetune.starts import read_tensors

USUAL_SIDE = 800


def read_network(name: str, folder: Path, options: Options) -> Any:
    """The network with its own weights, those of the options' file, or for another start none."""
    logging.disable_progress_bar()
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if type(config) not in MODEL_FOR_OBJECT_DETECTION_MAPPING:
            raise ModelError(f"{name}: a {config.model_type} model, which is not an object detector")
        architecture: Any = MODEL_FOR_OBJECT_DETECTION_MAPPING[type(config)]
        if options.start in ("imagenet", "random"):
            return architecture(config).float()
        tensors = read_tensors(options.file) if options.file else None
        network, report = architecture.from_pretrained(
            None if options.file else folder, config=config, state_dict=tensors, output_loading_info=True
        )
    except ModelError:
        raise
    except Exception as error:  # a damaged folder fails in JSON, safetensors or any architecture's own checks
        raise ModelError(f"{options.file or name}: cannot be loaded: {str(error).strip().splitlines()[0]}") from error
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
