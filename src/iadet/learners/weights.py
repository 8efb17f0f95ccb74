"""A learner's file: tensors and a JSON note in safetensors, so loading it runs no code."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from iadet.errors import ModelError


def write_weights(path: Path, kind: str, tensors: Mapping[str, Tensor], note: Mapping[str, Any]) -> None:
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    save_file(copies, path, {"iadet": kind, "note": json.dumps(note)})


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
        yield tensors, json.loads(metadata["note"])
    except (OSError, SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise ModelError(f"{path}: damaged or unfit weights: {error}") from error


def with_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(f"{prefix}."): t for name, t in tensors.items() if name.startswith(f"{prefix}.")}
