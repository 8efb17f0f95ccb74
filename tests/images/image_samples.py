"""Pictures for the tests of decoding and of the folder."""

import io

import numpy as np
from PIL import Image

RED, PALE = (200, 30, 30), (225, 225, 225)
# From the EXIF standard's table of which displayed side the first row and the first column are.
STORED_AS = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: a[:, ::-1].swapaxes(0, 1),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: a[::-1].swapaxes(0, 1),
}


def scene():
    """80 x 48, with a red block near the top left corner."""
    pixels = np.full((48, 80, 3), PALE, np.uint8)
    pixels[8:24, 16:32] = RED
    return pixels


def noise(seed=0, size=(64, 48)):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8))


def exif_with(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def write(path, seed=0, size=(64, 48), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    noise(seed, size).save(path, **options)
    return path


def decoded(picture):
    return Image.open(io.BytesIO(picture[0]))


def difference(first, second):
    first, second = np.asarray(first, float), np.asarray(second, float)
    assert first.shape == second.shape
    return np.abs(first - second).mean()
