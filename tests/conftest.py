import os

import numpy as np
import pytest
from forking import Forked
from hypothesis import settings
from PIL import Image
from serving import Server

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
Server.fork = Forked


@pytest.fixture
def photos(tmp_path):
    """A folder of twelve different 120 x 80 pictures, 0.png to 11.png."""
    folder, noise = tmp_path / "photos", np.random.default_rng(0)
    folder.mkdir()
    for index in range(12):
        Image.fromarray(noise.integers(0, 255, (2, 3, 3), np.uint8)).resize((120, 80)).save(folder / f"{index}.png")
    return folder
