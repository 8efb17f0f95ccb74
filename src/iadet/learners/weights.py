"""A learner's file: tensors and a JSON note in safetensors, so loading it runs no code."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from iadet.errors import ModelError


def write_weights(path: Path, kind: str, tensors: Mapping[str, Tensor], note: Mapping[str, Any]) -> None:
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    text = json.dumps(note)
    try:
        save_file(copies, path, {"iadet": kind, "note": text, "sha256": digest(copies, text)})
    except SafetensorError as error:  # it wraps the system's errors in its own
        raise OSError(f"the model cannot be saved ({error}); check that the disk has room") from error


@contextmanager
def reading_weights(path: Path, kind: str) -> Iterator[tuple[dict[str, Tensor], Any]]:
    """The tensors and the note. A block that finds them not to fit ends in a ModelError too."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("iadet") != kind:
                raise ModelError(f"{path}: holds another kind of model ({metadata.get('iadet', 'not from IAdet')})")
            names = file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
        if "sha256" in metadata and metadata["sha256"] != digest(tensors, metadata["note"]):
            raise ValueError("its content is not what was written")
        yield tensors, json.loads(metadata["note"])
    except (OSError, SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise ModelError(f"{path}: damaged or unfit weights: {error}") from error


def digest(tensors: Mapping[str, Tensor], note: str = "") -> str:
    hashed = hashlib.sha256(note.encode())
    for name in sorted(tensors):
        hashed.update(tensors[name].cpu().flatten().view(torch.uint8).numpy().data)
    return hashed.hexdigest()


def with_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(f"{prefix}."): t for name, t in tensors.items() if name.startswith(f"{prefix}.")}
