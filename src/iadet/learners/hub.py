"""Pretrained weights, by hub name or from a folder."""

import io
from pathlib import Path
from typing import Any

from huggingface_hub import constants, snapshot_download, try_to_load_from_cache
from tqdm import tqdm

from iadet.errors import ModelError, first_line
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
        constants.HF_HUB_DISABLE_TELEMETRY = True  # its variable is read on import, which a script may have done
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors"], tqdm_class=Progress))
    except Exception as error:  # the client raises its own errors, its HTTP library's and the system's
        remedy = "check the name and the network, or copy the models from another machine (docs/install.md)"
        raise ModelError(
            f"{name} is not a folder, and could not be downloaded: {first_line(error)}; {remedy}"
        ) from error
