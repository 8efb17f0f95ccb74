"""Pretrained weights, by hub name or from a folder."""

import io
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download, try_to_load_from_cache
from tqdm import tqdm

from iadet.errors import ModelError
from iadet.learners.protocol import Workplace


def fetch(name: str, workplace: Workplace) -> Path:
    """The folder that holds the model. One that was downloaded before needs no network."""
    if Path(name).is_dir():
        return Path(name)

    # Not the client's own bar, which falls silent once any library has turned bars off.
    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options |= {"file": io.StringIO(), "disable": False, "mininterval": 0, "miniters": 1}
            super().__init__(*args, **options)

        def display(self, *_: object, **__: object) -> None:
            if self.unit == "B" and self.total:
                workplace.on_download(name, min(self.n / self.total, 1.0))

    try:
        cached = [try_to_load_from_cache(name, file) for file in ("config.json", "model.safetensors")]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        workplace.on_download(name, 0.0)
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors"], tqdm_class=Progress))
    except Exception as error:  # the client raises its own errors, its HTTP library's and the system's
        cause = str(error).strip().splitlines()[0]
        raise ModelError(f"{name} is not a folder, and could not be downloaded: {cause}") from error
